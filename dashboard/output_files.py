"""The files that commands write. A command replaces only a file of the kind that it writes itself."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.sync import verdict

_OPENING_BYTES = 4096
_MOST_JSON_BYTES = 64 << 20
_DETECTED_TURN = re.compile(r"SPEAKER \S+ 1 \d+\.\d{3} \d+\.\d{3} <NA> <NA> person\d+ <NA> <NA>\n")


@dataclass(frozen=True)
class OutputKind:
    """What a command writes, and how to know such a file by its content."""

    title: str
    recognises: Callable[[Path], bool]
    """It may raise an error for a file of another kind."""


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)


def _is_score_table(path: Path) -> bool:
    from vvad.formats.scores_csv import COLUMNS

    # The tables of version 0.1.0 lack the last column.
    return _opening(path).splitlines()[0].decode() in {",".join(COLUMNS), ",".join(COLUMNS[:-1])}


def _is_offsets(path: Path) -> bool:
    return _opening(path).splitlines()[0].decode() == ",".join(verdict.COLUMNS)


def _is_detected_turns(path: Path) -> bool:
    """Other RTTM files hold labels, and differ in what they call their speakers."""
    with path.open(encoding="utf-8") as lines:
        return all(_DETECTED_TURN.fullmatch(line) for line in lines)


def _is_model(path: Path) -> bool:
    with ZipFile(path) as archive, archive.open("header.npy") as header:
        return "vvad-workbench model".encode("utf-32-le") in header.read(_OPENING_BYTES)


def _is_descriptors(path: Path) -> bool:
    with ZipFile(path) as archive:
        arrays = {name.removesuffix(".npy") for name in archive.namelist()}
    return arrays in ({"points", "hog", "hof"}, {"points", "shape", "hog", "hof", "mbhx", "mbhy"})


def _is_report(path: Path) -> bool:
    return b"<title>VVAD Workbench: comparison</title>" in _opening(path)


def _has_keys(keys: set[str], path: Path) -> bool:
    document = json.loads(path.read_bytes()) if path.stat().st_size <= _MOST_JSON_BYTES else None
    return isinstance(document, dict) and keys <= document.keys()


SCORE_TABLE = OutputKind("a score table from “vvad detect”", _is_score_table)
TURNS = OutputKind("an RTTM file from “vvad detect”", _is_detected_turns)
OFFSETS = OutputKind("a table of offsets from “vvad sync”", _is_offsets)
MODEL = OutputKind("a model from “vvad train”", _is_model)
DESCRIPTORS = OutputKind("a file of descriptors from “vvad describe”", _is_descriptors)
REPORT = OutputKind("a report from “vvad evaluate”", _is_report)
FIGURES = OutputKind(
    "a file of figures from “vvad evaluate”", partial(_has_keys, {"level", "seed", "protocol", "methods"})
)
CURVES = OutputKind("a file of curves from “vvad curve”", partial(_has_keys, {"sizes", "draws", "methods"}))
ENCODERS = OutputKind(
    "a list of encoders from “vvad pretrain”", partial(_has_keys, {"version", "folds", "videos"})
)


def write_text(path: Path, text: str, kind: OutputKind) -> None:
    """Write the file whole, unless one of another kind has come to lie there meanwhile."""
    check_output(path, kind)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def check_output(path: Path, kind: OutputKind) -> None:
    """Refuse a path before the long work, so that a slip of the hand cannot cost labels, a video or a project."""
    from vvad.video.container import SUFFIXES

    if path.is_dir():
        raise BadFileError(path, "this is a folder; name a file to write")
    if path.suffix.lower() in {*SUFFIXES, ".sqlite", ".align"}:
        raise BadFileError(
            path, "refusing to write results under the name of a video, an alignment or a database"
        )
    if path.exists() and not _may_replace(path, kind):
        raise BadFileError(
            path, f"refusing to write over it, since it is not {kind.title}; choose another name"
        )
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadFileError(path, "cannot write there")


def _may_replace(path: Path, kind: OutputKind) -> bool:
    """Say whether the file is of this kind, or empty. An empty file, such as `mktemp` makes, holds nothing to lose."""
    try:
        return path.is_file() and (path.stat().st_size == 0 or kind.recognises(path))
    except BadZipFile, KeyError, OSError, RuntimeError, ValueError:
        return False
