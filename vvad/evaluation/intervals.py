"""Intervals by bootstrap over speakers, since one person's frames are far from independent."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from vvad.evaluation.metrics import Scores, Truth, rates
from vvad.methods.method import DECISION
from vvad.results import Measure

RESAMPLES = 1000
FIGURES: tuple[Measure, ...] = ("roc_auc", "balanced_accuracy", "accuracy", "f1")

_MOST_LEVELS = 2048
_BATCH = 100


def bootstrap(
    truth: Truth, scores: Scores, groups: NDArray[np.integer], seed: int
) -> dict[Measure, NDArray[np.float64]]:
    """Resample whole groups of cases, and compute the main figures in each resample.

    Parameters
    ----------
    truth : array of 0 and 1
        Whether each case is silent or speaking.
    scores : array of float
        A score from 0 to 1 for each case.
    groups : array of int
        The speaker or the video of each case.
    seed : int
        The same groups and seed give the same resamples, so methods are paired.

    Returns
    -------
    dict of arrays
        For each of `FIGURES`, its value in each resample, which `interval` takes. A value that is undefined is NaN, as
        all are with fewer than two groups.
    """
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        return {figure: np.full(RESAMPLES, np.nan) for figure in FIGURES}
    # A resample's counts at each level of score are a weighted sum of the groups' counts.
    levels = np.unique(scores)
    levels = np.unique([DECISION, *levels[:: len(levels) // _MOST_LEVELS + 1]])
    cell = truth.astype(np.intp) * len(levels) + np.searchsorted(levels, scores, side="right") - 1
    counts = coo_array((np.ones(len(truth)), (group, cell)), shape=(len(names), 2 * len(levels))).tocsr()
    random = np.random.default_rng(seed)
    draws = (
        random.multinomial(len(names), np.full(len(names), 1 / len(names)), _BATCH)
        for _ in range(RESAMPLES // _BATCH)
    )
    totals = np.concatenate([weights @ counts for weights in draws]).reshape(RESAMPLES, 2, len(levels))
    silent, speaking = totals[:, 0], totals[:, 1]
    with np.errstate(invalid="ignore"):
        area = (speaking * (silent.cumsum(axis=1) - silent / 2)).sum(axis=1) / (
            speaking.sum(axis=1) * silent.sum(axis=1)
        )
    called = levels >= DECISION
    figures = rates(np.stack([totals[..., ~called].sum(axis=2), totals[..., called].sum(axis=2)], axis=2))
    figures["roc_auc"] = area
    return {figure: figures[figure] for figure in FIGURES}


def interval(resampled: NDArray[np.float64]) -> list[float] | None:
    """Return the ends of the central 95%, over the resamples in which the figure is defined, or None if none is."""
    values = resampled[~np.isnan(resampled)]
    return np.percentile(values, [2.5, 97.5]).tolist() if len(values) else None
