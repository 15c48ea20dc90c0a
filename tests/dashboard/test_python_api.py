"""`dashboard.Project`, as a script uses it. `tests/browser/test_main_job.py` runs it in a real kernel and a real script."""

import numpy as np
import pandas as pd
import pytest

import vvad
from dashboard import Project
from tests.support import running
from vvad.errors import BadArgumentError


@pytest.fixture
def project(demo):
    with Project(str(demo), workers=1) as opened:
        yield opened


def test_a_method_that_no_worker_could_import_is_trained_compared_and_stored(project):
    class Darkness(vvad.FeatureSet):
        name, size, top, bottom = "darkness", (32, 24), 0.69, 0.89

        def extract(self, clip):
            return {"spread": clip.std(axis=(1, 2))}

    class Threshold(vvad.Method):
        needs_labels, feature_sets = True, (Darkness(),)

        def fit(self, samples, *, seed=0):
            self.middle = np.median(np.concatenate([s.features["darkness"]["spread"] for s in samples]))
            return self

        def score(self, sample):
            spread = sample.features["darkness"]["spread"]
            return spread / (spread + self.middle)

    comparison = project.evaluate([Threshold()], datasets="demo")
    assert comparison.table.loc["Threshold", "roc_auc"] > 0.6
    assert ("Threshold",) in running.query(project.root, "SELECT method FROM runs")
    assert "<table" in comparison._repr_html_()
    trained = project.train(Threshold())
    assert type(trained) is Threshold
    assert trained.middle > 0
    with pytest.raises(BadArgumentError, match="cannot be saved"):
        project.train(Threshold(), out=project.root / "model")


def test_a_feature_set_that_fails_says_why(project):
    class Broken(vvad.FeatureSet):
        name = "broken"

        def extract(self, clip):
            return {"x": 1 / 0}

    class Using(vvad.Method):
        feature_sets = (Broken(),)

        def score(self, sample):
            return sample.position

    with pytest.raises(vvad.WorkbenchError, match="ZeroDivisionError"):
        project.evaluate([Using()])


def test_labels_go_in_and_come_out_as_tables(project, tmp_path):
    (tmp_path / "turns.csv").write_text("start,end,label\n1,2,talk\n")
    imported = project.import_labels(
        str(tmp_path / "turns.csv"), video="conversation.mp4", face=2, words={"talk": "speaking"}
    )
    assert imported.table[["video", "frames_newly_labelled"]].to_numpy().tolist() == [
        ["conversation.mp4", 25]
    ]
    segments = project.segments(labels="speaking")
    assert segments.query("video == 'conversation.mp4'")[["face", "start", "end"]].to_numpy().tolist() == [
        [2, 1, 2]
    ]
    (file,) = project.export("csv", str(tmp_path / "out"), labels="speaking").files
    columns = ["video", "face", "start", "end", "label"]
    pd.testing.assert_frame_equal(pd.read_csv(file)[columns], segments[columns])
    assert project.videos().set_index("video").loc["conversation.mp4", "labelled"] == pytest.approx(
        25 / 600, abs=1e-3
    )


def test_bad_arguments_name_the_choices_and_change_nothing(project, tmp_path):
    for call, message in (
        (lambda: project.evaluate(["lips"], protocol="fold"), "The protocols are folds"),
        (lambda: project.evaluate(["lips"], datasets=["dmeo"]), "This project has: demo"),
        (lambda: project.export("elan", tmp_path / "out"), "The formats are .*eaf"),
        (lambda: project.export("csv", tmp_path / "out", speaker="s1"), "options are .*speakers"),
        (lambda: project.export("csv", tmp_path / "out", region="lips"), "no csv option “region”"),
        (lambda: project.train("lips-kelm", seed=-1), "seed must be a whole number"),
        (lambda: project.export("clips", tmp_path / "out", region="nose"), "'face', 'mouth' or 'lips'"),
        (lambda: project.import_labels("x.csv", existing="overwrite"), "'replace' or 'keep'"),
        (lambda: project.add(tmp_path / "nothing"), "no such file or folder"),
    ):
        with pytest.raises(vvad.WorkbenchError, match=message):
            call()
    assert running.query(project.root, "SELECT count(*) FROM runs") == [(0,)]
    assert not (tmp_path / "out").exists()
