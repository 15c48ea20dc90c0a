"""Cross-validating methods on labelled videos."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadArgumentError, NotEnoughLabelsError, check_choice, check_range
from vvad.evaluation.boundaries import ScoredStretch
from vvad.evaluation.fold_samples import samples_and_folds
from vvad.evaluation.names import LEVELS, PROTOCOLS
from vvad.evaluation.protocols import Fold, divide, independence, may_be_tested
from vvad.evaluation.scoring import HeldOut, held_out_scores, joined, results_of
from vvad.evaluation.tables import Evaluation
from vvad.methods import registry
from vvad.methods.frame_rates import has_low_rate
from vvad.methods.method import Method
from vvad.results import Level, MethodResults, ProtocolRecord
from vvad.samples import (
    LabelledStretch,
    UnlabelledPool,
    VideoTracks,
    datasets_of,
    feature_sets_of,
    groups_of,
    labelled_stretches,
    with_features,
)
from vvad.tasks import Executor
from vvad.timeline import UNSCORED, length
from vvad.tracked import temporary_caches
from vvad.wording import many

MOST_SEED = 2**31 - 2000

_MOST_INSIGHTS = 5


@dataclass(frozen=True)
class Design:
    """How an evaluation divides its data and counts its frames."""

    protocol: str = "folds"
    test_datasets: Sequence[str] = ()
    preset: str = registry.DEFAULT_PRESET
    collar: float = 0
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        check_choice("preset", self.preset, registry.PRESETS)
        check_range("collar", self.collar, 0, 10)
        check_range("seed", self.seed, 0, MOST_SEED, whole=True)
        if self.test_datasets and self.protocol != "cross-dataset":
            raise BadArgumentError("Datasets to test on go with the cross-dataset protocol only.")

    def entrants(self, methods: Mapping[str, Method]) -> dict[str, Method]:
        """Return the methods to run. The controls join in wherever there is training."""
        if self.protocol != "untrained":
            return dict(methods) | {
                name: methods.get(name) or registry.create(name) for name in registry.CONTROLS
            }
        if learners := [name for name, method in methods.items() if method.needs_labels]:
            raise BadArgumentError(
                f"{learners[0]} learns from labels. Leave it out, or choose a protocol that trains."
            )
        return dict(methods)

    def folds(self, stretches: Sequence[LabelledStretch]) -> list[Fold]:
        """Divide the stretches into folds, by this protocol and seed."""
        return divide(self.protocol, stretches, self.seed, test_datasets=self.test_datasets)


@dataclass(frozen=True)
class ScoreTable:
    """Another program's scores, which take part as if they were a method's."""

    videos: set[int]
    """The ids of the videos that it has any score for."""
    scores_for: Callable[[Sequence[LabelledStretch]], Iterable[NDArray[np.float32]]]
    """Gives each stretch a score for each of its frames, or NaN where the program found no such face."""


@dataclass(frozen=True)
class Outcome:
    """What cross-validation found. Both mappings are by method."""

    results: dict[str, MethodResults]
    scored: dict[str, list[ScoredStretch]] = field(repr=False)
    protocol: ProtocolRecord


def cross_validate(
    methods: registry.MethodChoice,
    videos: Iterable[VideoTracks],
    *,
    protocol: str = "folds",
    test_datasets: Sequence[str] = (),
    level: Level = "frame",
    collar: float = 0,
    preset: str = registry.DEFAULT_PRESET,
    seed: int = 0,
) -> Evaluation:
    """Compare methods on labelled videos, testing each only on what it was not trained on.

    Parameters
    ----------
    methods : list of str or Method, or dict
        Methods' names and methods of your own. A dictionary gives each the name that it is listed under.
    videos : iterable of TrackedVideo
        Videos from `TrackedVideo.open(path).with_labels(...)`.
    protocol : str, default "folds"
        How the videos are divided: "folds", "leave-one-out", "speaker-dependent", "split", "cross-dataset" or
        "untrained". With the default, no speaker and no video is on both sides.
    test_datasets : list of str
        For "cross-dataset", the datasets to test on. The others are trained on.
    level : "frame" or "clip", default "frame"
        What the tables count.
    collar : float, default 0
        The seconds around each boundary that are not scored.
    preset : "fast" or "thesis", default "fast"
        The parameters of the methods that are given by name.
    seed : int, default 0
        The seed of the folds, the methods and the intervals.

    Returns
    -------
    Evaluation
        Its `table` is a DataFrame with a row for each method, the best first. Two controls that never look at the
        picture are among them, unless nothing is trained.
    """
    check_choice("level", level, LEVELS)
    design = Design(protocol, test_datasets, preset, collar, seed)
    entrants = design.entrants(registry.resolve_all(methods, preset))
    with temporary_caches(videos) as cached:
        pool = UnlabelledPool.of([video for video in cached if video.listing.dataset not in test_datasets])
        outcome = run_folds(entrants, {}, cached, pool, design, Executor())
    return Evaluation(outcome.results, outcome.protocol, level)


def run_folds(
    methods: Mapping[str, Method],
    tables: Mapping[str, ScoreTable],
    videos: Sequence[VideoTracks],
    pool: UnlabelledPool,
    design: Design,
    executor: Executor,
) -> Outcome:
    """Cross-validate with any executor. All that is fitted, codebooks too, is fitted inside each fold."""
    sets = feature_sets_of(methods.values())
    videos, without_sound = _with_sound(videos) if any(kind.uses_sound for kind in sets) else (videos, 0)
    stretches, unscored = _usable(labelled_stretches(videos), tables, design)
    if not (stretches := with_features(stretches, sets, executor)):
        raise NotEnoughLabelsError(f"None of the labelled videos could be measured. {executor.problems[0]}")
    folds = design.folds(stretches)
    tested_in_fold = [
        (number, index) for number, fold in enumerate(folds) for index in np.flatnonzero(fold.test)
    ]
    tested, groups = [stretches[index] for _, index in tested_in_fold], groups_of(stretches).tolist()
    held_out = _held_out(methods, stretches, folds, pool, design.seed, executor)
    missed = {}
    for name, table in tables.items():
        scores = list(table.scores_for(tested))
        held_out[name] = HeldOut([np.nan_to_num(values) for values in scores])
        missed[name] = sum(
            int(np.isnan(v[s.truth != UNSCORED]).sum()) for v, s in zip(scores, tested, strict=True)
        )

    executor.begin("Computing figures")
    scored = {
        name: joined(
            [
                _scored(name, methods.get(name), stretches[index], values, groups[index], fold)
                for (fold, index), values in zip(tested_in_fold, answers.scores, strict=True)
            ]
        )
        for name, answers in held_out.items()
    }
    results = executor.run(partial(results_of, collar=design.collar, seed=design.seed), scored)
    if not (frames := int(np.sum(next(iter(results.values()))["frame"]["confusion"]))):
        raise NotEnoughLabelsError(f"A collar of {design.collar:g} s leaves no frame to score.")
    for name, answers in held_out.items():
        results[name]["insight"] = answers.insights[:_MOST_INSIGHTS]
        for level in LEVELS:
            results[name][level]["frames_per_second"] = answers.frames_per_second

    labelled = sum(_scorable_frames(video) for video in videos if video.listing.id not in unscored)
    unheard = any(stretch.inaudible for stretch in tested)
    protocol = ProtocolRecord(
        name=design.protocol,
        datasets=sorted({video.listing.dataset for video in videos}),
        test_datasets=list(design.test_datasets),
        tested_on=datasets_of(tested),
        trained_on=datasets_of(compress(stretches, np.any([fold.train for fold in folds], axis=0))),
        independence=independence(stretches, folds),
        preset=design.preset,
        collar=design.collar,
        folds=len(folds),
        videos=len({s.listing for s in tested}),
        speakers=len({s.speaker for s in tested} - {None}),
        frames=frames,
        frames_left_out=labelled - sum(sum(s.counts) for s in stretches),
        videos_without_scores=len(unscored),
        frames_without_scores=missed,
        videos_without_sound=without_sound,
        inaudible_is_silent_for=[name for name, method in methods.items() if method.hears and unheard],
        videos_at_low_rates=len({s.listing for s in tested if has_low_rate(s.video.clock)}),
    )
    return Outcome(results, scored, protocol)


def _with_sound(videos: Sequence[VideoTracks]) -> tuple[list[VideoTracks], int]:
    """Every method is tested on the same videos, so those without sound are left out for all. They are counted."""
    kept = [video for video in videos if video.video.source.has_sound]
    if videos and not kept:
        raise NotEnoughLabelsError("No labelled video has sound. Leave out the methods that listen.")
    return kept, len(videos) - len(kept)


def _usable(
    stretches: list[LabelledStretch], tables: Mapping[str, ScoreTable], design: Design
) -> tuple[list[LabelledStretch], set[int]]:
    """Every method is tested on the same videos, so those that a score table lacks are left out for all.

    Returns the other stretches and those videos' ids. If they cannot be divided, this fails before the long part.
    """
    if not stretches:
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    testable = [s for s in stretches if may_be_tested(design.protocol, s, design.test_datasets)]
    videos = {stretch.listing.id for stretch in testable}
    lacking = {name: videos - table.videos for name, table in tables.items() if videos - table.videos}
    unscored = set[int]().union(*lacking.values())
    if videos and unscored == videos:
        names = [name for name in lacking if lacking[name] == videos] or list(lacking)
        raise NotEnoughLabelsError(
            f"No labelled video to test on, in {', '.join(datasets_of(testable))}, has scores from "
            f"{' and '.join(names)}. Import scores for them, or leave {'it' if len(names) == 1 else 'those'} out."
        )
    stretches = [stretch for stretch in stretches if stretch.listing.id not in unscored]
    try:
        design.folds(stretches)
    except NotEnoughLabelsError as error:
        if not unscored:
            raise
        left_out = f"{many(len(unscored), 'labelled video')} had to be left out, for lack of scores from"
        raise NotEnoughLabelsError(f"{left_out} {' or '.join(tables)}. Of the rest: {error}") from None
    return stretches, unscored


def _held_out(
    methods: Mapping[str, Method],
    stretches: list[LabelledStretch],
    folds: list[Fold],
    pool: UnlabelledPool,
    seed: int,
    executor: Executor,
) -> dict[str, HeldOut]:
    """By method, the scores of each tested stretch's frames, in the folds' order."""
    data = {name: samples_and_folds(m, stretches, folds, pool, executor) for name, m in methods.items()}
    plan = [(name, samples, fold) for name, (samples, widened) in data.items() for fold in widened]
    stage, totals = executor.begin("Training and scoring", len(plan)), {name: HeldOut() for name in methods}
    calls = ((methods[name], samples, fold, seed) for name, samples, fold in plan)
    for (name, _, fold), answers in zip(plan, executor.map(held_out_scores, calls), strict=True):
        total, tested = totals[name], list(compress(stretches, fold.test))
        total.scores += [s.to_frames(by_step) for s, by_step in zip(tested, answers.scores, strict=True)]
        total.insights += answers.insights
        if sets := methods[name].feature_sets:
            total.seconds += answers.seconds + sum(s.cache.seconds(s, sets) for s in tested if s.cache)
        stage.count_one()
    return totals


def _scored(
    name: str,
    method: Method | None,
    stretch: LabelledStretch,
    scores: NDArray[np.floating],
    group: int,
    fold: int,
) -> ScoredStretch:
    """`method` is None for a score table."""
    return ScoredStretch(
        video=stretch.listing.id,
        track=stretch.track,
        start=stretch.start,
        edges=stretch.edges,
        truth=stretch.truth_for(hears=bool(method and method.hears)),
        scores=scores,
        group=group,
        fold=fold,
        speaker=stretch.speaker,
        seen=bool(method and method.was_trained_on(stretch.video.fingerprint)),
        assisted=any(registry.share_features(name, helper) for helper in stretch.listing.assisted_by),
    )


def _scorable_frames(video: VideoTracks) -> int:
    return sum(length(s for s in labels if s.label.truth != UNSCORED) for labels in video.labels.values())
