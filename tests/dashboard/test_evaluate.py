import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from tests.support.clips import face_clip
from tests.support.in_process import InProcess
from tests.support.running import complaints, query, stored_segments, table, video_id, vvad
from vvad.errors import NotEnoughLabelsError, WorkbenchError
from vvad.evaluation.captions import describe_protocol
from vvad.features.bag_of_words import Codebooks
from vvad.methods.registry import create
from vvad.synthetic.dataset import demo_scripts
from vvad.tracked import TrackedVideo


def test_two_settings_of_one_feature_set_are_not_mixed_up(measured_demo, work):
    usual = create("dt-kelm")
    forehead = replace(usual, trajectories=replace(usual.trajectories, top=-0.1, bottom=0.25))
    ours, other, *_ = evaluate(Project(measured_demo), work, {"mouth": usual, "forehead": forehead})
    assert ours.results["frame"]["roc_auc"] > 0.9 > other.results["frame"]["roc_auc"]


def test_no_codebook_sees_the_people_it_is_tested_on(measured_demo, monkeypatch):
    seen, fit = [], Codebooks.fit

    def watched(batches, count, **options):
        batches = list(batches)
        seen.append({batch["points"].tobytes() for batch in batches})
        return fit(batches, count, **options)

    monkeypatch.setattr(Codebooks, "fit", watched)
    evaluate(Project(measured_demo), Work(InProcess()), ["dt-svm"])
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


def test_evaluate_stores_runs_whose_figures_follow_from_their_scores(measured_demo, tmp_path):
    result = vvad(
        "evaluate",
        "--project",
        measured_demo,
        "--method",
        "luminance",
        "--method",
        "dt-svm",
        "--json",
        tmp_path / "r.json",
    )
    assert "Speaker-independent, 4 folds" in result.stdout
    found = json.loads((tmp_path / "r.json").read_text())["methods"]
    assert list(found) == ["luminance", "dt-svm", "majority", "position"]
    speaking = sum(
        round(25 * (b - a)) for script in demo_scripts() if script.labelled for a, b in script.roles[0].turns
    )
    assert all(
        np.sum(figures["confusion"], axis=1).tolist() == [800 - speaking, speaking]
        for figures in found.values()
    )
    assert min(found["luminance"]["roc_auc"], found["dt-svm"]["roc_auc"]) > 0.9 > found["position"]["roc_auc"]
    folds = (
        "SELECT count(DISTINCT fold) FROM run_scores JOIN tracks ON tracks.id = track_id GROUP BY speaker_id"
    )
    assert query(measured_demo, folds) == [(1,)] * 4

    vvad(
        "--project",
        measured_demo,
        "evaluate",
        "--method",
        "luminance",
        "--level",
        "clip",
        "--json",
        tmp_path / "r.json",
    )
    clips = json.loads((tmp_path / "r.json").read_text())["methods"]["luminance"]["confusion"]
    assert np.sum(clips) == query(measured_demo, "SELECT count(*) FROM segments")[0][0]


def test_a_changed_label_or_classifier_extracts_nothing_again(demo):
    def features():
        return {path: path.stat().st_mtime_ns for path in (demo / "cache/features").rglob("*.npz")}

    vvad("evaluate", "--project", demo, "--method", "stip-svm")
    before, video = features(), video_id(demo, "s1/clip-1.mp4")
    track = query(demo, "SELECT id FROM tracks WHERE video_id = ?", video)[0][0]
    apply_edits(
        Project(demo),
        [{"type": "paint", "key": "k", "video": video, "track": track, "strokes": [(0, 5, "ignore")]}],
    )
    result = vvad(
        "evaluate",
        "--project",
        demo,
        "--method",
        "stip-elm",
        "--protocol",
        "leave-one-out",
        "--collar",
        "0,16",
    )
    assert "leave one speaker out, 4 folds" in result.stdout
    assert len(before) >= 8
    assert features() == before
    assert len(set(query(demo, "SELECT snapshot FROM runs"))) == 2


def test_training_on_one_dataset_and_testing_on_another(demo_videos, tmp_path):
    for name in ("s1", "s2"):
        shutil.copytree(demo_videos / name, tmp_path / name, ignore=shutil.ignore_patterns("unlabelled*"))
    vvad("add", "s1", "s2", cwd=tmp_path)
    result = vvad(
        "evaluate", "--method", "luminance", "--test-dataset", "s2", "--preset", "thesis", cwd=tmp_path
    )
    assert (
        "Speaker-independent, trained on s1: 2 videos, 1 speaker, 200 frames from s2. Labels: the reference layer. With the thesis preset."
        in result.stdout
    )
    assert (
        "do allow: folds"
        in complaints(vvad("evaluate", "--method", "luminance", "--protocol", "split", cwd=tmp_path))[0]
    )


def test_the_demo_stays_out_of_real_results(demo, tmp_path):
    face_clip(tmp_path / "real/speaking/a.mp4")
    vvad("add", "--project", demo, tmp_path / "real")
    vvad("export", "--project", demo, "--format", "csv", "--out", tmp_path)
    assert [row["video"] for row in table(tmp_path / "segments.csv")] == ["speaking/a.mp4"]
    assert (
        "one speaker or one video"
        in complaints(vvad("evaluate", "--project", demo, "--method", "luminance"))[0]
    )
