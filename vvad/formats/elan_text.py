"""ELAN's tab-delimited text, with a row for each annotation or a column for each tier.

Either gives two or three of begin, end and duration, each in up to three ways: as a clock time, in seconds,
and in milliseconds. Only the layout with columns has a header, and that is in the language of ELAN's menus.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product

from vvad.formats.naming import Hint, hint_in
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import Interval, ReadOptions, Recording, timed_tier
from vvad.formats.parsing.linked_media import Medium, on_media
from vvad.formats.parsing.table_cells import Table
from vvad.formats.parsing.tables import SEPARATORS, unquoted_rows
from vvad.formats.parsing.times import parse_seconds

_TIME_TITLE = re.compile(r"(.{1,40}) - (hh:mm:ss\.ms|ss\.mse[ck]|mse[ck]|(?:smpte|pal|ntsc|hh:mm:ss:ff).*)")
_TIME_CODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d\d")
_MEDIA = re.compile(r"#(.+) -- offset: (-?\d{1,12})")
_ENGLISH = {"begin time": "start", "end time": "end", "duration": "duration"}
_SOUND_FILES = (".wav", ".mp3", ".m4a", ".aac", ".aif", ".aiff", ".flac", ".wma")
_SAMPLE = 20

_Row = tuple[int, list[str]]
_Annotation = tuple[str, str, str, Interval]
"""The file that it is from, its tier, and the tier's participant."""


@dataclass(frozen=True)
class _Subject:
    """What some rows are about: an annotation file, if it is named, and the media that are listed for it."""

    file: str = ""
    media: tuple[Medium, ...] = ()


