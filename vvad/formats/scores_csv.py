"""The score table: a row for each face in each frame."""

import csv
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from vvad.formats.text import inert
from vvad.methods.method import DECISION
from vvad.timeline import FrameClock
from vvad.tracks import Span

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
