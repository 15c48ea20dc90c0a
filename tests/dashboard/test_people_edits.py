"""Tracks are given to people, people are named and joined, and each step can be taken back."""

import pytest

from dashboard.workflows.label.suggestions import OFF_SCREEN
from tests.support.editor import Editor
from tests.support.running import query


@pytest.fixture
def editor(demo):
    """The left face is in three tracks, numbered 1, 3 and 4, of a hundred frames each. Each is a person."""
    editor = Editor(demo)
    editor.do("split-face", track=editor.left, frame=100)
    editor.do("split-face", track=editor.lanes()[2].id, frame=200)
    editor.middle, editor.last = (lane.id for lane in editor.lanes()[2:])
    return editor


def people(editor):
    return {lane.number: (lane.person, lane.speaker) for lane in editor.lanes()}


def test_people_are_joined_named_once_and_parted_and_all_of_it_is_undone(editor):
    states = [people(editor)]
    for type, fields, expected in (
        ("move", {"track": editor.middle, "others": [editor.last], "to": editor.left}, [(1, None)] * 3),
        ("speaker", {"track": editor.last, "name": "host"}, [(1, "host")] * 3),
        ("move", {"track": editor.middle, "to": None}, [(1, "host"), (3, None), (1, "host")]),
        ("speaker", {"track": editor.middle, "name": "HOST"}, [(1, "host")] * 3),
    ):
        editor.do(type, **fields)
        states.append(people(editor))
        assert [states[-1][number] for number in (1, 3, 4)] == expected
    for earlier in states[-2::-1]:
        editor.do("undo")
        assert people(editor) == earlier


def test_joining_keeps_the_only_name_and_never_drops_one(editor):
    editor.do("move", track=editor.last, to=editor.middle)
    editor.do("speaker", track=editor.left, name="host")
    editor.do("move", track=editor.left, to=editor.last)
    assert people(editor) == {1: (3, "host"), 2: (2, None), 3: (3, "host"), 4: (3, "host")}
    editor.do("move", track=editor.left, to=None)
    editor.do("speaker", track=editor.left, name="guest")
    assert "“host” and “guest”" in editor.send("move", track=editor.left, to=editor.last)["message"]


def test_two_faces_that_are_in_view_together_never_become_one_person(editor):
    assert "at the same time" in editor.send("move", track=editor.right, to=editor.left)["message"]
    assert not editor.send("move", track=editor.right, others=[editor.left], to=None)["saved"]
    for track in (editor.left, editor.right):
        editor.do("speaker", track=track, name="extra")
    assert people(editor) == {1: (1, "extra"), 2: (2, "extra"), 3: (3, None), 4: (4, None)}


def test_a_merge_names_the_whole_person(editor):
    editor.do("move", track=editor.last, to=editor.middle)
    editor.do("speaker", track=editor.left, name="host")
    editor.do("merge", track=editor.left, into=editor.middle)
    assert people(editor) == {2: (2, None), 3: (3, "host"), 4: (3, "host")}


def test_a_stroke_over_several_tracks_and_off_screen_is_one_step(editor, demo):
    editor.do("move", track=editor.last, to=editor.left)
    editor.paint(OFF_SCREEN, (90, 210, "speaking"))
    also = [
        {"track": editor.last, "strokes": [(200, 210, "speaking")]},
        {"track": editor.last, "off_screen": True, "strokes": [(100, 200, "speaking")]},
        {"track": OFF_SCREEN, "strokes": [(90, 210, None)]},
    ]
    before = editor.labels()
    editor.paint(editor.left, (90, 100, "speaking"), also=also)
    editor.paint(editor.left, (150, 160, None), off_screen=True)
    editor.do("speaker", track=editor.left, name="host")
    assert {n: labels for n, labels in editor.labels().items() if people(editor)[n] == (1, "host")} == {
        1: [(90, 100, "speaking")],
        4: [(200, 210, "speaking")],
        6: [(100, 150, "speaking"), (160, 200, "speaking")],
    }
    assert editor.labels()[5] == []
    for _ in range(3):
        editor.do("undo")
    assert editor.labels() == before
    assert query(demo, "SELECT count(*) FROM segments WHERE origin = 'drawn'") == [(1,)]


def test_a_person_who_is_not_a_face_goes_and_comes_back_whole(editor):
    editor.paint(editor.middle, (100, 110, "silent"))
    before = editor.labels()
    editor.do("remove", track=editor.middle, others=[editor.last])
    assert list(editor.labels()) == [1, 2]
    editor.do("undo")
    assert editor.labels() == before
