"""How a method's accuracy grows with the number of labelled segments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np
from scipy import stats

from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.fold_samples import samples_and_folds
from vvad.evaluation.metrics import measure
from vvad.evaluation.protocols import Fold, independence, speaker_folds
from vvad.methods.method import Method, Sample, checked_scores, fitted_copy
from vvad.results import Band, CurveFigure, LearningCurves, Level, Measures, MethodCurves
from vvad.samples import (
    UnlabelledPool,
    VideoTracks,
    datasets_of,
    feature_sets_of,
    labelled_stretches,
    with_features,
)
from vvad.tasks import Executor
from vvad.timeline import UNSCORED, runs

FIGURES: tuple[CurveFigure, ...] = ("roc_auc", "average_precision", "balanced_accuracy")

_SIZES = (1, *range(5, 51, 5), 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 5000)
_ENOUGH = 0.005


def learning_curves(
    methods: Mapping[str, Method],
    videos: Sequence[VideoTracks],
    pool: UnlabelledPool,
    executor: Executor,
    *,
    sizes: Sequence[int],
    draws: int,
    level: Level,
    seed: int,
) -> LearningCurves:
    """Measure each method with few labels, and then with more.

    Each draw takes the next fold of speakers, and its own random segments. All methods get the same draws.
    """
    if not (
        stretches := with_features(labelled_stretches(videos), feature_sets_of(methods.values()), executor)
    ):
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    folds = speaker_folds(stretches, seed)
    data = {
        name: samples_and_folds(method, stretches, folds, pool, executor) for name, method in methods.items()
    }
    sizes = possible_sizes(*next(iter(data.values())), sizes)
    # A method that does not learn gives one answer for each draw, at any size.
    plan = [
        (name, size, draw)
        for name, method in methods.items()
        for size, draw in product(sizes if method.needs_labels else sizes[:1], range(draws))
    ]
    stage, measured = executor.begin("Training on few labels", len(plan)), {}
    calls = (
        (methods[n], data[n][0], data[n][1][d % len(folds)], size, seed + d, level) for n, size, d in plan
    )
    for place, measures in zip(plan, executor.map(one_draw, calls), strict=True):
        measured[place] = measures
        stage.count_one()

    def curves_of(name: str) -> MethodCurves:
        learns = methods[name].needs_labels
        drawn = [
            [measured[name, size if learns else sizes[0], draw] for draw in range(draws)] for size in sizes
        ]
        area, precision, accuracy = (
            [band([measures[figure] for measures in at_size], len(folds)) for at_size in drawn]
            for figure in FIGURES
        )
        advice = outlook(sizes, area) if learns else "It does not learn from labels."
        return MethodCurves(
            roc_auc=area, average_precision=precision, balanced_accuracy=accuracy, outlook=advice
        )

    return LearningCurves(
        sizes=sizes,
        draws=draws,
        folds=min(len(folds), draws),
        level=level,
        seed=seed,
        tested_on=datasets_of(
            stretch for fold in folds[:draws] for stretch in compress(stretches, fold.test)
        ),
        independence=independence(stretches, folds),
        methods={name: curves_of(name) for name in methods},
    )


def segments_by_class(samples: Sequence[Sample]) -> list[list[tuple[int, int, int]]]:
    """List, for silent and for speaking, each run of that label as its sample's index, start and stop."""
    return [[(n, a, b) for n, s in enumerate(samples) for a, b in runs(s.truth == kind)] for kind in (0, 1)]


def possible_sizes(samples: Sequence[Sample], folds: Sequence[Fold], wanted: Sequence[int] = ()) -> list[int]:
    """Return the numbers of segments a class that every fold can train on, in rising order.

    A size that is larger than some fold allows becomes the most that all do.
    """
    most = min(
        len(segments) for fold in folds for segments in segments_by_class(list(compress(samples, fold.train)))
    )
    return sorted({min(size, most) for size in wanted or _SIZES})


def with_few_labels(samples: Sequence[Sample], size: int, seed: int) -> list[Sample]:
    """Return the samples with only `size` random segments of each class labelled.

    With one seed, a larger size only adds.
    """
    random, truths = np.random.default_rng(seed), [np.full_like(sample.truth, UNSCORED) for sample in samples]
    for kind, segments in enumerate(segments_by_class(samples)):
        for index in random.permutation(len(segments))[:size]:
            sample, start, stop = segments[index]
            truths[sample][start:stop] = kind
    return [replace(sample, truth=truth) for sample, truth in zip(samples, truths, strict=True)]


def one_draw(
    method: Method, samples: Sequence[Sample], fold: Fold, size: int, seed: int, level: str
) -> Measures:
    """Train on `size` segments a class, and return the figures on the fold's held-out side, by steps or by segments."""
    few = with_few_labels(list(compress(samples, fold.train)), size, seed)
    method = fitted_copy(
        method, [s for s in few if method.uses_unlabelled or np.any(s.truth != UNSCORED)], seed
    )
    tested = list(compress(samples, fold.test))
    scores = [checked_scores(method, sample.unlabelled()) for sample in tested]
    parts = [
        (kind, scores[n][a:b])
        for kind, segments in enumerate(segments_by_class(tested))
        for n, a, b in segments
    ]
    values = [by_step.mean(keepdims=True) if level == "clip" else by_step for _, by_step in parts]
    truth = np.repeat(np.array([kind for kind, _ in parts], np.int8), list(map(len, values)))
    return measure(truth, np.concatenate(values))


def band(values: Sequence[float | None], folds: int) -> Band:
    """Return the mean over folds and the ends of its 95% interval, from draws that took the folds in turn.

    Draws of one fold are tested on the same people, so they are averaged first: more of them say nothing more about
    other people. A fold with one class does not count, and a single fold gives no interval.
    """
    by_fold = ([value for value in values[fold::folds] if value is not None] for fold in range(folds))
    means = np.array([np.mean(of_fold) for of_fold in by_fold if of_fold])
    if len(means) < 2:
        return [float(means[0]), None, None] if len(means) else None
    reach = stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)
    return np.clip(means.mean() + np.array([0, -reach, reach]), 0, 1).tolist()


def outlook(sizes: Sequence[int], areas: Sequence[Band]) -> str:
    """Say in words whether more labels would help, from the bands of ROC AUC at each size."""
    means = np.array([area[0] if area else np.nan for area in areas], float)
    if np.isnan(means).any() or sizes[-1] < 2:
        return "There are too few labels to tell."
    enough = sizes[int(np.argmax(means >= means[-1] - _ENOUGH))]
    if 2 * enough <= sizes[-1]:
        return f"Level from {enough} a class on: more labels of this kind are unlikely to help."
    gain = means[-1] - np.interp(np.log(sizes[-1] / 2), np.log(sizes), means)
    return f"Still rising: the last doubling gained {gain:.3f} AUC. Expect less from doubling to {2 * sizes[-1]}."
