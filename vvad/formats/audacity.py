"""Audacity's label tracks: lines of start, end and text. Speech corpora's `.lab` files are the same with spaces."""

import re
from collections.abc import Iterable, Iterator

from vvad.formats.cues import by_face, cues_of, spoken_line
from vvad.formats.document import Document, quoted
from vvad.formats.incoming import Interval, ReadOptions, Recording, timed_tiers
from vvad.formats.records import Target, VideoRecord
from vvad.formats.times import parse_seconds

_SEPARATORS = (r" *\t\s*", r"\s*;\s*", r"\s*\|\s*", r",\s+", r"\s+", ",")


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    for video in (video for video in videos if video.labelled):
        with target.open(f"{video.stem}.txt") as file:
            file.writelines(
                f"{start:.6f}\t{end:.6f}\t{spoken_line(whose, label)}\n"
                for start, end, whose, label in cues_of(video)
            )


def recognises(document: Document) -> bool:
    return any(_interval(line.strip(), 0) for line in document.head.split("\n")[:100])


def read(document: Document, options: ReadOptions) -> list[Recording]:
    return [Recording(document.path, None, timed_tiers(map(by_face, _intervals(document))))]


def _intervals(document: Document) -> Iterator[Interval]:
    begun = False
    for number, line in document.lines():
        if interval := _interval(line, number):
            begun = True
            # Audacity users often mark regions without typing a word.
            yield interval if interval.text else Interval(interval.start, interval.end, "(no text)", number)
        # A backslash opens a line of frequencies. Above the first label, a line without a leading time is a title.
        elif line.strip(',;|"\t ')[:1] not in {"", "\\", "#"} and (begun or re.match(r"\d+[.,]\d", line)):
            raise document.fault(f"{quoted(line)} is not a start, an end and a text", number)


def _interval(line: str, number: int) -> Interval | None:
    for separator in _SEPARATORS:
        first, second, text = [*(cell.strip('" ') for cell in re.split(separator, line, maxsplit=2)), "", ""][
            :3
        ]
        start, end = parse_seconds(first), parse_seconds(second)
        if start is not None and end is not None:
            return Interval(start, end, text.rstrip(',;|"\t '), number)
    return None
