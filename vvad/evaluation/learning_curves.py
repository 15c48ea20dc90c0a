"""How a method's accuracy grows with the number of labelled segments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import stats

from vvad.evaluation.metrics import measure
from vvad.evaluation.protocols import Fold
from vvad.methods.method import Method, Sample, checked_scores
from vvad.timeline import UNSCORED, runs

FIGURES = ("roc_auc", "average_precision", "balanced_accuracy")

_SIZES = (1, *range(5, 51, 5), 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 5000)
_ENOUGH = 0.005


def segments_by_class(samples: Sequence[Sample]) -> list[list[tuple[int, int, int]]]:
    """For silent and for speaking: each run of that label, as its sample's index, start and stop."""
    return [[(n, a, b) for n, s in enumerate(samples) for a, b in runs(s.truth == kind)] for kind in (0, 1)]


def possible_sizes(samples: Sequence[Sample], folds: Sequence[Fold], wanted: Sequence[int] = ()) -> list[int]:
    """Segments a class that every fold can train on, ending with the most."""
    most = min(len(own) for fold in folds for own in segments_by_class(list(compress(samples, fold.train))))
    return sorted({min(size, most) for size in wanted or _SIZES})


def with_few_labels(samples: Sequence[Sample], size: int, seed: int) -> list[Sample]:
    """All but `size` random segments of each class are unlabelled. With one seed, a larger size only adds."""
    random, truths = np.random.default_rng(seed), [np.full_like(sample.truth, UNSCORED) for sample in samples]
    for kind, own in enumerate(segments_by_class(samples)):
        for index in random.permutation(len(own))[:size]:
            sample, start, stop = own[index]
            truths[sample][start:stop] = kind
    return [replace(sample, truth=truth) for sample, truth in zip(samples, truths, strict=True)]


def one_draw(
    method: Method, samples: Sequence[Sample], fold: Fold, size: int, seed: int, level: str
) -> dict[str, float | None]:
    """The figures on the fold's held-out side, by steps or by segments."""
    few = with_few_labels(list(compress(samples, fold.train)), size, seed)
    method.fit([s for s in few if method.uses_unlabelled or np.any(s.truth != UNSCORED)], seed=seed)
    tested = list(compress(samples, fold.test))
    scores = [checked_scores(method, sample.unlabelled()) for sample in tested]
    parts = [(kind, scores[n][a:b]) for kind, own in enumerate(segments_by_class(tested)) for n, a, b in own]
    values = [own.mean(keepdims=True) if level == "clip" else own for _, own in parts]
    truth = np.repeat(np.array([kind for kind, _ in parts], np.int8), list(map(len, values)))
    found = measure(truth, np.concatenate(values))
    return {figure: found[figure] for figure in FIGURES}


def band(values: Sequence[float | None], folds: int) -> list[float | None] | None:
    """The mean over folds and the ends of its 95% interval, from draws that took the folds in turn.

    Draws of one fold are tested on the same people, so they are averaged first: more of them say nothing more about
    other people. A fold with one class does not count, and a single fold gives no interval.
    """
    by_fold = ([value for value in values[fold::folds] if value is not None] for fold in range(folds))
    means = np.array([np.mean(own) for own in by_fold if own])
    if len(means) < 2:
        return [float(means[0]), None, None] if len(means) else None
    reach = stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)
    return np.clip(means.mean() + np.array([0, -reach, reach]), 0, 1).tolist()


def outlook(sizes: Sequence[int], curve: dict[str, Any]) -> str:
    """In words, whether more labels would help."""
    means = np.array([own[0] if own else np.nan for own in curve["roc_auc"]])
    if np.isnan(means).any() or sizes[-1] < 2:
        return "There are too few labels to tell."
    enough = sizes[int(np.argmax(means >= means[-1] - _ENOUGH))]
    if 2 * enough <= sizes[-1]:
        return f"Level from {enough} a class on: more labels of this kind are unlikely to help."
    gain = means[-1] - np.interp(np.log(sizes[-1] / 2), np.log(sizes), means)
    return f"Still rising: the last doubling gained {gain:.3f} AUC. Expect less from doubling to {2 * sizes[-1]}."
