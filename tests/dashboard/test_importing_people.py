"""Imports that go to people, and voices that are matched to them by their lips."""

import json
import random
import shutil

import pytest

from dashboard.workflows.add.sidecars import Sidecars
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, standing_imports, undo_import
from dashboard.workflows.imports.choices import Choices, OpenQuestionsError
from dashboard.workflows.project import Project
from db.history.changes import RefusedEditError
from db.history.operations import add_track
from db.models import TrackKind, Video
from db.queries import imported_scores
from db.queries.lanes import lanes
from db.queries.rows import get_track, get_video
from tests.support.editor import Editor
from tests.support.running import query, video_id, vvad
from vvad.errors import BadFileError

TALK = "conversation.mp4"
LEFT, RIGHT = [(0.6, 2.8), (6.4, 7.6), (10.4, 11.4)], [(3.2, 6.0), (8.0, 10.0)]
"""When the demo's two faces were drawn speaking, in seconds."""


@pytest.fixture
def editor(demo):
    """Person 1 is face 1 in frames 0 to 100, is out of view until 200, and is face 4 from then on. Person 2 is face 2."""
    editor = Editor(demo)
    editor.do("split-face", track=editor.left, frame=100)
    editor.do("split-face", track=editor.lanes()[2].id, frame=200)
    editor.do("move", track=editor.lanes()[3].id, to=editor.left)
    editor.do("remove", track=editor.lanes()[2].id)
    return editor


@pytest.fixture
def bring(editor, work, tmp_path):
    def run(*rows, name=None, **choices):
        path = tmp_path / (name or f"{len(list(tmp_path.glob('*.csv')))}.csv")
        lines = ["face,speaker,start_frame,end_frame,label", *(",".join(map(str, row)) for row in rows)]
        path.write_text("\n".join(lines), "utf-8")
        return import_files(editor.project, work, [path], Choices(video=TALK, **choices))

    return run


def people(editor):
    """Each track's number, with the lowest number among its person's tracks, and its name."""
    everyone = editor.lanes()
    first = {lane.person: lane.number for lane in reversed(everyone)}
    return {lane.number: (first[lane.person], lane.speaker) for lane in everyone}


def rttm(path, **voices):
    lines = (
        f"SPEAKER conversation 1 {start} {end - start:.1f} <NA> <NA> {who} <NA> <NA>\n"
        for who, turns in voices.items()
        for start, end in turns
    )
    path.write_text("".join(lines))
    return path


def test_a_persons_tier_follows_them_over_cuts_and_off_screen_and_is_undone_whole(editor, bring):
    before, row = editor.lanes(), ("", "Ann", 50, 150, "speaking")
    rows = row, ("", "Ann", 190, 210, "silent")
    assert "silence out of view: 10 frames" in bring(*rows, face="person1", gaps_silent=True)
    assert editor.labels() == {
        1: [(0, 50, "silent"), (50, 100, "speaking")],
        2: [],
        4: [(200, 300, "silent")],
        5: [(100, 150, "speaking")],
    }
    assert people(editor) == {1: (1, "Ann"), 2: (2, None), 4: (1, "Ann"), 5: (1, "Ann")}
    assert bring(*rows, gaps_silent=True, name="0.csv").startswith("Nothing changed")
    undo_import(editor.project)
    assert editor.lanes() == before
    assert query(editor.project.root, "SELECT 1 FROM tracks WHERE number = 3 AND speaker_id") == []


def test_a_faces_number_keeps_labels_on_that_track_and_names_its_whole_person(editor, bring):
    bring(("", "Ann", 50, 250, "speaking"), tiers={"Ann": "1"})
    assert editor.labels() == {1: [(50, 250, "speaking")], 2: [], 4: []}
    assert people(editor)[4] == (1, "Ann")


def test_two_names_on_one_persons_tracks_part_them(editor, bring):
    bring((1, "Ann", 0, 9, "silent"), (4, "Bob", 200, 209, "silent"))
    assert people(editor) == {1: (1, "Ann"), 2: (2, None), 4: (4, "Bob")}


