from concurrent.futures import Future
from dataclasses import replace

import pytest
from sklearn.metrics import confusion_matrix

from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.project import Project
from dashboard.workflows.protocol_text import describe_protocol
from dashboard.workflows.work import Work
from tests.support.running import query, stored_segments
from vvad.errors import NotEnoughLabelsError, WorkbenchError
from vvad.features.bag_of_words import Codebooks
from vvad.methods.registry import create
from vvad.tracked import TrackedVideo


class InProcess:
    """Stands in for the worker pool, so that a test can watch what is fitted."""

    count = 1

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_two_settings_of_one_feature_set_are_not_mixed_up(demo, work):
    usual = create("dt-kelm")
    forehead = replace(usual, trajectories=replace(usual.trajectories, top=-0.1, bottom=0.25))
    ours, other, *_ = evaluate(Project(demo), work, {"mouth": usual, "forehead": forehead})
    assert ours.results["frame"]["roc_auc"] > 0.9 > other.results["frame"]["roc_auc"]


def test_no_codebook_sees_the_people_it_is_tested_on(demo, monkeypatch):
    seen, fit = [], Codebooks.fit

    def watched(batches, count, **options):
        batches = list(batches)
        seen.append({batch["points"].tobytes() for batch in batches})
        return fit(batches, count, **options)

    monkeypatch.setattr(Codebooks, "fit", watched)
    evaluate(Project(demo), Work(InProcess()), ["dt-svm"])
    everything = set.union(*seen)
    # Four people with two clips each: every fold leaves out two clips, and no clip is left out twice.
    assert (len(everything), [len(clips) for clips in seen]) == (8, [6] * 4)
    assert set.union(*(everything - clips for clips in seen)) == everything


def test_one_video_is_enough_for_methods_that_do_not_learn(demo_videos, tmp_path, work):
    project = Project(tmp_path)
    add(project, work, [demo_videos / "s1/clip-1.mp4"])
    with pytest.raises(NotEnoughLabelsError, match=r"one video.*do allow: untrained"):
        evaluate(project, work, ["lips"])
    with pytest.raises(WorkbenchError, match="dt-svm learns from labels"):
        evaluate(project, work, ["lips", "dt-svm"], protocol="untrained")
    (run,) = evaluate(project, work, ["lips"], protocol="untrained")
    scores = TrackedVideo.track(demo_videos / "s1/clip-1.mp4", None).score(create("lips"))[1].values
    truth = [
        any(a <= n < b and word == "speaking" for a, b, word in stored_segments(tmp_path, "clip-1.mp4"))
        for n in range(100)
    ]
    assert run.results["frame"]["confusion"] == confusion_matrix(truth, scores >= 0.5).tolist()
    assert describe_protocol(run.protocol).startswith("Nothing is trained")


def test_a_collar_that_swallows_every_frame_stores_nothing(demo, work):
    with pytest.raises(NotEnoughLabelsError, match="leaves no frame"):
        evaluate(Project(demo), work, ["luminance"], collar=9)
    assert query(demo, "SELECT * FROM runs") == []
