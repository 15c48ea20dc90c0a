"""Cross-validating methods on a project's labels, and storing the runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any
from uuid import uuid4

import numpy as np

from dashboard.workflows.corpus import Item, labelled_items, with_features
from dashboard.workflows.dividing import unit_of, with_unlabelled
from dashboard.workflows.given import given_for
from dashboard.workflows.project import REFERENCE, Project, layer_title
from dashboard.workflows.snapshots import snapshot
from dashboard.workflows.suggestions import method_behind
from dashboard.workflows.work import Stage, Work
from db import given_scores
from db.catalogue import chosen_datasets, in_datasets
from db.lanes import scorable_frames
from db.models import Run, RunScores
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.boundaries import Judged, outside_collar
from vvad.evaluation.names import PROTOCOLS
from vvad.evaluation.protocols import Fold, divide, independence
from vvad.evaluation.scoring import LEVELS, held_out_scores, joined, results_of
from vvad.methods import registry
from vvad.methods.method import Method, Sample
from vvad.timeline import UNSCORED
from vvad.wording import many

_MOST_INSIGHTS = 5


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
    """The controls always join in. Everything that is fitted, codebooks included, is fitted inside each fold.

    `methods` are names from the registry or of imported score tables, or methods of your own by name.
    """
    work.stage = Stage("Reading labels")
    own = methods if isinstance(methods, Mapping) else {}
    with project.store.read() as session:
        imported = given_scores.methods(session)
        covered = {name: given_scores.videos_of(session, name) for name in methods if name in imported}
    created = {
        name: own.get(name) or registry.create(name, preset, others=imported)
        for name in (*methods, *registry.CONTROLS)
        if name not in covered
    }
    sets = list(dict.fromkeys(kind for method in created.values() for kind in method.feature_sets))
    with project.store.read() as session:
        datasets = chosen_datasets(session, [*chosen_datasets(session, datasets), *test_datasets])
        items, labels_seen = labelled_items(project, session, datasets), snapshot(project, session, datasets)
        labelled_in = scorable_frames(session, in_datasets(datasets))
    if not items:
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    # Every method is judged on the same videos, so those that a score table does not have are left out for all.
    unscored = {item.video.id for item in items for videos in covered.values() if item.video.id not in videos}
    if not (items := [item for item in items if item.video.id not in unscored]):
        raise NotEnoughLabelsError(f"No labelled video has scores from {' and '.join(covered)}.")
    divide(protocol, [unit_of(item, test_datasets) for item in items])  # Fail before the long part.
    items = with_features(project, work, items, sets)
    if not items:
        raise NotEnoughLabelsError("None of the labelled videos can be read.")
    units = [unit_of(item, test_datasets) for item in items]
    folds = divide(protocol, units, seed)
    # For each method its own, since two may have features of one name and different settings.
    trained_on = [name for name in datasets if name not in test_datasets]
    data = {
        name: with_unlabelled(project, work, method, items, folds, trained_on)
        for name, method in created.items()
    }
    judged, seconds, insights = _cross_validate(work, created, items, data, seed)
    tested = [items[index] for fold in folds for index in np.flatnonzero(fold.test)]
    missed = {}
    with project.store.read() as session:
        for name in covered:
            curves = list(given_for(session, name, tested))
            missed[name] = sum(
                int(np.isnan(c[i.truth != UNSCORED]).sum()) for c, i in zip(curves, tested, strict=True)
            )
            judged[name] = [
                replace(part, scores=np.nan_to_num(curve), assisted=False)
                for part, curve in zip(judged[registry.CONTROLS[0]], curves, strict=True)
            ]
    work.stage = Stage("Computing figures")
    results = work.run(partial(results_of, collar=collar, seed=seed), judged)

    frames = int(np.sum(next(iter(results.values()))["frame"]["confusion"]))
    if not frames:
        raise NotEnoughLabelsError(f"A collar of {collar:g} s leaves no frame to score.")

    for name, level in product(covered, LEVELS):
        results[name][level]["frames_per_second"] = None
    for name, method in created.items():
        results[name]["insight"] = insights[name][:_MOST_INSIGHTS]
        spent = seconds[name] + sum(
            project.features(i.video).seconds(i.stretch, method.feature_sets) for i in tested
        )
        for level in LEVELS:
            speed = sum(len(item.truth) for item in tested) / spent if method.feature_sets else None
            results[name][level]["frames_per_second"] = speed
    labelled = sum(frames for video, frames in labelled_in.items() if video not in unscored)
    description = {
        "name": protocol,
        "datasets": datasets,
        "layer": project.layer_name,
        "test_datasets": list(test_datasets),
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
    with project.store.write() as session:
        session.add_all(runs)
        session.flush()
        session.add_all(
            RunScores(
                run_id=run.id,
                track_id=part.track,
                fold=fold_of[part.track, part.start],
                start=part.start,
                scores=part.scores,
                truth=part.truth,
                counted=outside_collar(part.truth, part.edges, collar) != UNSCORED,
            )
            for run in runs
            for part in joined(judged[run.method])
        )
    return runs


def describe_protocol(protocol: dict[str, Any]) -> str:
    tested_on = protocol["test_datasets"] or protocol["datasets"]
    trained_on = [name for name in protocol["datasets"] if name not in protocol["test_datasets"]]
    way = {
        "folds": many(protocol["folds"], "fold"),
        "cross-dataset": f"trained on {', '.join(trained_on)}",
        "split": "fixed split",
    }
    how = way.get(
        protocol["name"], f"{PROTOCOLS[protocol['name']].lower()}, {many(protocol['folds'], 'fold')}"
    )
    how = how.removeprefix(f"{protocol['independence']}, ")
    people = f", {many(protocol['speakers'], 'speaker')}" if protocol["speakers"] else ""
    sentences = [
        f"{protocol['independence'].capitalize()}, {how}: {many(protocol['videos'], 'video')}{people}, "
        f"{many(protocol['frames'], 'frame')} from {', '.join(tested_on)}.",
        f"Labels: {layer_title(protocol.get('layer', REFERENCE))}.",
        protocol["preset"] != registry.DEFAULT_PRESET and f"With the {protocol['preset']} preset.",
        protocol["collar"] and f"A collar of {protocol['collar']:g} s around each boundary is not scored.",
        protocol["frames_left_out"]
        and f"{many(protocol['frames_left_out'], 'labelled frame')} with no face box or no readable video: not scored.",
        protocol.get("videos_without_scores")
        and f"Left out for lack of imported scores: {many(protocol['videos_without_scores'], 'labelled video')}.",
        *(
            f"{name} found no face in {many(count, 'frame')}, which count as called silent."
            for name, count in protocol.get("frames_without_scores", {}).items()
            if count
        ),
    ]
    return " ".join(filter(None, sentences))


def _cross_validate(
    work: Work,
    methods: dict[str, Method],
    items: list[Item],
    data: dict[str, tuple[list[Sample], list[Fold]]],
    seed: int,
) -> tuple[dict[str, list[Judged]], dict[str, float], dict[str, list[Any]]]:
    """Each method's held-out scores, the seconds that it spent scoring, and its insight from each fold."""
    samples, insights = (
        {name: own for name, (own, _) in data.items()},
        {name: list[Any]() for name in methods},
    )
    plan = [(name, fold) for name in methods for fold in data[name][1]]
    stage = work.stage = Stage("Training and scoring", len(plan))
    judged: dict[str, list[Judged]] = {name: [] for name in methods}
    seconds = dict.fromkeys(methods, 0.0)
    calls = ((methods[name], samples[name], fold, seed) for name, fold in plan)
    for (name, fold), (held_out, spent, insight) in zip(plan, work.map(held_out_scores, calls), strict=True):
        seconds[name] += spent
        insights[name] += [insight] if insight else []
        for index, by_step in zip(np.flatnonzero(fold.test).tolist(), held_out, strict=True):
            item, stretch = items[index], items[index].stretch
            judged[name].append(
                Judged(
                    video=item.video.id,
                    track=item.lane.id,
                    start=stretch.start,
                    edges=item.indexed.clock.edges[stretch.start : stretch.stop + 1],
                    truth=item.truth,
                    scores=stretch.to_frames(by_step),
                    group=samples[name][index].group,
                    speaker=item.lane.speaker,
                    seen=methods[name].was_trained_on(item.video.fingerprint),
                    assisted=any(
                        registry.share_features(name, method_behind(source))
                        for source in item.video.assisted_by
                    ),
                )
            )
        stage.count_one()
    return judged, seconds, insights
