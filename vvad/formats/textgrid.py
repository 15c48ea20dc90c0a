"""Praat's TextGrid. The long and short forms are one run of numbers and quoted texts, amid words that are skipped."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction

from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import Interval, ReadOptions, Recording, timed_tier
from vvad.formats.parsing.times import parse_seconds
from vvad.formats.records import PersonRecord, Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from
from vvad.video.indexed import Zero

_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?\.?\d[^\s"]*)')


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write a TextGrid in the long form for each video, with an interval tier for each person."""
    for video in counted_from(Zero.SOUND, videos, target):
        (end,) = video.seconds([len(video.clock)])
        lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {end}"]
        lines += ["tiers? <exists>", f"size = {len(video.people)}", "item []:"]
        for number, person in enumerate(video.people, 1):
            intervals, name = list(_tiling(video, person, end)), person.title.replace('"', '""')
            facts = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {end}"]
            facts.append(f"intervals: size = {len(intervals)}")
            for n, (start, stop, text) in enumerate(intervals, 1):
                facts += [
                    f"intervals [{n}]:",
                    f"    xmin = {start}",
                    f"    xmax = {stop}",
                    f'    text = "{text}"',
                ]
            lines += [f"    item [{number}]:", *(f"        {fact}" for fact in facts)]
        with target.open(f"{video.stem}.TextGrid") as file:
            file.writelines(f"{line} \n" if line else "\n" for line in lines)


def _tiling(video: VideoRecord, person: PersonRecord, end: float) -> Iterator[tuple[float, float, str]]:
    """A tier has no gaps, so unlabelled time is an interval with no text."""
    reached = 0.0
    for start, stop, s in video.timed(person):
        if start > reached:
            yield reached, start, ""
        yield start, stop, s.label
        reached = stop
    if reached < end:
        yield reached, end, ""


def recognises(document: Document) -> bool:
    """Say whether the document opens as Praat's text files do."""
    return '"ootextfile' in document.head[:2000].casefold()


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the interval tiers as one recording. Point tiers are named as unread."""
    tokens = _Tokens(document)
    if (kind := [tokens.text(), tokens.text()][1]).casefold() != "textgrid":
        raise document.fault(f"a Praat file, but a {quoted(kind)} and not a TextGrid")
    tiers, names, unread = [], Counter[str](), []
    for _ in range(tokens.extent_and_size()):
        has_intervals, name, intervals = tokens.text().casefold() == "intervaltier", tokens.text(), []
        for _ in range(tokens.extent_and_size()):
            start, line = tokens.number(), tokens.line
            end = tokens.number() if has_intervals else start
            if text := tokens.text().strip():
                intervals.append(Interval(start, end, text, line))
        names[name] += 1
        if intervals and not has_intervals:
            unread.append(f"the point tier {quoted(name)}")
        elif intervals:
            tiers.append(timed_tier(name if names[name] == 1 else f"{name} #{names[name]}", intervals))
    tokens.check_over()
    return [Recording(document.path, None, tiers, unread=unread, zero=Zero.SOUND)]


class _Tokens:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._place = max(document.head.casefold().find('"ootextfile'), 0)
        self._place += len(document.text) - len(document.text.lstrip())
        self._matches = (m for m in _TOKEN.finditer(document.text, self._place) if m.lastindex)
        self.line = document.text.count("\n", 0, self._place) + 1

    def text(self) -> str:
        return self._next(1, "a text in quotes").replace('""', '"')

    def number(self) -> Fraction:
        if (value := parse_seconds(word := self._next(2, "a number"))) is None:
            raise self._document.fault(f"{quoted(word)} is not a number", self.line)
        return value

    def extent_and_size(self) -> int:
        return int([self.number() for _ in range(3)][2])

    def check_over(self) -> None:
        if next(self._matches, None):
            raise self._document.fault("more follows than the sizes of its tiers announce", self.line)

    def _next(self, group: int, wanted: str) -> str:
        if (token := next(self._matches, None)) is None:
            raise self._document.fault(f"it is cut short: {wanted} should follow", self.line)
        self.line += self._document.text.count("\n", self._place, token.start())
        self._place = token.start()
        if token[group] is None:
            raise self._document.fault(f"{wanted} belongs here, not {quoted(token[0])}", self.line)
        return token[group]
