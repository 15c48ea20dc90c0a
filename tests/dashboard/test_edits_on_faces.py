"""Labels land only where their face is, whatever was split or merged meanwhile, and keep their provenance."""

import json

import pandas as pd
import pytest

from dashboard.server.api.video_state import video_state
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.label.lasso_edits import labelling_edits, undoing_edits
from dashboard.workflows.label.review_queue import stored_queue
from db.models import SegmentRow, Video
from db.queries.lanes import labelled_out_of_view
from tests.support.editor import Editor
from tests.support.running import query, video_id
from vvad.timeline import Label


@pytest.fixture
def editor(demo):
    return Editor(demo)


def assisted(editor, video=None):
    with editor.project.store.read() as session:
        return session.get_one(Video, video or editor.video).assisted_by


def facts(editor):
    with editor.project.store.read() as session:
        return video_state(
            session, session.get_one(Video, editor.video), None, "first", layer=editor.project.layer
        )["video"]


def test_strokes_stop_where_the_face_leaves_the_picture(editor):
    editor.do("split-face", track=editor.left, frame=100)
    editor.paint(editor.left, (90, 120, "speaking"))
    editor.paint(editor.left, (0, 300, "silent"), accepted_from="lips")
    assert editor.labels() == {1: [(0, 90, "silent"), (90, 100, "speaking")], 2: [], 3: []}
    assert "not in view" in editor.send("paint", track=editor.left, strokes=[(100, 120, "silent")])["message"]


def test_strokes_from_a_page_that_missed_a_split_follow_their_frames(editor):
    seen = facts(editor)["boxesRevision"]
    editor.do("split-face", track=editor.left, frame=100)
    editor.paint(editor.left, (90, 120, "speaking"), boxes_revision=seen)
    assert editor.labels() == {1: [(90, 100, "speaking")], 2: [], 3: [(100, 120, "speaking")]}


def test_labels_that_were_stored_out_of_view_are_found_and_kept_until_erased(demo_on_each):
    editor = Editor(demo_on_each)

    def listed():
        with editor.project.store.read() as session:
            return session.query(Video.id).where(labelled_out_of_view()).all()

    editor.do("split-face", track=editor.left, frame=100)
    assert listed() == []
    with editor.project.store.write() as session:
        row = {"start": 90, "stop": 120, "label": "speaking", "author": "", "origin": "drawn"}
        session.add(SegmentRow(track_id=editor.left, layer_id=1, **row))
    editor.paint(editor.left, (0, 300, "silent"), keep=True)
    assert (listed(), editor.labels()[1]) == ([(editor.video,)], [(0, 90, "silent"), (90, 120, "speaking")])
    editor.paint(editor.left, (100, 120, None))
    assert listed() == []


def test_the_half_of_an_undone_split_is_gone_and_its_edits_go_to_the_whole(editor):
    editor.do("split-face", track=editor.left, frame=100)
    half = editor.lanes()[2].id
    editor.do("undo")
    assert (facts(editor)["removed"], facts(editor)["heirs"]) == ([], {half: editor.left})
    assert not editor.send("restore", track=half)["saved"]
    editor.paint(half, (110, 120, "speaking"))
    assert editor.labels() == {1: [(110, 120, "speaking")], 2: []}


def test_undoing_a_split_never_hides_another_authors_labels(editor, demo):
    editor.do("split-face", track=editor.left, frame=100)
    half = editor.lanes()[2].id
    other = Editor(demo, "second")
    other.paint(half, (110, 120, "speaking"))
    assert "someone else" in editor.send("undo")["message"]
    other.do("undo")
    editor.do("undo")
    assert editor.labels() == {1: [], 2: []}


def test_a_merge_never_drops_a_name(editor):
    editor.do("split-face", track=editor.left, frame=100)
    half = editor.lanes()[2].id
    editor.do("speaker", track=editor.left, name="host")
    editor.do("speaker", track=half, name="guest")
    assert "“guest” and “host”" in editor.send("merge", track=half, into=editor.left)["message"]
    assert [lane.speaker for lane in editor.lanes()] == ["host", None, "guest"]


