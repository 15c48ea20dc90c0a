"""The score table: a row for each face in each frame."""

from __future__ import annotations

import csv
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from vvad.formats.text import inert
from vvad.methods.method import DECISION
from vvad.timeline import FrameClock
from vvad.tracks import Span

if TYPE_CHECKING:
    from vvad.formats.document import Document
    from vvad.formats.incoming import ReadOptions, Recording

COLUMNS = ("video", "face", "frame", "time", "x", "y", "width", "height", "score", "speaking")


def write_header(file: TextIO) -> None:
    csv.writer(file).writerow(COLUMNS)


def write_rows(
    file: TextIO, video: str, face: int, clock: FrameClock, span: Span, scores: NDArray[np.floating]
) -> None:
    name = inert(video)
    times = clock.edges[span.start : span.stop].round(6).tolist()
    boxes = span.boxes.astype(np.float64).round(1).tolist()
    rounded = scores.astype(np.float64).round(5).tolist()
    csv.writer(file).writerows(
        (name, face, frame, time, *box, f"{score:.5f}", int(score >= DECISION))
        for frame, (time, box, score) in enumerate(zip(times, boxes, rounded, strict=True), span.start)
    )


def recognises(document: Document) -> bool:
    from vvad.formats.tables import candidate_headers  # With pandas, which `vvad detect` does without.

    headers = (header.columns for header in candidate_headers(document))
    return any(names & {"frame", "time"} and any("score" in name for name in names) for names in headers)


def read(document: Document, options: ReadOptions) -> list[Recording]:
    from vvad.formats import rows, tables

    score = tables.column_name(options.score_column)
    layout = tables.header_with(document, {"frame", score}, {"time", score})
    needs = f"frame or time, and {options.score_column} (name another column with --score-column),"
    return rows.with_scores(tables.read_table(document, layout, [*rows.COLUMNS, score], needs), options)
