"""Accepting all suggestions that reach a confidence, taking them back, and the queue of what is left."""

import json
from uuid import uuid4

import numpy as np
import pytest

import dashboard
from dashboard.workflows.label.accepting import accept
from dashboard.workflows.label.review_queue import build_queue, stored_queue
from dashboard.workflows.label.suggestions import OFF_SCREEN, store_suggestions
from dashboard.workflows.label.unaccepting import standing_batch, undo_accepting
from db.queries.rows import get_video
from tests.support.editor import Editor
from tests.support.running import complaints, query, vvad
from vvad import WorkbenchError
from vvad.tracks import Curve

LABELS = "SELECT track_id, start, stop, label, origin FROM segments ORDER BY 1, 2"
NOTHING = "There are no accepted suggestions to take back."


def plant(editor, scores, source="lips"):
    """Each track's scores are given for six stretches of 50 frames, which is two seconds."""
    curves = {track: Curve(0, np.repeat(np.float32(values), 50)) for track, values in scores.items()}
    with editor.project.store.read() as session:
        store_suggestions(editor.project, get_video(session, editor.video), source, curves)


def accepted(editor, work, confidence=0.85, key=None, source="lips"):
    key = key or uuid4().hex
    return accept(editor.project, work, key=key, videos=[editor.video], source=source, confidence=confidence)


def assistance(editor):
    with editor.project.store.read() as session:
        return get_video(session, editor.video).assisted_by


def test_confident_segments_fill_the_gaps_as_one_change_that_is_made_once(demo_on_each, work):
    editor = Editor(demo_on_each)
    plant(editor, {editor.left: [0.9, 0.1, 0.8, 0.2, 0.75, 1], editor.right: [0, 0, np.nan, 0, 0, 0]})
    editor.paint(editor.left, (10, 20, "silent"))
    before = editor.labels()
    outcome = accepted(editor, work, key="any/thing é")
    # 490 frames are accepted, and 100 are left.
    assert (
        str(outcome) == "Accepted 6 suggestions in 1 video, 81% of the suggested time, and left 2 for review."
    )
    after = {
        1: [(0, 10, "speaking"), (10, 20, "silent"), (20, 50, "speaking"), (50, 100, "silent"), (200, 300, "speaking")],
        2: [(0, 100, "silent"), (150, 300, "silent")],
    }  # fmt: skip
    assert editor.labels() == after
    provenance = [(s.origin, s.method, s.author) for s in editor.lanes()[0].segments[:2]]
    assert provenance == [("accepted", "lips", "first"), ("drawn", None, "first")]
    assert assistance(editor) == ["lips"]

    assert str(accepted(editor, work)) == "Accepted nothing new, and left 2 suggestions for review."
    editor.do("undo")
    assert accepted(editor, work, key="any/thing é").segments == 0
    assert (editor.labels(), assistance(editor)) == (before, [])
    editor.do("redo")
    assert editor.labels() == after
    assert undo_accepting(editor.project, work, "another batch") == NOTHING
    assert undo_accepting(editor.project, work) == "Took back the suggestions that were accepted in 1 video."
    assert undo_accepting(editor.project, work) == NOTHING
    assert (editor.labels(), assistance(editor)) == (before, [])


def test_taking_back_keeps_later_work_and_earlier_batches(demo, work):
    editor = Editor(demo)
    plant(editor, {editor.left: [0.9, 0, 0.9, 0.1, 0.1, 0.1], editor.right: [0.1] * 6})
    accepted(editor, work, 0.95)
    accepted(editor, work)
    editor.paint(editor.right, (5, 9, "speaking"))
    editor.do("review", track=editor.left, start=110, stop=120, label=None, methods=[])
    editor.do("split-face", track=editor.left, frame=200)
    edited = editor.labels()
    for _ in range(2):
        assert "apart from any that have since been changed" in undo_accepting(editor.project, work)
        assert editor.labels() == {
            1: [(50, 100, "silent"), (110, 120, "speaking")],
            2: [(5, 9, "speaking")],
            3: [],
        }
        assert undo_accepting(editor.project, work) == NOTHING
        editor.do("undo")
        assert editor.labels() == edited
    for track in editor.lanes():
        editor.paint(track.id, (0, 300, None))
    undo_accepting(editor.project, work)
    assert standing_batch(editor.project) == ("", {})


