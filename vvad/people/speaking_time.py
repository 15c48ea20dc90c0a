"""How long each person of a video speaks and is seen, by its labels and its frame clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.timeline import FrameClock, Label, Segment, intersect

Ranges = list[tuple[int, int]]

PAUSE_SECONDS = Fraction(1)
"""A pause of this length ends a turn."""


@dataclass(frozen=True, slots=True)
class SpeakingTime:
    """One person's figures, in seconds apart from `turns`. They add up over videos."""

    speaking: float = 0
    """Labelled speaking, in view or not."""
    speaking_off_screen: float = 0
    """The part of that in which their face is not in view."""
    overlap: float = 0
    """The part of it in which somebody else is labelled speaking too."""
    turns: int = 0
    inaudible: float = 0
    """Their lips speak unheard. That is no part of their speaking time, turns or overlap."""
    on_screen: float = 0
    labelled_on_screen: float = 0
    """The part of their time on screen that has a label other than ignore."""

    @property
    def labelled_share(self) -> float | None:
        """Return the share of their time on screen that is labelled, or None if they are never seen."""
        return self.labelled_on_screen / self.on_screen if self.on_screen else None

    def __add__(self, other: SpeakingTime) -> SpeakingTime:
        return SpeakingTime(
            *(getattr(self, name) + getattr(other, name) for name in self.__dataclass_fields__)
        )


class Conversation:
    """Who is heard in one video. `voices` has the ordered segments of everybody in it, a list for each."""

    def __init__(self, clock: FrameClock, voices: Iterable[Sequence[Segment]]) -> None:
        self._clock = clock
        speech = np.array([within for segments in voices for within in _speech(segments)], int).reshape(-1, 2)
        starting, stopping = (np.bincount(edges, minlength=len(clock) + 1) for edges in speech.T)
        heard = np.cumsum(starting - stopping)[:-1]
        self._onsets = np.sort(speech[:, 0])
        self._overlapped = np.append(0, np.cumsum(np.diff(clock.ticks) * (heard > 1)))
        """The ticks before each frame in which two or more people speak."""

    def speaking_time(self, segments: list[Segment], present: Ranges) -> SpeakingTime:
        """Return the figures of the person who has these ordered segments, and is in view in these ordered ranges."""
        ticks, in_view = self._clock.ticks, intersect(segments, present)
        speech, seconds = _speech(segments), self._seconds
        spoken = _total(ticks, speech)
        return SpeakingTime(
            speaking=seconds(spoken),
            speaking_off_screen=seconds(spoken - _total(ticks, _labelled(in_view, Label.SPEAKING))),
            overlap=seconds(_total(self._overlapped, speech)),
            turns=bool(speech) + sum(self._ends_turn(a[1], b[0]) for a, b in pairwise(speech)),
            inaudible=seconds(_total(ticks, _labelled(segments, Label.INAUDIBLE))),
            on_screen=seconds(_total(ticks, present)),
            labelled_on_screen=seconds(_total(ticks, _labelled(in_view, *set(Label) - {Label.IGNORE}))),
        )

    def _ends_turn(self, start: int, stop: int) -> bool:
        """A pause ends a turn if it is long, or if somebody else begins to speak in it."""
        ticks = int(self._clock.ticks[stop] - self._clock.ticks[start])
        before, after = np.searchsorted(self._onsets, [start, stop]).tolist()
        return bool(after > before) or ticks * self._clock.base >= PAUSE_SECONDS

    def _seconds(self, ticks: int) -> float:
        return float(ticks * self._clock.base)


def _speech(segments: Sequence[Segment]) -> Ranges:
    """Unbroken speech, however it is cut into segments."""
    joined: Ranges = []
    for start, stop in _labelled(segments, Label.SPEAKING):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, stop))
    return joined


def _labelled(segments: Sequence[Segment], *labels: Label) -> Ranges:
    return [(s.start, s.stop) for s in segments if s.label in labels]


def _total(before: NDArray[np.int64], ranges: Ranges) -> int:
    return sum(int(before[stop] - before[start]) for start, stop in ranges)
