"""The files that commands write."""

import os
from pathlib import Path

from vvad.atomic import replacing
from vvad.errors import BadFileError


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def check_output(path: Path, source: Path | None = None) -> None:
    """Before the long work, and so that a slip of the hand cannot cost a video or a project."""
    from vvad.video.container import SUFFIXES

    if path.is_dir():
        raise BadFileError(path, "this is a folder; name a file to write")
    if path.suffix.lower() in {*SUFFIXES, ".sqlite", ".align"}:
        raise BadFileError(
            path, "refusing to write results under the name of a video, an alignment or a database"
        )
    if source is not None and path.resolve() == source.resolve():
        raise BadFileError(path, "refusing to write over the input")
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadFileError(path, "cannot write there")