def test_a_names_capitals_are_corrected_by_typing_over_it(editor):
    for track in (editor.left, editor.right):
        editor.do("speaker", track=track, name="the HOST")
    editor.do("speaker", track=editor.left, name="The Host")
    assert [lane.speaker for lane in editor.lanes()] == ["The Host"] * 2
    editor.do("undo")
    assert [lane.speaker for lane in editor.lanes()] == ["the HOST"] * 2


def test_assistance_lasts_as_long_as_a_change_that_had_it(demo_on_each):
    editor, other = Editor(demo_on_each), Editor(demo_on_each, "second")
    editor.paint(editor.left, (0, 9, None), in_view="luminance")
    assert assisted(editor) == []
    editor.paint(editor.left, (0, 9, "speaking"), in_view="lips")
    other.paint(editor.right, (0, 9, "speaking"), in_view="lips")
    for who, way, methods in ((editor, "undo", ["lips"]), (other, "undo", []), (other, "redo", ["lips"])):
        who.do(way)
        assert assisted(editor) == methods
    editor.paint(editor.left, (0, 9, "silent"))
    other.do("undo")
    assert assisted(editor) == []


def test_a_lasso_labels_once_marks_only_what_it_changed_and_is_undone_from_the_log(editor, demo):
    full = video_id(demo, "s1/clip-1.mp4")
    ((track,),) = query(demo, "SELECT id FROM tracks WHERE video_id = ?", full)
    stretches = pd.DataFrame(
        [(editor.video, editor.left, 0, 9), (full, track, 0, 9)],
        columns=["video_id", "track", "start", "stop"],
    )
    for label in (Label.SPEAKING, Label.SILENT):
        apply_edits(editor.project, labelling_edits(stretches, label, "lips", keep=True, lasso="1f"))
    assert (editor.labels()[1], assisted(editor), assisted(editor, full)) == (
        [(0, 9, "speaking")],
        ["lips"],
        [],
    )
    apply_edits(editor.project, undoing_edits(editor.project))
    assert (editor.labels()[1], assisted(editor), undoing_edits(editor.project)) == ([], [], [])


def review(editor, start, stop, label, **fields):
    return editor.send("review", track=editor.left, start=start, stop=stop, label=label, methods=[], **fields)


def test_a_decision_never_replaces_a_label_that_its_page_did_not_show(editor):
    editor.paint(editor.left, (10, 20, "silent"), (30, 40, "silent"))
    editor.paint(editor.left, (12, 14, "ignore"))
    assert "that label stays" in review(editor, 10, 20, "speaking", shown=[(10, 20, "silent")])["message"]
    assert review(editor, 30, 40, "speaking", shown=[(25, 45, "silent")])["saved"]
    assert editor.labels()[1] == [
        (10, 12, "silent"),
        (12, 14, "ignore"),
        (14, 20, "silent"),
        (30, 40, "speaking"),
    ]


def test_the_queue_follows_splits_and_merges_and_outlasts_a_corrected_box(editor, demo):
    entries = [
        {
            "track": editor.left,
            "start": start,
            "stop": start + 10,
            "from": start,
            "to": start + 10,
            "truth": -1,
        }
        for start in (20, 120, 220)
    ]
    (demo / "cache" / "review.json").write_text(json.dumps({"entries": entries}))

    def queued():
        return [(entry["face"], entry["start"]) for entry in stored_queue(editor.project)["entries"]]

    editor.do("box", track=editor.left, frame=5, start=5, stop=6, box=(100, 100, 99, 99))
    review(editor, 120, 130, None)
    editor.do("split-face", track=editor.left, frame=100)
    assert queued() == [(1, 20), (3, 220)]
    review(editor, 220, 230, "speaking", shown=[])
    assert editor.labels() == {1: [], 2: [], 3: [(220, 230, "speaking")]}
    review(editor, 20, 30, None)
    editor.do("merge", track=editor.left, into=editor.lanes()[2].id)
    assert queued() == []
