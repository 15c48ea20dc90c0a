"""What every registered method must do."""

import json
import pickle
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import labelled_videos
from vvad.errors import BadFileError
from vvad.evaluation.protocols import Fold
from vvad.evaluation.scoring import held_out_scores
from vvad.methods.method import Sample, checked_scores
from vvad.methods.model_file import load_model, save_model
from vvad.methods.registry import DETECTORS, METHODS, create
from vvad.samples import groups_of, labelled_stretches, samples_of, with_features


@pytest.fixture
def samples_for(measured_demo, work):
    project = Project(measured_demo)
    with project.store.read() as session:
        stretches = labelled_stretches(labelled_videos(project, session, ["demo"]))
    return lambda method: samples_of(
        with_features(stretches, method.feature_sets, work), method.feature_sets, groups_of(stretches)
    )


def quick(name):
    if name.startswith("expansion"):
        pytest.importorskip("torch", reason="needs the torch extra")
        return replace(create(name), batches=40, generations=min(create(name).generations, 2))
    return create(name)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_is_good_repeatable_storable_and_silent_on_a_frozen_face(samples_for, tmp_path, name):
    method = quick(name)
    assert method.needs_labels == METHODS[name].learns
    samples = samples_for(method)
    tested = np.array([sample.group == 0 for sample in samples])
    scores = np.concatenate(held_out_scores(method, samples, Fold(~tested, tested), 0).scores)
    method.fit(list(compress(samples, ~tested)))
    again = np.concatenate([method.score(sample.unlabelled()) for sample in compress(samples, tested)])
    truth = np.concatenate([sample.truth for sample in samples if sample.group == 0])
    assert scores == pytest.approx(again)
    # An ELM's random layer makes it the weakest and the most variable learner.
    assert (roc_auc_score(truth, scores) > (0.7 if name.endswith("-elm") else 0.9)) == (name in DETECTORS)

    save_model(name, method, tmp_path / "model")
    assert load_model(tmp_path / "model").score(samples[0]) == pytest.approx(method.score(samples[0]))

    for steps in (1, 3, 30) if name in DETECTORS else ():
        still = np.random.default_rng(0).integers(80, 160, (1, 400, 400), np.uint8).repeat(steps, axis=0)
        features = {
            kind.name: kind.measure(
                kind.noise(steps)._replace(pictures=still[:, : kind.size[1], : kind.size[0]].copy())
            )
            for kind in method.feature_sets
        }
        assert (
            checked_scores(method, Sample(features, np.zeros(steps), np.full(steps, -1, np.int8))).max() < 0.5
        )


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf", "sigmoid", "chi2"])
def test_each_kernel_learns_and_its_parameters_travel_with_the_model(samples_for, tmp_path, kernel):
    method = replace(create("dt-kelm"), kernel=kernel, words=20)
    first, *rest = samples_for(method)
    save_model("dt-kelm", method.fit(rest), tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded == method
    assert roc_auc_score(first.truth, loaded.score(first)) > 0.9


def test_labels_shuffled_in_time_give_chance(samples_for):
    method, random = create("dt-svm"), np.random.default_rng(0)
    samples = [
        replace(sample, truth=random.permutation(np.arange(len(sample), dtype=np.int8) % 2))
        for sample in samples_for(method)
    ]
    groups = np.array([sample.group for sample in samples])
    scores = [
        held_out_scores(method, samples, Fold(groups != group, groups == group), 0).scores
        for group in range(4)
    ]
    truth = np.concatenate([sample.truth for sample in sorted(samples, key=lambda sample: sample.group)])
    assert roc_auc_score(truth, np.concatenate([part for fold in scores for part in fold])) == pytest.approx(
        0.5, abs=0.06
    )


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_bad_model_files_are_refused_and_run_nothing(samples_for, tmp_path):
    save_model("dt-svm", create("dt-svm").fit(samples_for(create("dt-svm"))), tmp_path / "good.npz")
    good = dict(np.load(tmp_path / "good.npz"))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(Trap(str(tmp_path / "sprung"))))
    (tmp_path / "half.npz").write_bytes((tmp_path / "good.npz").read_bytes()[:5000])
    np.savez(tmp_path / "object.npz", **good | {"bias": np.array(Trap(str(tmp_path / "sprung")), object)})
    np.savez(tmp_path / "misfit.npz", **good | {"basis": good["basis"][:, :-5]})
    np.savez(
        tmp_path / "newer.npz",
        **good | {"header": json.dumps(json.loads(str(good["header"])) | {"version": 99})},
    )
    for name in ("pickle", "half", "object", "misfit", "newer"):
        with pytest.raises(BadFileError, match="a newer" if name == "newer" else "not a model"):
            load_model(tmp_path / f"{name}.npz")
    assert not (tmp_path / "sprung").exists()
