"""Labels, segments and the frame clock. Frames count from 0 and every range is half-open."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadArgumentError, check_choice

UNSCORED = -1
"""In an array of truth, a frame that is unlabelled or ignored. Speaking is 1 and silent is 0."""


class Label(StrEnum):
    """What a face is doing in a segment. Inaudible is speech that is not heard, and ignored frames are not scored."""

    SPEAKING = "speaking"
    SILENT = "silent"
    INAUDIBLE = "inaudible"
    IGNORE = "ignore"

    @property
    def truth(self) -> int:
        """Return what a visual method should answer: 1, 0 or `UNSCORED`. Lips that speak unheard count as speaking."""
        return _TRUTH[self]


_TRUTH = {Label.SPEAKING: 1, Label.INAUDIBLE: 1, Label.SILENT: 0, Label.IGNORE: UNSCORED}


class Origin(StrEnum):
    """How a segment came to be: drawn by a person, imported from a file, accepted from a method, or adopted."""

    DRAWN = "drawn"
    IMPORTED = "imported"
    ACCEPTED = "accepted"
    ADOPTED = "adopted"
    """Copied into the reference layer from the annotators, who are its author."""


@dataclass(frozen=True, order=True, slots=True)
class Segment:
    """Frames `start` to `stop - 1` with one label. `method` names the source of an accepted suggestion."""

    start: int
    stop: int
    label: Label
    author: str = ""
    origin: Origin = Origin.DRAWN
    method: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.stop:
            raise BadArgumentError(f"Not a range of frames: {self.start} to {self.stop}.")
        if type(self.label) is not Label:
            check_choice("label", self.label, Label)
            object.__setattr__(self, "label", Label(self.label))

    def over(self, start: int, stop: int) -> Segment:
        """Return the same label, with the same provenance, on other frames."""
        return replace(self, start=start, stop=stop)


def crop(segments: Iterable[Segment], start: int, stop: int) -> list[Segment]:
    """Return the parts of the segments that lie within the range."""
    cuts = ((s, max(s.start, start), min(s.stop, stop)) for s in segments)
    return [s.over(a, b) for s, a, b in cuts if a < b]


def erase(segments: Iterable[Segment], start: int, stop: int) -> list[Segment]:
    """Return the parts of the segments that lie outside the range."""
    cuts = (
        (s, a, b) for s in segments for a, b in ((s.start, min(s.stop, start)), (max(s.start, stop), s.stop))
    )
    return [s.over(a, b) for s, a, b in cuts if a < b]


def paint(segments: Iterable[Segment], strokes: list[Segment]) -> list[Segment]:
    """Lay ordered, disjoint strokes over ordered segments. A stroke joins a neighbour that is just like it."""
    under = list(segments)
    end = max((s.stop for s in under), default=0)
    kept = intersect(under, gaps(strokes, 0, end))
    edges = {edge for s in strokes for edge in (s.start, s.stop)}
    joined: list[Segment] = []
    for s in sorted(kept + strokes):
        if joined and s.start in edges and joined[-1] == s.over(joined[-1].start, s.start):
            joined[-1] = s.over(joined[-1].start, s.stop)
        else:
            joined.append(s)
    return joined


def spells(segments: Iterable[Segment]) -> list[Segment]:
    """Return ordered segments as the labeller shows them, each with the provenance of its first part.

    Neighbours with one label are joined where only their provenance parts them, as it does after an accepted
    segment was lengthened by hand. Neighbours that are alike in all else were cut on purpose, and stay apart.
    """
    joined: list[Segment] = []
    last = None
    for s in segments:
        if last and (last.stop, last.label) == (s.start, s.label) and last != s.over(last.start, last.stop):
            joined[-1] = joined[-1].over(joined[-1].start, s.stop)
        else:
            joined.append(s)
        last = s
    return joined


def intersect(segments: list[Segment], ranges: list[tuple[int, int]]) -> list[Segment]:
    """Return the parts of ordered segments that lie within ordered ranges."""
    parts = []
    i = j = 0
    while i < len(segments) and j < len(ranges):
        parts += crop([segments[i]], *ranges[j])
        if segments[i].stop <= ranges[j][1]:
            i += 1
        else:
            j += 1
    return parts


def clashes(segments: list[Segment], others: list[Segment]) -> list[Segment]:
    """Return the parts of ordered segments that the others label differently."""
    by_label = (
        intersect(
            [s for s in segments if s.label == label], [(s.start, s.stop) for s in others if s.label != label]
        )
        for label in {s.label for s in segments}
    )
    return sorted(part for parts in by_label for part in parts) if others else []


def gaps(segments: Iterable[Segment], start: int, stop: int) -> list[tuple[int, int]]:
    """Return the unlabelled ranges between `start` and `stop`, given ordered segments."""
    return outside(((s.start, s.stop) for s in segments), start, stop)


def outside(ranges: Iterable[tuple[int, int]], start: int, stop: int) -> list[tuple[int, int]]:
    """Return the ranges between `start` and `stop` that lie in none of the given ones, which may overlap."""
    uncovered = []
    for a, b in (*sorted(ranges), (stop, stop)):
        if start < min(a, stop):
            uncovered.append((start, min(a, stop)))
        start = max(start, b)
    return uncovered


def inside(ranges: Iterable[tuple[int, int]], start: int, stop: int) -> list[tuple[int, int]]:
    """Return the ranges between `start` and `stop` that lie in any of the given ones, which may overlap."""
    return outside(outside(ranges, start, stop), start, stop)


def length(segments: Iterable[Segment]) -> int:
    """Count the frames in the segments, which must not overlap."""
    return sum(s.stop - s.start for s in segments)


def truth_of(segments: Iterable[Segment], start: int, stop: int) -> NDArray[np.int8]:
    """Return, for each frame of the range, 1 if it is speaking, 0 if it is silent, and otherwise `UNSCORED`."""
    truth = np.full(stop - start, UNSCORED, np.int8)
    for s in segments:
        truth[max(s.start - start, 0) : max(s.stop - start, 0)] = s.label.truth
    return truth


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the ranges in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


@dataclass(frozen=True, eq=False)
class FrameClock:
    """When each frame is shown, counted from the first.

    `ticks` holds the start of every frame and then the end of the last, in units of `base` seconds.
    """

    ticks: NDArray[np.int64]
    base: Fraction

    def __post_init__(self) -> None:
        if len(self.ticks) < 2 or self.ticks[0] != 0 or np.any(np.diff(self.ticks) <= 0):
            raise ValueError("a clock starts at 0, rises strictly and has at least one frame")

    def __len__(self) -> int:
        return len(self.ticks) - 1

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        """Return each frame's start and the last one's end, in seconds."""
        return self.ticks * self.base.numerator / self.base.denominator

    @cached_property
    def middles(self) -> NDArray[np.float64]:
        """Return the middle of each frame's interval, in seconds."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def duration(self) -> float:
        """Return the video's length, in seconds."""
        return float(self.edges[-1])

    def frames_between(self, start: Fraction, end: Fraction) -> tuple[int, int]:
        """Return the frames whose middle lies in `start <= middle < end` seconds, decided in exact fractions."""
        first, stop = np.searchsorted(
            self._doubled_middles, [math.ceil(2 * t / self.base) for t in (start, end)]
        )
        return int(first), int(stop)

    def frames_at(self, seconds: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the frame on screen at each time; the first or last one for times outside the video."""
        return np.clip(np.searchsorted(self.edges, seconds, side="right") - 1, 0, len(self) - 1)

    @cached_property
    def _doubled_middles(self) -> NDArray[np.int64]:
        return self.ticks[:-1] + self.ticks[1:]