@dataclass(frozen=True)
class _Shape:
    """Of rows without a header: some names, then each of the times in each way, then the annotation."""

    names: int
    times: int
    ways: int

    @property
    def value(self) -> int:
        return self.names + self.times * self.ways

    def fits(self, cells: list[str]) -> bool:
        numbers = [parse_seconds(cell) for cell in cells[self.names : self.value]]
        if len(times := [n for n in numbers if n is not None]) < self.times * self.ways:
            return False
        start, end, *duration = firsts = times[:: self.ways]
        alike = (
            abs(time - firsts[n // self.ways]) < 0.002 or time == firsts[n // self.ways] * 1000
            for n, time in enumerate(times)
        )
        more = [cell for cell in cells[self.value + 1 :] if cell and not _is_source(cell)]
        # What follows the annotation can only be its description, and only a tier's name tells that from a tier.
        described = more and self.names and cells[self.value] and parse_seconds(cells[self.value]) is None
        return (
            start < end
            and all(alike)
            and all(abs(length - (end - start)) < 0.002 for length in duration)
            and bool(not more or (described and len(more) == 1))
        )


# The fullest first. Two bare times and a text are Audacity's.
_SHAPES = sorted(
    (_Shape(*sizes) for sizes in product((0, 1, 2), (2, 3), (1, 2, 3)) if sizes != (0, 2, 1)),
    key=lambda shape: -shape.times * shape.ways,
)


def recognises(document: Document) -> bool:
    """Say whether the first rows have either of ELAN's two layouts."""
    return _layout(document) is not None


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each annotation file that the text covers, with its tiers."""
    if (layout := _layout(document)) is None:
        raise document.fault("its rows are not a tier, a begin and end time, and an annotation")
    separator, first, shape = layout
    subjects: dict[int, _Subject] = {}
    rows = dict(_body(document, separator, first, subjects))
    unread: set[str] = set()
    annotations = _by_row(document, rows, shape, unread) if shape else _by_column(document, rows)
    tiers: dict[_Subject, dict[tuple[str, str], list[Interval]]] = defaultdict(lambda: defaultdict(list))
    for source, tier, participant, interval in annotations:
        if interval.text:
            subject = subjects[interval.line or 0]
            tiers[replace(subject, file=source or subject.file)][tier, participant].append(interval)
    return [
        on_media(
            Recording(
                document.path,
                subject.file or None,
                [timed_tier(name, intervals, _hint(name, who)) for (name, who), intervals in by_tier.items()],
                foreign=True,
                unread=sorted(unread),
                # ELAN can add its first medium's offset to the times, and does not write whether it did.
                doubtful_offset=Fraction(subject.media[0].origin_ms if subject.media else 0, 1000),
            ),
            subject.media,
        )
        for subject, by_tier in tiers.items()
    ]


def _hint(tier: str, participant: str) -> Hint:
    hint = hint_in(tier) or Hint()
    return replace(hint, speaker=participant or hint.speaker)


def _is_source(cell: str) -> bool:
    return cell.casefold().endswith(".eaf")


def _time_title(cell: str) -> re.Match[str] | None:
    return _TIME_TITLE.fullmatch(" ".join(cell.casefold().split()))


def _untimed(cells: list[str]) -> list[str]:
    """Time codes are the least exact way, and are never needed."""
    return [cell for cell in cells if not _TIME_CODE.fullmatch(cell)]


def _layout(document: Document) -> tuple[str, int, _Shape | None] | None:
    """The separator, the line on which the table begins, and the shape of its rows unless it has a header."""
    head = Document.of_text(document.path, document.text[: 1 << 16])
    for separator in SEPARATORS:
        rows = [row for row in islice(unquoted_rows(head, separator), 100) if sum(map(bool, row[1])) > 1]
        header = next((row for row in rows if sum(bool(_time_title(cell)) for cell in row[1]) > 1), None)
        # People type a header above the rows of annotations, which ELAN gives none.
        if header and "tier" not in map(str.casefold, header[1]):
            return separator, header[0], None
        rows = [(line, _untimed(cells)) for line, cells in rows if not header or line > header[0]]
        timed = [row for row in rows if sum(parse_seconds(cell) is not None for cell in row[1][:11]) > 1]
        sample = timed[:_SAMPLE]
        for shape in _SHAPES:
            votes = [shape.fits(cells) for _, cells in sample if len(cells) > shape.value]
            if 2 * sum(votes) > len(votes):
                # Any other header may give these columns another meaning.
                above = (cells for line, cells in rows if line < timed[0][0])
                titled = any(len(cells) > shape.value and sum(map(bool, cells)) > 2 for cells in above)
                return None if titled else (separator, timed[0][0], shape)
    return None


def _body(document: Document, separator: str, first: int, subjects: dict[int, _Subject]) -> Iterator[_Row]:
    """Lines that name the annotation file or its media say, in `subjects`, what the rows below them are about."""
    subject, listing = _Subject(), True
    for line, cells in unquoted_rows(document, separator, comments=True):
        lone = "".join(cells) if sum(map(bool, cells)) == 1 else ""
        if listed := _MEDIA.fullmatch(lone):
            medium = Medium(listed[1], int(listed[2]), listed[1].casefold().endswith(_SOUND_FILES))
            subject = replace(subject, media=(*subject.media, medium)) if listing else _Subject("", (medium,))
            listing = True
        elif _is_source(lone):
            subject, listing = _Subject(lone.removeprefix("#")), True
        elif line >= first and not lone.startswith("#"):
            subjects[line], listing = subject, False
            yield line, cells


def _by_row(
    document: Document, rows: dict[int, list[str]], shape: _Shape, unread: set[str]
) -> Iterator[_Annotation]:
    rows = {line: _untimed(cells) for line, cells in rows.items()}
    for line, cells in rows.items():
        if not shape.fits(cells):
            reason = "does not have the begin and end times and the annotation of the other rows"
            raise document.fault(f"{quoted(' '.join(cells))} {reason}", line)
    column_indices = {"start": shape.names, "end": shape.names + shape.ways}
    table = Table.of_rows(document.path, rows, column_indices, max(map(len, rows.values())))
    times = table.times("start", "end") if shape.ways > 1 else table.times_in_unnamed_unit("start", "end")
    for (line, cells), start, end in zip(rows.items(), *times, strict=True):
        tier, participant = [*cells[: shape.names], "", ""][:2]
        text, *more = cells[shape.value :] or [""]
        unread.update("the column after the annotations" for cell in more if cell and not _is_source(cell))
        source = next(filter(_is_source, reversed(more)), "")
        yield source, tier, participant, Interval(start, end, text, line)


def _by_column(document: Document, rows: dict[int, list[str]]) -> Iterator[_Annotation]:
    line, titles = next(iter(rows.items()))
    rows = {number: cells for number, cells in rows.items() if cells != titles}
    timed = {index: title for index, cell in enumerate(titles) if (title := _time_title(cell))}
    exact = {index: title for index, title in timed.items() if not re.match("[^hsm]|smpte|.*ff", title[2])}
    names = list(dict.fromkeys(title[1] for title in exact.values()))
    roles = (
        _ENGLISH
        if len(names) != 3 or names[0] in _ENGLISH
        else dict(zip(names, _ENGLISH.values(), strict=True))
    )
    column_indices = {roles[title[1]]: index for index, title in exact.items() if title[1] in roles}
    if "start" not in column_indices or len(column_indices) < 2:
        raise document.fault("export it with begin time, end time and duration, in ss.msec", line)
    table = Table.of_rows(document.path, rows, column_indices, len(titles))
    second = "end" if "end" in column_indices else "duration"
    in_milliseconds = {exact[column_indices[name]][2].startswith("mse") for name in ("start", second)}
    if len(in_milliseconds) > 1:
        raise document.fault("its begin and end times are in different units", line)
    starts, ends = table.times("start", second, milliseconds=in_milliseconds.pop())
    others = [index for index in range(len(titles)) if index not in timed]
    files = {
        i for i in others if any(_is_source(cell) for cells in rows.values() for cell in cells[i : i + 1])
    }
    for (line, cells), start, end in zip(rows.items(), starts, ends, strict=True):
        source = next((cells[index] for index in sorted(files, reverse=True) if index < len(cells)), "")
        stop: Fraction = end if second == "end" else start + end
        for index, cell in enumerate(cells):
            if cell and index not in timed and index not in files:
                yield source, titles[index], "", Interval(start, stop, cell, line)
