"""Whose each voice is, judged by whose lips move while it is heard."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.people.numbering import Ranges, in_view_together
from vvad.timeline import FrameClock
from vvad.tracks import Curve

_SPEAKERS_SHARE = 0.75
"""Of a voice's time, the share in which its owner's lips move. Turns and cues have pauses in them."""
_LISTENERS_SHARE = 0.2
"""The same for anybody else, unless their lips are seen to move more than that while the voice is not heard."""
_HABIT_SECONDS = 3
"""That assumption weighs as much as seeing them for this long."""
_GLANCE_SECONDS = 0.5
"""Scores that are this far apart count as separate observations."""
_SURE = 3
"""The evidence that makes a match, and that sets it apart from a rival: odds of 20 to 1."""
_SHORTEST_NARRATION_SECONDS = 2


@dataclass(frozen=True)
class SeenPerson:
    """A person in a video: the ranges of frames in which they are in view, and the scores of their tracks' lips."""

    present: Ranges
    lips: Sequence[Curve]
    name: str | None = None


@dataclass(frozen=True)
class Agreement:
    """How the lips of one person go with one voice."""

    person: int
    seconds: float
    """For which the voice is heard while their lips are in view."""
    share: float
    """Of that time, the share in which the lips move."""
    other_share: float | None
    """The same for the time in which the voice is not heard, or None if they are never in view then."""


@dataclass(frozen=True)
class VoiceMatch:
    """What the lips say of one voice. Each list has the best fit first."""

    people: list[Agreement]
    """Those whose voice it surely is."""
    doubtful: list[Agreement]
    """Others whose lips move with it, but too briefly or no better than a rival's."""
    off_screen: bool
    """Whether it is heard at length, and goes with nobody's lips."""


def log_likelihood_ratio(
    moving: NDArray[np.float64], still: NDArray[np.float64], habit: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the evidence, in nats, that a voice is a person's.

    While it is heard, their lips are `moving` and `still` for these seconds. If it is not theirs, they are expected to
    move for the share `habit` of the time.
    """
    habit = np.clip(habit, _LISTENERS_SHARE, _SPEAKERS_SHARE)
    per_glance = moving * np.log(_SPEAKERS_SHARE / habit) + still * np.log(
        (1 - _SPEAKERS_SHARE) / (1 - habit)
    )
    return np.asarray(per_glance / _GLANCE_SECONDS)


def match_voices[Key: Hashable](
    voices: Mapping[Key, Ranges], people: Mapping[int, SeenPerson], clock: FrameClock
) -> dict[Key, VoiceMatch]:
    """Match each voice, given as the ranges of frames in which it is heard, to the people whose lips go with it.

    A person has one voice at most. A voice may have several people who are never in view together, since grouping can
    leave one human in parts.
    """
    seconds = np.diff(clock.edges)
    frames, owners, moves = _observations(list(people.values()))
    # Indexed by voice, by whether it is heard, by whether the lips move, and by person.
    time = np.zeros((len(voices), 2, 2, len(people)))
    lengths = []
    for cells, ranges in zip(time, voices.values(), strict=True):
        heard = np.zeros(len(clock), bool)
        for start, stop in ranges:
            heard[start:stop] = True
        np.add.at(cells, (heard[frames].astype(int), moves, owners), seconds[frames])
        lengths.append(seconds[heard].sum())
    seen = time.sum(axis=2)
    habit = (time[:, 0, 1] + _LISTENERS_SHARE * _HABIT_SECONDS) / (seen[:, 0] + _HABIT_SECONDS)
    evidence = log_likelihood_ratio(time[:, 1, 1], time[:, 1, 0], habit)
    numbers, everyone, matches = list(people), list(people.values()), {}
    for row, voice in enumerate(voices):
        # Against the voice that fits the person best among the others, or against none.
        lead = evidence[row] - np.delete(evidence, row, axis=0).max(axis=0, initial=0)
        chosen = _owners(lead, everyone)
        shares = time[row, :, 1] / np.maximum(seen[row], 1e-9)
        talking = (shares[1] * seen[row, 1] > _GLANCE_SECONDS) & (shares[1] > 2 * _LISTENERS_SHARE)
        doubtful = [
            n
            for n in np.argsort(-lead).tolist()
            if talking[n] and lead[n] > -_SURE and n not in chosen
            if not any(_are_two(everyone[n], everyone[owner]) for owner in chosen)
        ]
        agreements = [
            Agreement(
                numbers[n],
                float(seen[row, 1, n]),
                float(shares[1, n]),
                float(shares[0, n]) if seen[row, 0, n] else None,
            )
            for n in chosen + doubtful
        ]
        off_screen = not agreements and bool(lengths[row] >= _SHORTEST_NARRATION_SECONDS)
        matches[voice] = VoiceMatch(agreements[: len(chosen)], agreements[len(chosen) :], off_screen)
    return matches


def _observations(people: list[SeenPerson]) -> NDArray[np.intp]:
    """Return three rows, with each score's frame, the index of its person, and 1 if it says that the lips move."""
    columns = [np.empty((3, 0), np.intp)]
    for index, person in enumerate(people):
        for curve in person.lips:
            scored = np.flatnonzero(~np.isnan(curve.values))
            columns.append(
                np.array([curve.start + scored, np.full_like(scored, index), curve.values[scored] >= 0.5])
            )
    return np.hstack(columns)


def _owners(lead: NDArray[np.float64], people: list[SeenPerson]) -> list[int]:
    """Return the indices of the people who surely have a voice, or none if somebody else may have it instead."""
    chosen: list[int] = []
    for index in np.argsort(-lead)[: np.sum(lead > 0)].tolist():
        rivals = [other for other in chosen if _are_two(people[index], people[other])]
        if any(lead[other] - lead[index] < _SURE for other in rivals):
            return []
        if not rivals and lead[index] >= _SURE:
            chosen.append(index)
    return chosen


def _are_two(one: SeenPerson, other: SeenPerson) -> bool:
    return bool(one.name and other.name) or in_view_together(one.present, other.present)
