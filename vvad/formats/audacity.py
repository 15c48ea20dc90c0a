"""Audacity's label tracks: lines of start, end and text. Speech corpora's `.lab` files are the same with spaces."""

import csv
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from vvad.formats.parsing.cues import cues_of, spoken_line, tiers_by_speaker
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import Interval, ReadOptions, Recording
from vvad.formats.parsing.times import parse_seconds
from vvad.formats.parsing.words import NO_TEXT
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from
from vvad.video.indexed import Zero

_SEPARATORS = ("\t", ";", "|", ", ", " ", ",")
_HEADER = "a table needs a header that names start, end, label and any speaker"


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write a label track for each video, timed from the start of its sound."""
    for video in counted_from(Zero.SOUND, videos, target):
        with target.open(f"{video.stem}.txt") as file:
            file.writelines(
                f"{start:.6f}\t{end:.6f}\t{spoken_line(whose, label)}\n"
                for start, end, whose, label in cues_of(video)
            )


def recognises(document: Document) -> bool:
    """Say whether any of the first lines opens with two times."""
    return any(_cells(line.strip()) for line in document.head.split("\n")[:100])


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the labels as one recording, with a tier for each speaker that their texts name."""
    tiers = tiers_by_speaker(("", interval) for interval in _intervals(document))
    return [Recording(document.path, None, tiers, zero=Zero.SOUND)]


def _intervals(document: Document) -> Iterator[Interval]:
    begun, title = False, (0, "")
    for number, line in document.lines():
        if parted := _cells(line):
            separator, start, end, text = parted
            if _has_more_cells(text, separator):
                raise document.fault(
                    f"{quoted(line)} has more than a start, an end and a text; {_HEADER}", number
                )
            if (
                not begun
                and separator.strip(" ")
                and sum(map(bool, title[1].split(separator))) >= 2 + bool(text)
            ):
                raise document.fault(f"the columns {quoted(title[1])} are not known; {_HEADER}", title[0])
            begun = True
            # Audacity users often mark regions without typing a word.
            yield Interval(start, end, text.strip('" ') or NO_TEXT, number)
        # A backslash opens a line of frequencies. Above the first label, a line without a leading time is a title.
        elif line.strip(',;|"\t ')[:1] not in {"", "\\", "#"}:
            if begun or re.match(r"\d+[.,]\d", line):
                raise document.fault(f"{quoted(line)} is not a start, an end and a text", number)
            title = number, line


def _cells(line: str) -> tuple[str, Fraction, Fraction, str] | None:
    """The separator, the two times and the rest."""
    for separator in _SEPARATORS:
        cells, rest = [], line
        for _ in range(2):
            cell, _, rest = rest.replace("\xa0", " ").lstrip().partition(separator)
            cells.append(cell.strip().strip('"'))
        start, end = map(parse_seconds, cells)
        if start is not None and end is not None:
            return separator, start, end, rest.strip().rstrip(",;|\t ")
    return None


def _has_more_cells(text: str, separator: str) -> bool:
    """Audacity's own text has no tab, and a spreadsheet puts one that has its separator in quotes."""
    if separator == "\t" or "\t" in text:
        return "\t" in text
    if separator == " ":
        return re.match(r"\d+[.,:]\d\S*\s", text) is not None
    return len(next(csv.reader([text[:10_000]], delimiter=separator[0]), [])) > 1
