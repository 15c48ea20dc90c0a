"""What a run says of itself is true, and the Compare page repeats the run that it shows."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import update
from streamlit.testing.v1 import AppTest

from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.evaluate.experiments import changed_scores
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, undo_import
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from db.models import Dataset, Run, Video, VideoState
from tests.support.running import query
from vvad.errors import NotEnoughLabelsError
from vvad.formats.records import WriteOptions
from vvad.methods.registry import create


@pytest.fixture
def project(demo):
    """The datasets s1 and s2 have two labelled videos each, and "third" has none."""
    project = Project(demo)
    with project.store.write() as session:
        for name, videos in (("s1", "s1/clip%"), ("s2", "s2/clip%"), ("third", "%unlabelled%")):
            session.add(dataset := Dataset(name=name, root=Path("media/demo")))
            session.flush()
            session.execute(update(Video).where(Video.name.like(videos)).values(dataset_id=dataset.id))
    with closing(project.store):
        yield project


@pytest.fixture
def bring_scores(project, work, tmp_path):
    """Imports the method "rival", with one cell for all frames of each dataset's videos."""

    def bring(**cells):
        videos = query(
            project.root, "SELECT v.name, d.name FROM videos v JOIN datasets d ON d.id = dataset_id"
        )
        rows = [f"{name},1,{n},{cells[own]}" for name, own in videos if own in cells for n in range(100)]
        (tmp_path / "rival.csv").write_text("\n".join(["video,face,frame,score", *rows]))
        import_files(project, work, [tmp_path / "rival.csv"])

    return bring


class Asked:
    """Stands in for the server's jobs, and keeps what a page asks of them."""

    def __init__(self):
        self.arguments = []

    def submit(self, title, request):
        self.arguments.append(vars(request))

    def active(self, *kinds):
        return []

    troubled = active


def compare_page(project):
    def script(project, jobs):
        from dashboard.pages import compare
        from dashboard.pages.widgets import job_progress

        job_progress.note_active_jobs(jobs)
        compare.show(project, jobs)

    jobs = Asked()
    page = AppTest.from_function(script, args=(project, jobs), default_timeout=60).run()
    assert not page.exception
    return page, {button.label: button for button in page.button}, jobs.arguments


def test_videos_with_blank_scores_are_left_out_and_their_dataset_is_not_named(project, work, bring_scores):
    bring_scores(s1=0.9, s2=0.9)
    bring_scores(s1=0.8, s2="")
    comparison = Comparison(project, evaluate(project, work, ["rival"], protocol="untrained"), "frame")
    assert comparison.confusion("rival").sum(axis=0).tolist() == [0, 200]
    assert "2 videos, 1 speaker, 200 frames from s1. " in comparison.caption
    assert "imported scores: 2 labelled videos" in comparison.caption


def test_an_export_invents_no_scores_for_videos_that_the_table_lacks(project, work, bring_scores, tmp_path):
    bring_scores(s1=0.75, s2="")
    done = export(project, work, "ava", tmp_path / "out", options=WriteOptions(scores="rival"))
    assert pd.read_csv(tmp_path / "out/predictions.csv", header=None)[8].tolist() == [0.75] * 200
    assert done.notes == ["200 labelled frames left out: rival has no scores for their video."]


def test_a_replaced_video_is_left_out_and_counted(project, work):
    with project.store.write() as session:
        session.execute(update(Video).where(Video.name == "s1/clip-1.mp4").values(state=VideoState.REPLACED))
    (project.media / "demo/s1/clip-1.mp4").write_bytes(b"another file")
    (run,) = evaluate(project, work, ["luminance"], ["s1"], protocol="untrained")
    assert (run.protocol["frames"], run.protocol["frames_left_out"], work.problems) == (100, 100, [])


def test_imported_scores_are_needed_only_for_the_tested_side(project, work, bring_scores):
    bring_scores(s2=0.9)
    runs = evaluate(project, work, ["rival"], protocol="cross-dataset", test_datasets=["s2", "third"])
    assert (
        "trained on s1: 2 videos, 1 speaker, 200 frames from s2. "
        in Comparison(project, runs, "frame").caption
    )
    with pytest.raises(NotEnoughLabelsError, match="to test on, in s1, has scores from rival"):
        evaluate(project, work, ["rival"], protocol="cross-dataset", test_datasets=["s1"])
    with pytest.raises(NotEnoughLabelsError, match=r"2 labelled videos had to be left out.*one speaker"):
        evaluate(project, work, ["rival"])
    page, _, _ = compare_page(project)
    assert page.multiselect[0].value == ["rival"]


