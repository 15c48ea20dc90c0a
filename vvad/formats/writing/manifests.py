"""The tables that list exported clips: one for all of them, and one in each split for Hugging Face's loader."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vvad.formats.parsing.text import spreadsheet_safe
from vvad.formats.records import Target

UNNAMED = "(unnamed)"
"""Stands in a `metadata.csv` for the name of a speaker who has none."""

_NOT_TAKEN_FOR_TEXT = re.compile(
    r"\s*(?:[-+]?(?:[\d.]+(?:e\s*[-+]?\d+)?|inf|infinity|nan)"
    r"|true|false|null|none|<na>|#?n/?a|#n/a n/a|1\.#(?:ind|qnan))\s*",
    re.IGNORECASE,
)
"""What pandas reads as a number, a truth value or a gap."""


class ManifestRow(NamedTuple):
    """One clip. Times and frames are the source video's, and include any padding."""

    file_name: str
    label: str
    split: str
    source_video: str
    face: int
    speaker: str
    dataset: str
    start: float
    end: float
    start_frame: int
    end_frame: int
    origin: str
    inaudible: bool
    face_height: int
    overlap: float
    padding_before: float
    padding_after: float
    person: int | None
    sound_offset: float
    """The seconds by which the sound was moved earlier."""


def write_manifests(rows: Sequence[ManifestRow], target: Target) -> None:
    """Write `manifest.csv`, and each split's `metadata.csv` with paths from that split's folder."""
    _write(
        target,
        "manifest.csv",
        ([spreadsheet_safe(v) if isinstance(v, str) else v for v in row] for row in rows),
    )
    for split in {row.split for row in rows}:
        in_split = (
            row._replace(file_name=row.file_name.partition("/")[2]) for row in rows if row.split == split
        )
        cells = ([_surely_text(v) if isinstance(v, str) else v for v in row] for row in in_split)
        _write(target, f"{split}/metadata.csv", cells)


def _surely_text(cell: str) -> str:
    """The loader guesses each file's types apart, and refuses splits whose guesses differ."""
    if not cell.strip():
        return UNNAMED
    return f"'{cell}" if _NOT_TAKEN_FOR_TEXT.fullmatch(cell) else spreadsheet_safe(cell)


def _write(target: Target, name: str, rows: Iterable[Sequence[object]]) -> None:
    with target.open(name) as file:
        table = csv.writer(file)
        table.writerow(ManifestRow._fields)
        table.writerows(rows)
