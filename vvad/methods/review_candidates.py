"""The ranges of a face's frames that are most worth a person's look, given its labels and methods' scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.methods.method import DECISION
from vvad.timeline import UNSCORED, runs

_SHORTEST_SECONDS = 0.35
"""Every change between speech and silence passes through doubt, but more briefly than this."""
_LONGEST_SECONDS = 2.0
_SURE = 0.2
"""How far from the decision a score must be to count as an opinion."""


class Reason(StrEnum):
    """Why frames are worth a look: the methods contradict their label, disagree with each other, or are unsure."""

    CONTRADICTED = "contradicted"
    DISPUTED = "disputed"
    UNCERTAIN = "uncertain"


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
    settled: NDArray[np.bool_],
    edges: NDArray[np.float64],
) -> Iterator[ReviewCandidate]:
    """Yield the candidates for review, given a row of `scores` for each method and a column for each frame.

    No candidate overlaps another, a change of label, or a `settled` frame. `edges` holds each frame's start and the
    last one's end, in seconds.
    """
    lean = scores - DECISION
    mean, unlabelled = lean.mean(axis=0), truth == UNSCORED
    dispute = np.minimum(lean.max(axis=0), -lean.min(axis=0))
    kinds = [
        (Reason.CONTRADICTED, (truth == 0) & (mean > _SURE), 0.5 + mean),
        (Reason.CONTRADICTED, (truth == 1) & (-mean > _SURE), 0.5 - mean),
        (Reason.DISPUTED, unlabelled & (dispute > _SURE), 0.4 + dispute),
        (Reason.UNCERTAIN, unlabelled & (dispute <= _SURE) & (np.abs(mean) < _SURE), 0.6 - np.abs(mean)),
    ]
    for reason, frames, worth in kinds:
        for first, last in runs(frames & ~settled):
            seconds = edges[last] - edges[first]
            if seconds >= _SHORTEST_SECONDS:
                cuts = np.unique(np.linspace(first, last, int(seconds / _LONGEST_SECONDS) + 2).astype(int))
                for start, stop in pairwise(cuts.tolist()):
                    yield ReviewCandidate(
                        start, stop, reason, float(worth[start:stop].mean() * min(seconds, 1) ** 0.25)
                    )
