"""`segments.csv`: a row for each labelled segment."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial

from vvad.formats.parsing.document import Document, fault_in, quoted
from vvad.formats.parsing.frame_rows import face_hint
from vvad.formats.parsing.incoming import (
    Canvas,
    Content,
    Interval,
    Mark,
    ReadOptions,
    Recording,
    Tier,
    place_intervals,
)
from vvad.formats.parsing.tables import Layout, column_name, header_with, read_table
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.formats.records import Target, VideoRecord
from vvad.timeline import Origin

COLUMNS = (
    *("video", "face", "start", "end", "label", "start_frame", "end_frame"),
    *("speaker", "dataset", "author", "origin", "method", "kind", "person"),
)

_RANGES = (
    ("start", "end"),
    ("start", "duration"),
    ("startms", "endms"),
    ("startms", "durationms"),
    ("startframe", "endframe"),
)
"""The first of these pairs that a table has is the one that counts."""
_ORIGINS = {str(origin): origin for origin in Origin}


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write all the videos' segments to `segments.csv`."""
    with target.open("segments.csv") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        table.writerows(
            [spreadsheet_safe(cell) if type(cell) is str else cell for cell in row] for row in rows(videos)
        )


def rows(videos: Iterable[VideoRecord]) -> Iterator[tuple[str | float | None, ...]]:
    """Yield a value for each of `COLUMNS`, for each segment."""
    for video in videos:
        for face in video.faces:
            for start, end, s in video.timed(face):
                source = (s.author, str(s.origin), s.method, str(face.kind))
                yield (
                    video.name,
                    face.number,
                    start,
                    end,
                    str(s.label),
                    s.start,
                    s.stop,
                    face.speaker,
                    video.dataset,
                    *source,
                    face.person,
                )


def recognises(document: Document) -> bool:
    """Say whether the document is a table with a start, and an end or a duration."""
    return _layout(document) is not None


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each video, with a tier for each face or speaker. Times count before frame numbers."""
    layout = _layout(document)
    columns = layout.columns if layout else set()
    words = next((name for name in ("label", "text", "word") if name in columns), "label")
    used = [*map(column_name, COLUMNS), words, "duration", "startms", "endms", "durationms"]
    table = read_table(document, layout, used, "start, end and label")
    if layout is None or words not in table:
        raise document.fault("it has no label column; add one that says speaking or silent")
    first, second = next(pair for pair in _RANGES if pair[0] in table and pair[1] in table)
    if first == "startframe":
        starts, ends = (list(map(Fraction, table.whole_numbers(name).tolist())) for name in (first, second))
    elif words == "text" and {"start", "end"} <= set(table.titles.values()):  # Whisper's, with more columns.
        starts, ends = table.times_in_unnamed_unit(first, second, padded=True)
    else:
        starts, ends = table.times(first, second, milliseconds=first == "startms")
    if second.startswith("duration"):
        ends = [start + length for start, length in zip(starts, ends, strict=True)]
    table.text("video", required=True)
    labels, lines = table.text(words, required=True).tolist(), table.lines.tolist()
    authors, origins, methods, kinds, people = (
        table.text(name).tolist() for name in ("author", "origin", "method", "kind", "person")
    )
    sources = [
        (author, _ORIGINS.get(origin.casefold(), Origin.IMPORTED), method or None)
        for author, origin, method in zip(authors, origins, methods, strict=True)
    ]
    place = _place_frames if first == "startframe" else place_intervals
    tiers = defaultdict(list)
    for video, name, face, speaker, rows in table.people():
        intervals = [Interval(starts[n], ends[n], labels[n], lines[n], sources[n]) for n in rows.tolist()]
        hint = face_hint(face, speaker, kinds[rows[0]], people[rows[0]])
        tiers[video].append(Tier(name, partial(place, intervals), hint))
    unread = [
        f"the column {quoted(title)}" for title in layout.titles if column_name(title) not in {*used, ""}
    ]
    return [
        Recording(document.path, video or None, of_video, unread=unread) for video, of_video in tiers.items()
    ]


def _layout(document: Document) -> Layout | None:
    return header_with(document, *map(set, _RANGES))


def _place_frames(intervals: Sequence[Interval], canvas: Canvas) -> Content:
    marks = []
    for i in intervals:
        if i.end <= i.start:
            raise fault_in(
                canvas.path, "its end frame, which is the first one left out, is not after its start", i.line
            )
        canvas.check_frames(int(i.start), int(i.end) - 1, i.line)
        marks.append(Mark(int(i.start), min(int(i.end), len(canvas.clock)), i.text, i.line, *i.source))
    return Content([mark for mark in marks if mark.start < mark.stop])