def test_each_unseen_voice_has_a_track_of_its_own(editor, work, tmp_path):
    voices = ["SPEAKER_00", "Narrator", "SPEAKER_01"]
    cues = (f"00:0{n}.000 --> 00:0{n + 2}.000\n<v {who}>Hello" for n, who in enumerate(voices))
    (path := tmp_path / "conversation.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    choices = Choices(speech_text=True, tiers=dict.fromkeys(voices, "off-screen"))
    for outcome in ("1 video: 150 frames labelled", "Nothing changed"):
        assert import_files(editor.project, work, [path], choices).startswith(outcome)
    assert [people(editor)[number] for number in (5, 6, 7)] == [(5, None), (6, "Narrator"), (7, None)]
    editor.paint(0, (100, 110, "speaking"))
    assert editor.labels()[5] == [(0, 50, "speaking"), (100, 110, "speaking")]


def test_what_cannot_be_one_person_is_refused_or_asked(editor, bring):
    row = ("", "Ann", 0, 9, "silent")
    for whom, cause in (("person1+person2", "in view together"), ("person9", "its people are: 1, 2")):
        with pytest.raises(BadFileError, match=cause):
            bring(row, face=whom)
    with pytest.raises(OpenQuestionsError, match="one of person1, person2, off-screen"):
        bring(("Person 1", "", 90, 200, "silent"))
    editor.do("remove", track=editor.right)
    editor.do("move", track=editor.lanes()[1].id, to=None)
    with pytest.raises(OpenQuestionsError, match="is “Ann”"):
        bring(row)


def test_a_name_that_an_edit_has_spread_is_not_taken_from_part_of_its_person(editor, bring):
    bring((1, "Ann", 0, 9, "silent"))
    editor.paint(editor.left, (120, 130, "speaking"), off_screen=True)
    with pytest.raises(RefusedEditError, match="edited since"):
        undo_import(editor.project)
    editor.do("undo")
    undo_import(editor.project)
    assert people(editor) == {1: (1, None), 2: (2, None), 4: (1, None)}


def test_any_order_of_imports_and_undos_leaves_one_person_as_the_standing_imports_say(editor, bring):
    chance, standing = random.Random(1), {}
    for step in range(30):
        if len(standing) > chance.randrange(4):
            undo_import(editor.project, number := chance.choice(list(standing)))
            del standing[number]
        else:
            row = (
                "",
                chance.choice(["Ann", "", ""]),
                *sorted(chance.sample(range(0, 300, 20), 2)),
                "speaking",
            )
            bring(row, face="person1")
            standing[standing_imports(editor.project)[0].id] = row
        theirs = [lane for lane in editor.lanes() if lane.number != 2]
        name = "Ann" if any(row[1] for row in standing.values()) else None
        assert {(lane.person, lane.speaker) for lane in theirs} == {(1, name)}, step
        said = {frame for row in standing.values() for frame in range(*row[2:4])}
        spoken = [(f, lane.kind) for lane in theirs for s in lane.segments for f in range(s.start, s.stop)]
        assert sorted(spoken) == [(f, "off-screen" if 100 <= f < 200 else "face") for f in sorted(said)], step
        assert len(theirs) == 2 + any(100 <= frame < 200 for frame in said), step


def test_scores_without_boxes_are_cut_to_each_of_the_persons_tracks(editor, work, tmp_path):
    (path := tmp_path / "rival.csv").write_text(
        "frame,score\n" + "".join(f"{n},0.5\n" for n in range(50, 250))
    )
    import_files(editor.project, work, [path], Choices(video=TALK, face="person1"))
    with editor.project.store.read() as session:
        rows = imported_scores.of_video(session, "rival", editor.video)
        assert [(row.start, len(row.scores)) for row in rows] == [(50, 50), (200, 50)]


def test_the_folder_beside_a_video_names_its_whole_person(editor):
    clip, project = video_id(editor.project.root, "s1/clip-1.mp4"), editor.project
    with project.store.write() as session:
        (face,) = lanes(session, Video.id == clip, layer=project.layer)
        get_video(session, clip).labels_imported, get_track(session, face.id).speaker_id = False, None
        add_track(session, clip, TrackKind.OFF_SCREEN, None, removed=False).person = face.person
    Sidecars(project).adopt(clip)
    with project.store.read() as session:
        assert [lane.speaker for lane in lanes(session, Video.id == clip, layer=project.layer)] == ["s1"] * 2


def test_json_without_people_keeps_apart_the_faces_that_it_replaces(demo, demo_template, work, tmp_path):
    (path,) = export(Project(demo), work, "json", tmp_path / "out").files
    stored = json.loads(path.read_bytes())
    (video,) = stored["videos"] = [video for video in stored["videos"] if video["name"] == TALK]
    first, second = (
        {k: v for k, v in face.items() if k not in ("person", "settled")} for face in video["faces"]
    )
    video["faces"] = [first, second | {"spans": [{"start_frame": 0, "boxes": [[0, 0, 9, 9]]}]}]
    path.write_text(json.dumps(stored | {"version": 1}))
    other = Project(shutil.copytree(demo_template, tmp_path / "other"))
    import_files(other, work, [path])
    with other.store.read() as session:
        assert [lane.person for lane in lanes(session, Video.name == TALK, layer=other.layer)] == [1, 3]


def test_the_command_shows_the_matches_and_stores_them_only_when_they_are_accepted(demo, tmp_path):
    editor = Editor(demo)
    editor.do("split-face", track=editor.right, frame=175)
    editor.do("move", track=editor.lanes()[2].id, to=None)
    parts = [f"Person {lane.person}" for lane in editor.lanes()[1:]]
    command = ("import", rttm(tmp_path / "a.rttm", A=RIGHT, B=LEFT, C=[(11.6, 12)]), "--project", demo)
    shown = vvad(*command)
    assert f"“A” in {TALK} is {parts[0]} and {parts[1]}. " in shown.stderr
    assert f"“B” in {TALK} is Person 1. Person 1: the lips move in " in shown.stderr
    assert "--accept-matches" in shown.stderr
    assert f"“C” in {TALK} is in doubt" in vvad(*command, "--accept-matches").stderr
    assert not any(editor.labels().values())
    assert "is Person 1" in vvad(*command, "--accept-matches", "--tier", "C=skip").stdout
    assert editor.labels() == {
        1: [(15, 70, "speaking"), (160, 190, "speaking"), (260, 285, "speaking")],
        2: [(80, 150, "speaking")],
        3: [(200, 250, "speaking")],
    }
    assert query(demo, "SELECT assisted_by FROM videos WHERE name = ?", TALK) == [('["lips"]',)]
