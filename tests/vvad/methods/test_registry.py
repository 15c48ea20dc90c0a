"""What every registered method must do."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.workflows.corpus import labelled_items, samples_of, with_features
from dashboard.workflows.project import Project
from vvad.evaluation.scoring import held_out_scores
from vvad.methods.method import Sample
from vvad.methods.registry import DETECTORS, METHODS, create


@pytest.fixture
def samples_for(demo_template, work):
    project = Project(demo_template)
    with project.store.read() as session:
        items = labelled_items(project, session, ["demo"])
    return lambda method: samples_of(
        project, with_features(project, work, items, method.feature_sets), method.feature_sets
    )


@pytest.mark.parametrize("name", METHODS)
def test_scores_are_in_range_repeatable_and_good_for_an_unseen_person(samples_for, name):
    samples = samples_for(create(name))
    tested = np.array([sample.group == 0 for sample in samples])
    scores, again = (np.concatenate(held_out_scores(create(name), samples, tested, 0)) for _ in range(2))
    truth = np.concatenate([sample.truth for sample in samples if sample.group == 0])
    assert scores == pytest.approx(again)
    assert 0 <= scores.min() <= scores.max() <= 1
    assert (roc_auc_score(truth, scores) > 0.9) == (name in DETECTORS)


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("steps", [1, 3, 30])
def test_a_frozen_face_is_silent_however_short_the_clip(samples_for, name, steps):
    method = create(name)
    method.fit(samples_for(method))
    features = {
        kind.name: kind.extract(
            np.tile(np.random.default_rng(0).integers(80, 160, kind.size[::-1], np.uint8), (steps, 1, 1))
        )
        for kind in method.feature_sets
    }
    scores = method.score(Sample(features, np.zeros(steps), np.full(steps, -1, np.int8)))
    assert scores.shape == (steps,)
    assert scores.max() < 0.5
