"""The score table: a row for each face in each frame."""

import csv
from itertools import repeat
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from vvad.formats.parsing.text import spreadsheet_safe
from vvad.methods.method import DECISION
from vvad.timeline import FrameClock
from vvad.tracks import Span

if TYPE_CHECKING:
    from vvad.formats.parsing.document import Document
    from vvad.formats.parsing.incoming import ReadOptions, Recording

COLUMNS = ("video", "face", "frame", "time", "x", "y", "width", "height", "score", "speaking", "person")


def write_header(file: TextIO) -> None:
    """Write the columns' titles."""
    csv.writer(file).writerow(COLUMNS)


def columns(
    face: int, person: int, clock: FrameClock, span: Span, scores: NDArray[np.floating]
) -> dict[str, NDArray[np.number]]:
    """Return the table's columns but `video`, for one span of a face, rounded as they are written."""
    rounded = scores.astype(np.float64).round(5)
    values = (
        np.full(len(scores), face),
        np.arange(span.start, span.stop),
        clock.edges[span.start : span.stop].round(6),
        *span.boxes.astype(np.float64).round(1).T,
        rounded,
        (rounded >= DECISION).astype(int),
        np.full(len(scores), person),
    )
    return dict(zip(COLUMNS[1:], values, strict=True))


def write_rows(
    file: TextIO,
    video: str,
    face: int,
    person: int,
    clock: FrameClock,
    span: Span,
    scores: NDArray[np.floating],
) -> None:
    """Write a row for each frame of one span of a face."""
    cells = {title: values.tolist() for title, values in columns(face, person, clock, span, scores).items()}
    cells["score"] = [f"{score:.5f}" for score in cells["score"]]
    csv.writer(file).writerows(zip(repeat(spreadsheet_safe(video)), *cells.values()))


def recognises(document: Document) -> bool:
    """Say whether the document is a table with scores by frame or by time."""
    from vvad.formats.parsing.tables import (
        candidate_headers,  # With pandas, which `vvad detect` does without.
    )

    headers = (header.columns for header in candidate_headers(document))
    return any(names & {"frame", "time"} and any("score" in name for name in names) for names in headers)


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a table of scores, whether ours or that of another program."""
    from vvad.formats.parsing import frame_rows, tables

    score = tables.column_name(options.score_column)
    layout = tables.header_with(document, {"frame", score}, {"time", score})
    needs = f"frame or time, and {options.score_column} (name another column with --score-column),"
    table = tables.read_table(document, layout, [*frame_rows.COLUMNS, score], needs)
    return frame_rows.with_scores(table, options)
