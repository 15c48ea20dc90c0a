from itertools import pairwise
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.server.api.video_state import video_state
from dashboard.workflows.label.editing import apply_edits
from db.models import Video
from tests.support.editor import Editor
from tests.support.running import query


@pytest.fixture
def editor(demo_on_each):
    return Editor(demo_on_each)


labels = st.sampled_from(["speaking", "silent", "inaudible", "ignore", None])
strokes = st.tuples(st.integers(0, 1), st.integers(0, 29), st.integers(1, 12), labels, st.booleans())


@pytest.fixture
def editors(demo):
    return Editor(demo), Editor(demo, author="eraser")


@settings(max_examples=60)
@given(st.lists(strokes | st.sampled_from(["undo", "redo"]), max_size=25))
def test_paint_undo_and_redo_agree_with_a_plain_array(editors, steps):
    editor, eraser = editors
    editor.project.author = uuid4().hex  # A new author has nothing to undo.
    tracks = (editor.left, editor.right)
    for track in tracks:
        eraser.paint(track, (0, 300, None))
    history, undone = [np.full((2, 41), None)], []
    for step in steps:
        if step == "undo":
            editor.do("undo")
            undone += [history.pop()] if len(history) > 1 else []
        elif step == "redo":
            editor.do("redo")
            history += [undone.pop()] if undone else []
        else:
            lane, start, length, label, keep = step
            editor.paint(tracks[lane], (start, start + length, label), keep=keep)
            painted = history[-1].copy()
            cells = painted[lane, start : start + length]
            cells[np.equal(cells, None) | (not keep)] = label
            if not np.array_equal(painted, history[-1]):
                history.append(painted)
                undone.clear()
        stored = np.full((2, 41), None)
        for row, segments in enumerate(editor.labels().values()):
            assert all(a[1] <= b[0] and a[1:] != (b[0], b[2]) for a, b in pairwise(segments))
            for start, stop, label in segments:
                stored[row, start:stop] = str(label)
        assert stored.tolist() == history[-1].tolist()


def test_an_edit_that_arrives_twice_counts_once(editor):
    editor.do("paint", key="one", track=editor.left, strokes=[(0, 9, "speaking")])
    editor.paint(editor.left, (0, 5, "silent"))
    editor.do("paint", key="one", track=editor.left, strokes=[(0, 9, "speaking")])
    editor.paint(editor.left, (20, 21, "ignore"))
    editor.do("undo", key="two")
    editor.do("undo", key="two")
    assert editor.labels()[1] == [(0, 5, "silent"), (5, 9, "speaking")]


def test_suggestions_fill_only_gaps_and_are_recorded_as_such(editor, demo):
    editor.paint(editor.left, (10, 20, "silent"))
    editor.paint(editor.left, (0, 30, "speaking"), accepted_from="luminance")
    assert [(s.start, s.stop, s.label, s.origin, s.method) for s in editor.lanes()[0].segments] == [
        (0, 10, "speaking", "accepted", "luminance"),
        (10, 20, "silent", "drawn", None),
        (20, 30, "speaking", "accepted", "luminance"),
    ]
    assisted = query(demo, "SELECT CAST(assisted_by AS TEXT) FROM videos WHERE id = ?", editor.video)
    assert assisted == [('["luminance"]',)]


def test_undo_never_destroys_another_authors_work(editor, demo):
    editor.paint(editor.left, (0, 20, "speaking"))
    Editor(demo, "second").paint(editor.left, (5, 10, "silent"))
    assert "someone else" in editor.send("undo")["message"]
    assert editor.labels()[1] == [(0, 5, "speaking"), (5, 10, "silent"), (10, 20, "speaking")]


