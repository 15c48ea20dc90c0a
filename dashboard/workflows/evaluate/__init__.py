"""Cross-validating methods on a project's labels, and storing the runs."""

from collections.abc import Sequence
from functools import partial
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.evaluate.snapshots import snapshot, split_snapshot
from dashboard.workflows.project import Project
from dashboard.workflows.project.imported_scores import scores_for_stretches
from dashboard.workflows.project.tracked_videos import labelled_videos, unlabelled_pool
from dashboard.workflows.work import Work
from db.models import Run
from db.queries import imported_scores
from db.queries import runs as stored
from db.queries.catalogue import chosen_datasets
from db.queries.filters import in_datasets
from db.queries.lanes import scorable_frames
from vvad.evaluation.boundaries import outside_collar
from vvad.evaluation.cross_validation import Design, Outcome, ScoreTable, run_folds
from vvad.methods import registry
from vvad.methods.method import parameters_of
from vvad.samples import LabelledStretch
from vvad.timeline import UNSCORED


def evaluate(
    project: Project,
    work: Work,
    methods: registry.MethodChoice,
    datasets: list[str] | None = None,
    *,
    protocol: str = "folds",
    test_datasets: Sequence[str] = (),
    preset: str = registry.DEFAULT_PRESET,
    collar: float = 0,
    seed: int = 0,
) -> list[Run]:
    """Cross-validate methods on a project's labels, and store a run for each.

    Parameters
    ----------
    project : Project
        The project, whose current layer gives the labels.
    work : Work
        It runs the tasks, and shows their progress.
    methods : list of str or Method, or dict
        Methods' names, names of imported score tables, and methods of your own. A dictionary gives each the name that
        it is listed under.
    datasets : list of str, optional
        By default all, less the demo once real video has labels.
    protocol, test_datasets, preset, collar, seed
        As for `vvad.evaluation.cross_validate`.

    Returns
    -------
    list of Run
        The stored runs, with those of the controls. Each has its figures in `results`.
    """
    design, wanted = Design(protocol, test_datasets, preset, collar, seed), registry.methods_by_name(methods)
    work.begin("Reading labels")
    with project.store.read() as session:
        imported = imported_scores.methods(session)
        tables = {
            name: ScoreTable(
                imported_scores.videos_of(session, name), partial(_imported_scores, project, name)
            )
            for name, method in wanted.items()
            if method == name and name in imported
        }
        entrants = design.entrants(
            {
                name: registry.resolve(m, preset, others=imported)
                for name, m in wanted.items()
                if name not in tables
            }
        )
        datasets = chosen_datasets(session, datasets, layer=project.layer)
        datasets = chosen_datasets(session, [*datasets, *test_datasets], layer=project.layer)
        videos, labels_seen = (
            labelled_videos(project, session, datasets),
            snapshot(project, session, datasets),
        )
        pool = unlabelled_pool(project, session, [name for name in datasets if name not in test_datasets])
        labelled_in = scorable_frames(session, in_datasets(datasets), layer=project.layer)
        splits = split_snapshot(session, datasets, layer=project.layer) if protocol == "split" else None
        score_imports = {
            name: [
                record.id for record in imported_scores.imports_in_use(session, name, in_datasets(datasets))
            ]
            for name in tables
        }
    outcome = run_folds(entrants, tables, videos, pool, design, work)

    record, replaced = outcome.protocol, labelled_in.keys() - {video.listing.id for video in videos}
    record.update(
        {"datasets": datasets, "layer": project.layer_name, "score_imports": score_imports, "splits": splits}
    )
    record["frames_left_out"] += sum(labelled_in[video] for video in replaced)
    comparison = uuid4().hex
    runs = [
        Run(
            comparison=comparison,
            method=name,
            parameters=parameters_of(entrants[name]) if name in entrants else {},
            seed=seed,
            protocol=record,
            snapshot=labels_seen,
            results=results,
        )
        for name, results in outcome.results.items()
    ]
    work.check()
    _store(project, runs, outcome)
    return runs


def _imported_scores(
    project: Project, name: str, stretches: Sequence[LabelledStretch]
) -> list[NDArray[np.float32]]:
    with project.store.read() as session:
        return list(scores_for_stretches(session, name, stretches))


def _store(project: Project, runs: list[Run], outcome: Outcome) -> None:
    collar = outcome.protocol["collar"]
    counted = [outside_collar(s.truth, s.edges, collar) != UNSCORED for s in outcome.scored[runs[0].method]]
    with project.store.write() as session:
        for run in runs:
            scores = (
                stored.HeldOutScores(s.track, s.fold, s.start, s.scores, s.truth, mask)
                for s, mask in zip(outcome.scored[run.method], counted, strict=True)
            )
            stored.add_run(session, run, scores)