def test_imported_scores_are_offered_but_not_chosen_unasked(project, bring_scores):
    bring_scores(s2=0.9)
    methods = compare_page(project)[0].multiselect[0]
    assert ("rival" in methods.options, methods.value) == (True, ["lips", "luminance", "dt-svm"])


def test_clips_are_counted_without_a_word_of_the_collar(project, work):
    runs = evaluate(project, work, ["majority"], collar=0.2, protocol="cross-dataset", test_datasets=["s2"])
    frames, clips = (Comparison(project, runs, level) for level in ("frame", "clip"))
    assert "collar of 0.2 s" in frames.caption
    assert "trained on s1: 2 videos, 1 speaker, 8 clips from s2. " in clips.caption
    assert "collar" not in clips.caption
    table = frames.leaderboard().set_index("Method")
    assert "Segment F1" not in table
    assert table["Boundary F1"]["Control: commoner label"] == "0.000"


def test_a_run_is_stale_while_its_imported_scores_are_others(project, work, bring_scores):
    def changed():
        with project.store.read() as session:
            return [changed_scores(session, own) for own in (run, released)]

    bring_scores(s1=0.9)
    (run,) = evaluate(project, work, ["rival"], ["s1"], protocol="untrained")
    released = Run(made=run.made, protocol={k: v for k, v in run.protocol.items() if k != "score_imports"})
    bring_scores(s2=0.9)
    assert changed() == [[], []]
    bring_scores(s1=0.1)
    assert changed() == [["rival"], ["rival"]]
    page, buttons, _ = compare_page(project)
    assert (page.warning[0].value, "Run this again" in buttons) == (
        r"The scores of rival have changed since this run\.",
        True,
    )
    undo_import(project)
    assert changed() == [[], []]
    undo_import(project, 1)
    assert changed() == [["rival"], ["rival"]]


def test_a_run_on_a_fixed_split_is_stale_once_a_video_changes_sides(project, work):
    def move(videos, split):
        with project.store.write() as session:
            session.execute(update(Video).where(Video.name.like(videos)).values(split=split))

    move("s1/%", "train")
    move("s2/%", "test")
    evaluate(project, work, ["majority"], protocol="split")
    assert not compare_page(project)[0].warning
    move("s2/clip-1.mp4", "train")
    assert "Run this again" in compare_page(project)[1]


def test_the_form_and_run_this_again_both_repeat_the_run_that_is_shown(project, work):
    asked = {
        "methods": ["luminance"],
        "datasets": ["s1", "s2"],
        "protocol": "cross-dataset",
        "test_datasets": ["s2"],
        "preset": "thesis",
        "collar": 0.2,
        "seed": 7,
    }
    older = evaluate(
        project, work, {"luminance": replace(create("luminance"), window=5)}, protocol="untrained"
    )
    evaluate(project, work, **asked)
    assert "Run this again" not in compare_page(project)[1]
    ((video, track),) = query(
        project.root, "SELECT video_id, track_id FROM segments JOIN tracks t ON t.id = track_id LIMIT 1"
    )
    apply_edits(
        project,
        [{"type": "paint", "key": "k", "video": video, "track": track, "strokes": [(0, 5, "ignore")]}],
    )
    for label in ("Run comparison", "Run this again"):
        page, buttons, submitted = compare_page(project)
        buttons[label].click().run()
        assert submitted == [asked | {"layer": "reference"}]

    next(box for box in page.selectbox if box.label == "Stored run").set_value(older[0].comparison).run()
    assert next(box for box in page.selectbox if box.label == "Protocol").value == "untrained"
    assert "cannot be repeated" in page.warning[0].value
    assert "Run this again" not in [button.label for button in page.button]


def test_a_run_is_called_stale_only_while_the_labels_differ(project, work):
    def warnings():
        return [warning.value for warning in compare_page(project)[0].warning]

    evaluate(project, work, ["luminance"], ["s1"], protocol="untrained")
    ((video, track),) = query(
        project.root,
        "SELECT v.id, t.id FROM tracks t JOIN videos v ON v.id = t.video_id WHERE v.name = 's1/clip-1.mp4'",
    )
    paint = {"type": "paint", "track": track, "strokes": [(0, 9, "inaudible")]}
    apply_edits(project, [paint | {"key": "paint", "video": video}])
    assert warnings() == [r"Labels\, faces or speakers have changed since this run\."]
    apply_edits(project, [{"type": "undo", "key": "undo", "video": video}])
    assert warnings() == []
