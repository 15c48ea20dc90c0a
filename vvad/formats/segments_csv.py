"""`segments.csv`: a row for each labelled segment."""

import csv
from collections.abc import Iterable
from pathlib import Path

from vvad.formats.records import VideoRecord
from vvad.formats.text import inert

COLUMNS = (
    "video",
    "face",
    "start",
    "end",
    "label",
    "start_frame",
    "end_frame",
    "speaker",
    "dataset",
    "author",
    "origin",
    "method",
)


def write(videos: Iterable[VideoRecord], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for video in videos:
            name, dataset, edges = inert(video.name), inert(video.dataset), video.clock.edges
            for face in video.faces:
                speaker = inert(face.speaker or "")
                for s in face.segments:
                    seconds = (round(float(edges[frame]), 6) for frame in (s.start, s.stop))
                    source = (inert(s.author), s.origin, inert(s.method or ""))
                    table.writerow(
                        [name, face.number, *seconds, s.label, s.start, s.stop, speaker, dataset, *source]
                    )
