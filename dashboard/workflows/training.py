"""Fitting a method on a project's labels."""

from functools import partial

from dashboard.workflows.corpus import labelled_items, samples_of, unlabelled_items, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Stage, Work
from db.catalogue import chosen_datasets
from vvad.methods.method import Method, require_both_classes


def train(
    project: Project, work: Work, method: Method, datasets: list[str] | None = None, *, seed: int = 0
) -> Method:
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets)
        items = labelled_items(project, session, datasets)
        items += unlabelled_items(project, session, datasets) if items and method.uses_unlabelled else []
    samples = samples_of(
        project, with_features(project, work, items, method.feature_sets), method.feature_sets
    )
    require_both_classes(samples)
    work.stage = Stage("Training")
    return work.run(partial(method.fit, seed=seed), samples)
