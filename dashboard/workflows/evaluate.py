"""Cross-validating methods on a project's labels, and storing the runs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from uuid import uuid4

import numpy as np

from dashboard.workflows.corpus import labelled_items, samples_of, snapshot, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Stage, Work
from db.catalogue import chosen_datasets, in_datasets
from db.lanes import lanes
from db.models import Run, RunScores, Track, TrackKind
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.folds import assign_folds
from vvad.evaluation.scoring import Judged, held_out_scores, results_of
from vvad.methods import registry
from vvad.timeline import UNSCORED


def evaluate(
    project: Project, work: Work, methods: Sequence[str], datasets: list[str] | None = None, seed: int = 0
) -> list[Run]:
    """The controls always join in. Everything that is fitted, codebooks included, is fitted inside each fold."""
    created = {name: registry.create(name) for name in dict.fromkeys([*methods, *registry.CONTROLS])}
    sets = list(dict.fromkeys(kind for method in created.values() for kind in method.feature_sets))
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets)
        items, labels_seen = labelled_items(project, session, datasets), snapshot(session, datasets)
        faces = lanes(session, in_datasets(datasets), Track.kind != TrackKind.OFF_SCREEN)
    if not items:
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    items = with_features(project, work, items, sets)
    if not items:
        raise NotEnoughLabelsError("None of the labelled videos can be read.")
    samples = samples_of(project, items, sets)
    counts = np.array([[np.sum(item.truth == kind) for kind in (0, 1)] for item in items])
    folds = assign_folds(np.array([sample.group for sample in samples]), counts, seed=seed)

    plan = [(name, fold) for name in created for fold in np.unique(folds).tolist()]
    stage = work.stage = Stage("Training and scoring", len(plan))
    scores: dict[str, dict[int, np.ndarray]] = {name: {} for name in created}
    calls = ((created[name], samples, folds == fold, seed) for name, fold in plan)
    for (name, fold), held_out in zip(plan, work.map(held_out_scores, calls), strict=True):
        for index, by_step in zip(np.flatnonzero(folds == fold).tolist(), held_out, strict=True):
            scores[name][index] = items[index].stretch.to_frames(by_step)
        stage.count_one()

    labelled = sum(s.stop - s.start for lane in faces for s in lane.segments if s.label.truth != UNSCORED)
    speakers = {item.lane.speaker for item in items}
    protocol: dict[str, Any] = {
        "datasets": datasets,
        "independent_of": "video" if None in speakers else "speaker",
        "folds": len(np.unique(folds)),
        "videos": len({item.video.id for item in items}),
        "speakers": len(speakers - {None}),
        "frames": int(counts.sum()),
        "frames_left_out": labelled - int(counts.sum()),
    }
    comparison, runs = uuid4().hex, []
    for name, method in created.items():
        judged = [
            Judged(item.video.id, item.lane.id, item.stretch.start, item.truth, scores[name][i])
            for i, item in enumerate(items)
        ]
        runs.append(
            Run(
                comparison=comparison,
                method=name,
                parameters=asdict(method),
                seed=seed,
                protocol=protocol,
                snapshot=labels_seen,
                results=results_of(judged),
            )
        )
    work.check()
    with project.store.write() as session:
        session.add_all(runs)
        session.flush()
        session.add_all(
            RunScores(
                run_id=run.id,
                track_id=item.lane.id,
                fold=int(folds[i]),
                start=item.stretch.start,
                scores=scores[run.method][i],
                truth=item.truth,
            )
            for run in runs
            for i, item in enumerate(items)
        )
    return runs


def describe_protocol(protocol: dict[str, Any]) -> str:
    people = f", {protocol['speakers']} speakers" if protocol["independent_of"] == "speaker" else ""
    left_out = protocol["frames_left_out"]
    return (
        f"{protocol['independent_of'].capitalize()}-independent, {protocol['folds']} folds: "
        f"{protocol['videos']} videos{people}, {protocol['frames']:,} frames from {', '.join(protocol['datasets'])}."
    ) + (
        f" {left_out:,} labelled frames have no face box or no readable video, and are not scored."
        if left_out
        else ""
    )
