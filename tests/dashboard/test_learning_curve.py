import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.learning_curve import curve_for, curve_table, learning_curve
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import labelled_videos, unlabelled_pool
from db.models import Run
from tests.support.running import query, vvad
from vvad.evaluation.fold_samples import samples_and_folds
from vvad.evaluation.learning_curves import band, outlook, segments_by_class, with_few_labels
from vvad.evaluation.protocols import divide
from vvad.methods.method import Sample
from vvad.methods.registry import create
from vvad.samples import labelled_stretches


@given(
    st.lists(st.lists(st.integers(-1, 1), min_size=1), min_size=1, max_size=4),
    st.integers(1, 5),
    st.integers(0, 9),
)
def test_a_draw_keeps_whole_segments_and_a_larger_one_only_adds(truths, size, seed):
    samples = [Sample({}, np.zeros(len(own)), np.array(own, np.int8)) for own in truths]
    small, large = (segments_by_class(with_few_labels(samples, n, seed)) for n in (size, size + 1))
    for kept, more, every in zip(small, large, segments_by_class(samples), strict=True):
        assert len(kept) == min(size, len(every))
        assert set(kept) <= set(more) <= set(every)


def test_bands_and_the_outlook():
    assert band([0.4, 0.5, 0.6, None], 4) == pytest.approx([0.5, 0.5 - 0.2484, 0.5 + 0.2484], abs=1e-4)
    assert outlook([1, 5, 10, 20], [[0.7], [0.9], [0.9], [0.9]]).startswith("Level from 5")
    assert "gained 0.100" in outlook([1, 5, 10, 20], [[0.6], [0.7], [0.8], [0.9]])


def test_the_band_holds_the_mean_over_all_people_however_many_draws_there_are():
    random = np.random.default_rng(0)
    people = random.normal(0.7, 0.05, (400, 5))
    for repeats in (2, 20):
        draws = np.tile(people, repeats) + random.normal(0, 0.01, (400, 5 * repeats))
        held = [low <= 0.7 <= high for _, low, high in (band(list(own), 5) for own in draws)]
        assert np.mean(held) == pytest.approx(0.95, abs=0.03)
    assert band([0.6, None, 0.8, None], 2) == [pytest.approx(0.7), None, None]


def test_a_curve_shows_only_under_the_run_that_it_was_drawn_for(measured_demo, work):
    project = Project(measured_demo)
    first, second = (evaluate(project, work, ["luminance"], protocol="untrained")[0] for _ in range(2))
    few, many = (
        learning_curve(project, work, ["luminance"], sizes=[1], draws=draws, comparison=first.comparison)
        for draws in (4, 12)
    )
    assert few["methods"]["luminance"]["roc_auc"] == [
        pytest.approx(many["methods"]["luminance"]["roc_auc"][0])
    ]
    shown = [curve_for(project, *place) for place in ((first, "frame"), (first, "clip"), (second, "frame"))]
    assert shown == [many, None, None]

    loose = learning_curve(project, work, ["luminance"], sizes=[1], draws=1)
    assert [curve_for(project, run, "frame") for run in (first, second)] == [many, loose]
    assert "(" not in curve_table(loose)["luminance"][0], "one fold gives no interval"
    for key, other in (("datasets", ["other"]), ("layer", "other"), ("preset", "thesis")):
        assert (
            curve_for(project, Run(comparison="third", protocol=second.protocol | {key: other}), "frame")
            is None
        )


def test_no_fold_trains_on_a_tested_speakers_unlabelled_video(measured_demo, work):
    project = Project(measured_demo)
    with project.store.read() as session:
        items = labelled_stretches(labelled_videos(project, session, ["demo"]))
        pool = unlabelled_pool(project, session, ["demo"])
    samples, folds = samples_and_folds(create("lapco"), items, divide("folds", items), pool, work)
    speakers = dict(
        query(
            measured_demo,
            "SELECT v.fingerprint, s.name FROM videos v JOIN tracks t ON t.video_id = v.id LEFT JOIN speakers s ON s.id = t.speaker_id",
        )
    )
    who = np.array([speakers[sample.fingerprint] for sample in samples])
    assert len(samples) == len(items) + 2, "the two named unlabelled videos, and not the unnamed conversation"
    assert not any(set(who[fold.train]) & set(who[fold.test]) for fold in folds)
    assert sum(fold.train[len(items) :].sum() for fold in folds) == 2 * (len(folds) - 1)


def test_the_command_draws_curves(measured_demo, tmp_path):
    methods = ("--method", "lips", "--method", "multiscale-hmm", "--method", "majority")
    result = vvad(
        "curve",
        *methods,
        "--sizes",
        "1,3,999",
        "--draws",
        4,
        "--json",
        tmp_path / "c.json",
        "--project",
        measured_demo,
    )
    assert "Speaker-independent" in result.stdout, result.stderr
    curve = json.loads((tmp_path / "c.json").read_bytes())
    means = {name: [mean for mean, _, _ in own["roc_auc"]] for name, own in curve["methods"].items()}
    assert curve["sizes"][:2] == [1, 3]
    assert 3 < curve["sizes"][2] < 20
    assert means["majority"] == [0.5] * 3
    assert len(set(means["lips"])) == 1
    assert 0.9 < means["multiscale-hmm"][2] != means["multiscale-hmm"][0]
