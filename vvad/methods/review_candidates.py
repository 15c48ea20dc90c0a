"""The ranges of a face's frames that are most worth a person's look, given its labels and methods' scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.methods.decisions import decide
from vvad.methods.method import DECISION
from vvad.methods.registry import DEFAULT_CONFIDENCE
from vvad.timeline import UNSCORED, Label, Segment, inside, runs

_SHORTEST_SECONDS = 0.35
"""Every change between speech and silence passes through doubt, but more briefly than this."""
_LONGEST_SECONDS = 2.0
_FLICKER_SECONDS = 0.4
_SURE = 0.2
"""How far from the decision a score must be to count as an opinion."""

Mask = NDArray[np.bool_]
Ranges = list[tuple[int, int]]


class Reason(StrEnum):
    """Why frames are worth a look."""

    CONTRADICTED = "contradicted"
    """The methods are sure of the opposite of the label, whoever made that."""
    OVERLAP = "overlap"
    """An accepted label has this person speaking while another does."""
    FLICKER = "flicker"
    """An accepted label lasts only a moment, between two of the opposite kind."""
    WEAK = "weak"
    """The scores give an accepted label little support."""
    DISPUTED = "disputed"
    """There is no label, and the methods disagree."""
    UNCERTAIN = "uncertain"
    """There is no label, and the methods are unsure."""
    LEFT = "left"
    """There is no label, but only a suggestion that nobody has accepted."""


OF_ACCEPTED_LABELS = (Reason.OVERLAP, Reason.FLICKER, Reason.WEAK)


@dataclass(frozen=True)
class ReviewCandidate:
    """Frames `start` to `stop - 1` of one face, which a person should look at."""

    start: int
    stop: int
    reason: Reason
    worth: float
    """From 0 to 1. A wrong label harms more than a missing one, so sure contradictions come first."""


def find_review_candidates(
    scores: NDArray[np.floating],
    truth: NDArray[np.int8],
    edges: NDArray[np.float64],
    *,
    settled: Mask,
    accepted: Mask,
    overlapping: Mask,
) -> Iterator[ReviewCandidate]:
    """Yield the candidates for review, given a row of `scores` for each method and a column for each frame.

    `edges` holds each frame's start and the last one's end, in seconds. A frame is `accepted` if its label was a
    suggestion, and `overlapping` if it is labelled speaking while another person is too.

    No candidate overlaps another, a change of label, or a `settled` frame. Every other frame that has scores and no
    label is in one.
    """
    lean = scores - DECISION
    mean, dispute = lean.mean(axis=0), np.minimum(lean.max(axis=0), -lean.min(axis=0))
    free = ~settled & ~np.isnan(mean)
    for label, support in ((0, -mean), (1, mean)):
        ours = (truth == label) & free
        rules = (
            (Reason.CONTRADICTED, _lasting(ours & (support < -_SURE), edges), 0.5 - support),
            (Reason.OVERLAP, ours & accepted & overlapping, 0.75 - support / 2),
            (Reason.FLICKER, ours & _flickers(truth, label, accepted, edges), 0.75 - support / 2),
            (Reason.WEAK, _weak((truth == label) & accepted, support, edges), 0.5 - support),
        )
        for reason, frames, worth in rules:
            frames &= ours
            for start, stop in runs(frames if reason == Reason.FLICKER else _lasting(frames, edges)):
                ours[start:stop] = False
                yield from _pieces(start, stop, reason, worth, edges)
    unlabelled = free & (truth == UNSCORED)
    disputed = _lasting(unlabelled & (dispute > _SURE), edges)
    uncertain = _lasting(unlabelled & (dispute <= _SURE) & (np.abs(mean) < _SURE), edges)
    for start, stop in _unlabelled_parts(
        unlabelled, decide(mean + DECISION, edges), [disputed, uncertain], edges
    ):
        if disputed[start:stop].any():
            yield from _pieces(start, stop, Reason.DISPUTED, 0.4 + dispute.clip(0), edges)
        else:
            reason = Reason.UNCERTAIN if uncertain[start:stop].any() else Reason.LEFT
            yield from _pieces(start, stop, reason, 0.6 - np.abs(mean), edges)


def overlapping_speech(labels: Iterable[tuple[int, Segment]], frames: int) -> Mask:
    """Say in which frames two or more people are labelled speaking, given each segment with its person."""
    speech: dict[int, Ranges] = defaultdict(list)
    for person, segment in labels:
        if segment.label == Label.SPEAKING:
            speech[person].append((segment.start, segment.stop))
    voices = np.zeros(frames, np.int32)
    for start, stop in (turn for ranges in speech.values() for turn in inside(ranges, 0, frames)):
        voices[start:stop] += 1
    return voices > 1


def _lasting(frames: Mask, edges: NDArray[np.float64]) -> Mask:
    """Keep the runs that are long enough to judge."""
    kept = np.zeros_like(frames)
    for start, stop in runs(frames):
        kept[start:stop] = edges[stop] - edges[start] >= _SHORTEST_SECONDS
    return kept


def _flickers(truth: NDArray[np.int8], label: int, accepted: Mask, edges: NDArray[np.float64]) -> Mask:
    found = np.zeros_like(accepted)
    for start, stop in runs(truth == label):
        enclosed = start > 0 and stop < len(truth) and truth[start - 1] == truth[stop] == 1 - label
        brief = edges[stop] - edges[start] < _FLICKER_SECONDS
        found[start:stop] = enclosed and brief and accepted[start:stop].all()
    return found


def _weak(accepted: Mask, support: NDArray[np.floating], edges: NDArray[np.float64]) -> Mask:
    """Find the segments that fall short of the default confidence, and the doubtful patches within the others."""
    weak = _lasting(accepted & (support < _SURE), edges)
    for start, stop in runs(accepted & ~np.isnan(support)):
        weak[start:stop] |= DECISION + support[start:stop].mean() < DEFAULT_CONFIDENCE
    return weak


def _unlabelled_parts(
    unlabelled: Mask, speaking: Mask, doubts: list[Mask], edges: NDArray[np.float64]
) -> Iterator[tuple[int, int]]:
    """Cut the unlabelled frames where the suggestion changes, and around each doubt, but leave no sliver beside one."""
    doubtful = np.any(doubts, axis=0)
    changes = np.flatnonzero((speaking[1:] != speaking[:-1]) & ~doubtful[1:] & ~doubtful[:-1]) + 1
    borders = sorted(edge for doubt in doubts for within in runs(doubt) for edge in within)
    for first, last in runs(unlabelled):
        for start, stop in pairwise([first, *changes[(first < changes) & (changes < last)].tolist(), last]):
            cuts = [start]
            for border in borders:
                if min(edges[border] - edges[cuts[-1]], edges[stop] - edges[border]) >= _SHORTEST_SECONDS:
                    cuts.append(border)
            yield from pairwise([*cuts, stop])


def _pieces(
    first: int, last: int, reason: Reason, worth: NDArray[np.floating], edges: NDArray[np.float64]
) -> Iterator[ReviewCandidate]:
    seconds = edges[last] - edges[first]
    cuts = np.unique(np.linspace(first, last, int(seconds / _LONGEST_SECONDS) + 2).astype(int))
    for start, stop in pairwise(cuts.tolist()):
        yield ReviewCandidate(start, stop, reason, float(worth[start:stop].mean() * min(seconds, 1) ** 0.25))
