"""Cross-validating methods on a project's labels, and storing the runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import compress, product
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import insert

from dashboard.workflows.corpus import Item, datasets_of, groups_of, labelled_items, with_features
from dashboard.workflows.dividing import unit_of, with_unlabelled
from dashboard.workflows.given import given_for
from dashboard.workflows.project import Project
from dashboard.workflows.snapshots import snapshot, split_snapshot
from dashboard.workflows.suggestions import method_behind
from dashboard.workflows.work import Stage, Work
from db import given_scores
from db.catalogue import chosen_datasets, in_datasets
from db.lanes import scorable_frames
from db.models import Run, RunScores
from vvad.errors import NotEnoughLabelsError, WorkbenchError
from vvad.evaluation.boundaries import Judged, outside_collar
from vvad.evaluation.protocols import Fold, divide, independence, may_be_tested
from vvad.evaluation.scoring import LEVELS, held_out_scores, joined, results_of
from vvad.methods import registry
from vvad.methods.frame_rates import has_low_rate
from vvad.methods.method import Method
from vvad.timeline import UNSCORED
from vvad.wording import many

_MOST_INSIGHTS = 5


@dataclass
class _Trial:
    """One method's scores for the frames of each tested item, in the folds' order."""

    scores: list[NDArray[np.float32]] = field(default_factory=list)
    seconds: float | None = None
    """Of one core, for features and scoring. None for a method that does not look at the picture here."""
    insights: list[Any] = field(default_factory=list)


def evaluate(
    project: Project,
    work: Work,
    methods: Sequence[str] | Mapping[str, Method],
    datasets: list[str] | None = None,
    *,
    protocol: str = "folds",
    test_datasets: Sequence[str] = (),
    preset: str = registry.DEFAULT_PRESET,
    collar: float = 0,
    seed: int = 0,
) -> list[Run]:
    """The controls join in wherever there is training. All that is fitted, codebooks too, is fitted inside each fold.

    `methods` are names from the registry or of imported score tables, or methods of your own by name.
    """
    work.stage = Stage("Reading labels")
    created, covered = _entrants(project, methods, preset, training=protocol != "untrained")
    with project.store.read() as session:
        datasets = chosen_datasets(session, [*chosen_datasets(session, datasets), *test_datasets])
        items, labels_seen = labelled_items(project, session, datasets), snapshot(project, session, datasets)
        labelled_in = scorable_frames(session, in_datasets(datasets))
        splits = split_snapshot(session, datasets) if protocol == "split" else None
        score_imports = {
            name: [record.id for record in given_scores.imports_in_use(session, name, in_datasets(datasets))]
            for name in covered
        }
    if not items:
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    unscored = _lacking_scores(
        [i for i in items if may_be_tested(protocol, unit_of(i, test_datasets))], covered
    )
    items = [item for item in items if item.video.id not in unscored]
    try:
        divide(protocol, [unit_of(item, test_datasets) for item in items])  # Fail before the long part.
    except NotEnoughLabelsError as error:
        if not unscored:
            raise
        left_out = f"{many(len(unscored), 'labelled video')} had to be left out, for lack of scores from"
        raise NotEnoughLabelsError(f"{left_out} {' or '.join(covered)}. Of the rest: {error}") from None

    sets = list(dict.fromkeys(kind for method in created.values() for kind in method.feature_sets))
    if not (items := with_features(project, work, items, sets)):
        raise NotEnoughLabelsError("None of the labelled videos can be read.")
    units = [unit_of(item, test_datasets) for item in items]
    folds = divide(protocol, units, seed)
    order = np.concatenate([np.flatnonzero(fold.test) for fold in folds])
    tested, groups = [items[index] for index in order], groups_of(items)[order].tolist()
    trained_on = [name for name in datasets if name not in test_datasets]
    trials, missed = _cross_validate(project, work, created, items, folds, trained_on, seed), {}
    with project.store.read() as session:
        for name in covered:
            curves = list(given_for(session, name, tested))
            trials[name] = _Trial([np.nan_to_num(curve) for curve in curves])
            missed[name] = sum(
                int(np.isnan(c[i.truth != UNSCORED]).sum()) for c, i in zip(curves, tested, strict=True)
            )

    work.stage = Stage("Computing figures")
    judged = {
        name: joined(list(map(partial(_judged, name, created.get(name)), tested, groups, trial.scores)))
        for name, trial in trials.items()
    }
    results = work.run(partial(results_of, collar=collar, seed=seed), judged)
    if not (frames := int(np.sum(next(iter(results.values()))["frame"]["confusion"]))):
        raise NotEnoughLabelsError(f"A collar of {collar:g} s leaves no frame to score.")
    for (name, trial), level in product(trials.items(), LEVELS):
        results[name]["insight"] = trial.insights[:_MOST_INSIGHTS]
        results[name][level]["frames_per_second"] = (
            trial.seconds and sum(map(len, trial.scores)) / trial.seconds
        )

    labelled = sum(frames for video, frames in labelled_in.items() if video not in unscored)
    description = {
        "name": protocol,
        "datasets": datasets,
        "layer": project.layer_name,
        "test_datasets": list(test_datasets),
        "tested_on": datasets_of(tested),
        "trained_on": datasets_of(compress(items, np.any([fold.train for fold in folds], axis=0))),
        "score_imports": score_imports,
        "splits": splits,
        "independence": independence(units, folds),
        "preset": preset,
        "collar": collar,
        "folds": len(folds),
        "videos": len({item.video.id for item in tested}),
        "speakers": len({item.lane.speaker for item in tested} - {None}),
        "frames": frames,
        "frames_left_out": labelled - sum(unit.silent + unit.speaking for unit in units),
        "videos_without_scores": len(unscored),
        "frames_without_scores": missed,
        "videos_at_low_rates": len({item.video.id for item in tested if has_low_rate(item.indexed.clock)}),
    }
    common = {"comparison": uuid4().hex, "seed": seed, "protocol": description, "snapshot": labels_seen}
    runs = [
        Run(method=name, parameters=asdict(created[name]) if name in created else {}, results=found, **common)
        for name, found in results.items()
    ]
    fold_of = {
        (items[i].lane.id, items[i].stretch.start): n
        for n, fold in enumerate(folds)
        for i in np.flatnonzero(fold.test)
    }
    work.check()
    _store(project, runs, judged, fold_of, collar)
    return runs


def _entrants(
    project: Project, methods: Sequence[str] | Mapping[str, Method], preset: str, *, training: bool
) -> tuple[dict[str, Method], dict[str, set[int]]]:
    """The methods to run, and the ids of the videos that each imported score table has."""
    own = methods if isinstance(methods, Mapping) else {}
    with project.store.read() as session:
        imported = given_scores.methods(session)
        covered = {name: given_scores.videos_of(session, name) for name in methods if name in imported}
    created = {
        name: own.get(name) or registry.create(name, preset, others=imported)
        for name in (*methods, *(registry.CONTROLS if training else ()))
        if name not in covered
    }
    if not training and (learners := [name for name, method in created.items() if method.needs_labels]):
        raise WorkbenchError(
            f"{learners[0]} learns from labels. Leave it out, or choose a protocol that trains."
        )
    return created, covered


def _lacking_scores(testable: list[Item], covered: dict[str, set[int]]) -> set[int]:
    """The videos that a score table lacks. Every method is tested on the same videos, so these are left out for all."""
    videos = {item.video.id for item in testable}
    lacking = {name: videos - scored for name, scored in covered.items() if videos - scored}
    unscored = set[int]().union(*lacking.values())
    if videos and unscored == videos:
        names = [name for name in lacking if lacking[name] == videos] or list(lacking)
        raise NotEnoughLabelsError(
            f"No labelled video to test on, in {', '.join(datasets_of(testable))}, has scores from "
            f"{' and '.join(names)}. Import scores for them, or leave {'it' if len(names) == 1 else 'those'} out."
        )
    return unscored


def _cross_validate(
    project: Project,
    work: Work,
    methods: dict[str, Method],
    items: list[Item],
    folds: list[Fold],
    trained_on: list[str],
    seed: int,
) -> dict[str, _Trial]:
    # For each method its own samples, since two may have features of one name and different settings.
    data = {name: with_unlabelled(project, work, m, items, folds, trained_on) for name, m in methods.items()}
    plan = [(name, samples, fold) for name, (samples, widened) in data.items() for fold in widened]
    stage = work.stage = Stage("Training and scoring", len(plan))
    trials = {name: _Trial() for name in methods}
    calls = ((methods[name], samples, fold, seed) for name, samples, fold in plan)
    for (name, _, fold), (held_out, spent, insight) in zip(
        plan, work.map(held_out_scores, calls), strict=True
    ):
        trial, tested = trials[name], [items[index] for index in np.flatnonzero(fold.test)]
        trial.scores += [item.stretch.to_frames(own) for item, own in zip(tested, held_out, strict=True)]
        trial.insights += [insight] if insight else []
        if sets := methods[name].feature_sets:
            extracting = sum(project.features(item.video).seconds(item.stretch, sets) for item in tested)
            trial.seconds = (trial.seconds or 0) + spent + extracting
        stage.count_one()
    return trials


def _judged(name: str, method: Method | None, item: Item, group: int, scores: NDArray[np.float32]) -> Judged:
    """`method` is None for an imported score table."""
    return Judged(
        video=item.video.id,
        track=item.lane.id,
        start=item.stretch.start,
        edges=item.indexed.clock.edges[item.stretch.start : item.stretch.stop + 1],
        truth=item.truth,
        scores=scores,
        group=group,
        speaker=item.lane.speaker,
        seen=bool(method and method.was_trained_on(item.video.fingerprint)),
        assisted=any(
            registry.share_features(name, method_behind(source)) for source in item.video.assisted_by
        ),
    )


def _store(
    project: Project,
    runs: list[Run],
    judged: dict[str, list[Judged]],
    fold_of: dict[tuple[int, int], int],
    collar: float,
) -> None:
    counted = [outside_collar(part.truth, part.edges, collar) != UNSCORED for part in judged[runs[0].method]]
    with project.store.write() as session:
        session.add_all(runs)
        session.flush()
        for run in runs:
            rows = [
                {
                    "run_id": run.id,
                    "track_id": part.track,
                    "fold": fold_of[part.track, part.start],
                    "start": part.start,
                    "scores": part.scores,
                    "truth": part.truth,
                    "counted": mask,
                }
                for part, mask in zip(judged[run.method], counted, strict=True)
            ]
            session.execute(insert(RunScores), rows)
