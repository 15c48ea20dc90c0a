"""A project's stretches as protocols divide them, and the unlabelled ones that each fold may also train on."""

from collections.abc import Sequence

import numpy as np

from dashboard.workflows.corpus import Item, samples_of, unlabelled_items, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from vvad.evaluation.protocols import Fold, Unit, independence
from vvad.methods.method import Method, Sample


def unit_of(item: Item, test_datasets: Sequence[str] = ()) -> Unit:
    silent, speaking = (int(np.sum(item.truth == kind)) for kind in (0, 1))
    video = item.video
    return Unit(
        video.fingerprint,
        item.lane.speaker,
        video.split,
        video.dataset.name in test_datasets,
        silent,
        speaking,
    )


def with_unlabelled(
    project: Project, work: Work, method: Method, items: list[Item], folds: list[Fold], datasets: list[str]
) -> tuple[list[Sample], list[Fold]]:
    """The items' samples and the folds, followed by unlabelled stretches if the method learns from those.

    A fold gets none from a video or a speaker that it tests on. If the result is to be speaker-independent, it gets
    none from an unnamed face either, since that could be anyone.
    """
    extra = []
    if method.uses_unlabelled:
        named_only = independence([unit_of(item) for item in items], folds) == "speaker-independent"
        with project.store.read() as session:
            extra = unlabelled_items(project, session, datasets, named_only=named_only)
        extra = with_features(project, work, extra, method.feature_sets)
    widened = []
    for fold in folds:
        tested = [items[index] for index in np.flatnonzero(fold.test)]
        barred = {item.video.fingerprint for item in tested} | {item.lane.speaker for item in tested} - {None}
        allowed = np.array([not {i.video.fingerprint, i.lane.speaker} & barred for i in extra], bool)
        widened.append(Fold(np.append(fold.train, allowed), np.append(fold.test, np.zeros(len(extra), bool))))
    return samples_of(project, items, method.feature_sets) + samples_of(
        project, extra, method.feature_sets
    ), widened