def test_a_voice_off_screen_gets_its_lane_and_undo_takes_that_away(demo, work):
    editor = Editor(demo)
    plant(editor, {OFF_SCREEN: [np.nan, 1, np.nan, 0.6, np.nan, np.nan]}, "lips+sound")
    accepted(editor, work, source="lips+sound")
    assert (editor.lanes()[2].kind, editor.labels()[3]) == ("off-screen", [(50, 100, "speaking")])
    undo_accepting(editor.project, work)
    assert editor.labels() == {1: [], 2: []}


def test_the_command_and_a_script_score_accept_and_undo_a_dataset(measured_demo):
    def run(*arguments):
        return vvad("accept", *arguments, "--project", measured_demo)

    before = query(measured_demo, LABELS)
    for arguments, fault in (
        (["--confidence", "85"], "from 0 to 1"),
        (["--confidence", "nan"], "from 0 to 1"),
        (["--video", "clip-1.mp4"], "fits 4 videos"),
        (["--video", "none.mp4"], "is no video of this project"),
        (["--dataset", "none"], "There is no dataset"),
        (["--method", "majority"], "There is no method"),
        (["--undo", "--video", "conversation.mp4"], "Pass --undo alone"),
    ):
        result = run(*arguments)
        assert result.returncode == 1 and fault in complaints(result)[0]
    assert "in 3 videos" in run("--dataset", "demo", "--confidence", "0,6").stdout
    assert set(before) < set(query(measured_demo, LABELS))
    assert run("--undo").stdout == "Took back the suggestions that were accepted in 3 videos.\n"
    assert query(measured_demo, LABELS) == before

    with dashboard.Project(measured_demo) as project:
        outcome, rows = project.accept(0, videos="conversation.mp4"), project.segments(origins="accepted")
        assert (outcome.segments, outcome.segments_left, outcome.seconds) == (len(rows), 0, pytest.approx(24))
        assert set(rows["video"]) == {"conversation.mp4"}
        with pytest.raises(WorkbenchError, match="from 0 to 1"):
            project.accept("lips")
        project.undo_accept()
    assert query(measured_demo, LABELS) == before


def test_the_queue_names_who_speaks_over_whom_and_lets_go_of_what_is_decided(measured_demo, work):
    editor = Editor(measured_demo)
    editor.do("speaker", track=editor.left, name="Ann")

    def queued(*, again=True):
        if again:
            build_queue(editor.project, work, ["lips"], videos=[editor.video])
        return stored_queue(editor.project)["entries"]

    def overlaps(**how):
        return [
            (entry["who"], entry["start"], entry["stop"], [other["who"] for other in entry["others"]])
            for entry in queued(**how)
            if entry["reason"] == "overlap"
        ]

    accepted(editor, work, 0)
    start = (
        max(
            (s for s in editor.lanes()[0].segments if s.label == "speaking"), key=lambda s: s.stop - s.start
        ).start
        + 10
    )
    assert overlaps() == []
    editor.paint(editor.right, (start, start + 12, "speaking"))
    assert overlaps() == [("Person 1 (Ann)", start, start + 12, ["Person 2"])]
    editor.paint(editor.right, (start, start + 12, "inaudible"))
    assert overlaps(again=False) == []
    editor.paint(OFF_SCREEN, (start, start + 12, "speaking"))
    assert overlaps() == [("Person 1 (Ann)", start, start + 12, ["Off screen"])]
    editor.paint(editor.left, (start, start + 12, "speaking"))
    assert overlaps(again=False) == []
    editor.do("undo")

    for entry in queued(again=False):
        editor.do(
            "review", **{name: entry[name] for name in ("track", "start", "stop")}, label=None, methods=[]
        )
    assert queued(again=False) == queued() == []

    build_queue(editor.project, work, ["lips"], scored_only=True)
    assert json.loads((measured_demo / "cache/review.json").read_bytes())["entries"] == []