def test_splitting_and_merging_a_face_keep_labels_and_boxes_and_can_be_undone(editor):
    editor.paint(editor.left, (90, 120, "speaking"))
    whole = editor.boxes()
    editor.do("split-face", track=editor.left, frame=100)
    assert editor.labels() == {1: [(90, 100, "speaking")], 2: [], 3: [(100, 120, "speaking")]}
    assert [lane.present for lane in editor.lanes()] == [[(0, 100)], [(0, 300)], [(100, 300)]]
    later = editor.lanes()[2].id
    editor.do("speaker", track=later, name="guest")
    editor.do("merge", track=later, into=editor.left)
    assert (editor.labels(), editor.lanes()[0].speaker) == ({1: [(90, 120, "speaking")], 2: []}, "guest")
    assert np.array_equal(editor.boxes(), whole)
    editor.paint(later, (200, 210, "silent"))  # From a tab that has not heard of the merge.
    assert editor.labels()[1][-1] == (200, 210, "silent")
    for _ in range(4):
        editor.do("undo")
    assert editor.labels() == {1: [(90, 120, "speaking")], 2: []}
    assert np.array_equal(editor.boxes(), whole)
    editor.do("redo")
    assert editor.labels()[3] == [(100, 120, "speaking")]


def test_merges_that_would_lose_something_are_refused(editor):
    assert "at the same time" in editor.send("merge", track=editor.left, into=editor.right)["message"]
    editor.do("split-face", track=editor.left, frame=100)
    later = editor.lanes()[2].id
    box = editor.boxes()[2, 100].tolist()
    editor.do("box", track=editor.left, frame=100, start=100, stop=105, box=box)
    editor.paint(editor.left, (95, 105, "speaking"))
    editor.paint(later, (100, 110, "silent"))
    assert "different labels at frame 100" in editor.send("merge", track=later, into=editor.left)["message"]
    assert [lane.present for lane in editor.lanes()] == [[(0, 105)], [(0, 300)], [(100, 300)]]


def test_a_corrected_box_fades_into_its_neighbours(editor):
    before = editor.boxes()[0]
    editor.do(
        "box", track=editor.left, frame=50, start=50, stop=60, box=(before[50] + [13, 0, 0, 0]).tolist()
    )
    moved = (editor.boxes()[0] - before)[:, 0]
    assert moved[[0, 37, 38, 49, 50, 59, 60, 72]] == pytest.approx([0, 0, 1, 12, 13, 13, 12, 0], abs=1e-3)
    editor.do("undo")
    assert np.array_equal(editor.boxes()[0], before)


def test_speakers_differing_in_case_or_spacing_are_one_person(editor):
    editor.do("speaker", track=editor.left, name="Émile  B")
    editor.do("speaker", track=editor.right, name=" émile b")
    assert [lane.speaker for lane in editor.lanes()] == ["Émile B", "Émile B"]


def test_the_off_screen_lane_is_made_by_its_first_label(editor):
    editor.paint(0, (3, 8, "speaking"))
    assert [(lane.kind, lane.present) for lane in editor.lanes()][2] == ("off-screen", [])
    editor.do("undo")
    assert len(editor.lanes()) == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"strokes": [(0, 301, "speaking")]},
        {"strokes": [(5, 5, "speaking")]},
        {"strokes": [(0, 9, None), (4, 9, "silent"), (2, 6, "silent")]},
        {"strokes": [(0, 5, "shouting")]},
        {"strokes": [(0, 5, "silent")], "track": 9999},
        {"strokes": [(0, 5, "silent")], "video": 9999},
    ],
)
def test_a_bad_edit_is_refused_whole_and_the_next_goes_through(editor, fields):
    good = {"type": "paint", "video": editor.video, "track": editor.left, "strokes": [(0, 3, "speaking")]}
    answers = apply_edits(
        editor.project,
        [good | {"key": "a"}, good | fields | {"key": "b"}, good | {"key": "c", "track": editor.right}],
    )
    assert [answer["saved"] for answer in answers] == [True, False, True]
    assert editor.labels() == {1: [(0, 3, "speaking")], 2: [(0, 3, "speaking")]}


def test_a_reader_gets_patches_for_labels_and_everything_for_track_edits(editor):
    def state(since):
        with editor.project.store.read() as session:
            return video_state(
                session, session.get_one(Video, editor.video), since, "first", layer=editor.project.layer
            )

    revision = state(None)["revision"]
    editor.paint(editor.left, (0, 3, "speaking"))
    assert state(revision)["patches"] == [
        {"track": editor.left, "start": 0, "stop": 3, "pieces": [(0, 3, "speaking", "")]}
    ]
    editor.do("remove", track=editor.right)
    assert [lane["id"] for lane in state(revision)["tracks"]] == [editor.left]
