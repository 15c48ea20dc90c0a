"""How far annotators agree. Their answers for a face are rows of 1, 0 and `UNSCORED`, with a column for each frame."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from vvad.evaluation.boundaries import ScoredStretch, boundary_figures
from vvad.evaluation.metrics import none_if_nan
from vvad.results import SegmentFigures
from vvad.timeline import UNSCORED


def cohen_kappa(counts: NDArray[np.number]) -> float:
    """Return Cohen's kappa of two people's confusion matrix, or NaN if chance alone would make them agree."""
    shares = counts / counts.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else np.nan


def fleiss_kappa(votes: NDArray[np.number], weights: NDArray[np.number]) -> float:
    """Return Fleiss's kappa, or NaN if all votes are for one class.

    `votes` has a row for each kind of frame and a column for each class; `weights` says how many frames are so.
    """
    raters = votes.sum(axis=1)
    observed = np.average((votes * (votes - 1)).sum(axis=1) / (raters * (raters - 1)), weights=weights)
    chance = np.square(np.average(votes / raters[:, None], axis=0, weights=weights)).sum()
    return float((observed - chance) / (1 - chance)) if chance < 1 else np.nan


class PairFigures(SegmentFigures):
    """How far two annotators agree on the frames that both have labelled. The first is taken as the truth."""

    annotators: list[str]
    frames: int
    agreement: float
    """The share of those frames to which they gave the same label."""
    cohen_kappa: float | None


class AgreementFigures(TypedDict):
    """How far all annotators agree on the `frames` that two or more have labelled, and how far each two do."""

    frames: int
    fleiss_kappa: float | None
    pairs: list[PairFigures]


@dataclass
class Agreement:
    """Counts over the frames that two or more people have labelled speaking or silent."""

    _votes: Counter[tuple[int, int]] = field(default_factory=Counter)
    _pairs: dict[tuple[str, str], list[ScoredStretch]] = field(default_factory=lambda: defaultdict(list))

    def add(self, answers: dict[str, NDArray[np.int8]], edges: NDArray[np.float64]) -> None:
        """Count one face, given each annotator's answers by name and the times of its frames' edges."""
        rows = np.array(list(answers.values()))
        votes = np.array([(rows == kind).sum(axis=0) for kind in (0, 1)])
        kinds, counts = np.unique(votes[:, votes.sum(axis=0) > 1], axis=1, return_counts=True)
        self._votes.update(dict(zip(map(tuple, kinds.T.tolist()), counts.tolist(), strict=True)))
        for (first, a), (second, b) in combinations(sorted(answers.items()), 2):
            if (both := (a != UNSCORED) & (b != UNSCORED)).any():
                self._pairs[first, second].append(
                    ScoredStretch(0, 0, 0, edges, np.where(both, a, np.int8(UNSCORED)), b.astype(np.float32))
                )

    def figures(self) -> AgreementFigures:
        """Return the figures over all faces that have been counted."""
        pairs: list[PairFigures] = []
        for names, parts in sorted(self._pairs.items()):
            cells = (2 * p.truth[p.truth >= 0] + p.scores[p.truth >= 0].astype(int) for p in parts)
            counts = np.sum([np.bincount(of_part, minlength=4) for of_part in cells], axis=0).reshape(2, 2)
            pairs.append(
                {
                    "annotators": list(names),
                    "frames": int(counts.sum()),
                    "agreement": np.trace(counts) / counts.sum(),
                    "cohen_kappa": none_if_nan(cohen_kappa(counts)),
                    **boundary_figures(parts, smoothed=False),
                }
            )
        overall = (
            fleiss_kappa(np.array(list(self._votes)), np.array(list(self._votes.values())))
            if pairs
            else np.nan
        )
        return {"frames": self._votes.total(), "fleiss_kappa": none_if_nan(overall), "pairs": pairs}
