"""Undoing one import leaves the project as if only the others had been made."""

import json
import random
import shutil

import pytest
from sqlalchemy import null, update

from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, standing_imports, undo_import
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from db.history.changes import RefusedEditError
from db.models import Import, Video
from db.queries import imported_scores
from db.queries.lanes import lanes
from tests.support.running import query, video_id

TALK = "conversation.mp4"


@pytest.fixture
def project(demo):
    return Project(demo)


@pytest.fixture
def bring(project, work, tmp_path):
    """Imports a file about the conversation, and gives the number of the latest import."""

    def run(name, text, /, **choices):
        (tmp_path / name).write_text(text, "utf-8")
        import_files(project, work, [tmp_path / name], Choices(video=TALK, **choices))
        return standing_imports(project)[0].id

    return run


def table(*rows):
    return "face,start_frame,end_frame,label,speaker\n" + "\n".join(",".join(map(str, row)) for row in rows)


def boxes(frames, label, speaker=""):
    """Of a face that tracking did not find."""
    rows = (f"{n},0.45,0.01,0.55,0.2,{label},{speaker}" for n in frames)
    return "frame,x1,y1,x2,y2,label,speaker\n" + "\n".join(rows)


def faces(project):
    with project.store.read() as session:
        return {lane.number: lane for lane in lanes(session, Video.name == TALK, layer=project.layer)}


def labels(project, face):
    return {frame: s.label for s in faces(project)[face].segments for frame in range(s.start, s.stop)}


def over(start, stop, label):
    return dict.fromkeys(range(start, stop), label)


def paint(project, face, *stroke):
    place = {"video": video_id(project.root, TALK), "track": faces(project)[face].id}
    assert apply_edits(project, [place | {"key": str(stroke), "type": "paint", "strokes": [stroke]}])[0][
        "saved"
    ]


@pytest.mark.parametrize(("start", "stop"), [(25, 75), (10, 20), (0, 50)], ids=["more", "part", "the same"])
def test_labels_and_a_name_that_a_later_import_also_brought_stay(project, bring, start, stop):
    first = bring("a.csv", table((1, 0, 50, "speaking", "Ann")))
    second = bring("b.csv", table((1, start, stop, "speaking", "Ann")))
    undo_import(project, first)
    assert (labels(project, 1), faces(project)[1].speaker) == (over(start, stop, "speaking"), "Ann")
    assert {s.author for s in faces(project)[1].segments} == {"b.csv"}
    undo_import(project, second)
    assert (labels(project, 1), faces(project)[1].speaker) == ({}, None)


def test_a_face_stays_for_a_later_import_without_the_earlier_ones_labels_or_name(project, bring):
    first = bring("a.csv", boxes(range(30), "silent", "Ann"))
    second = bring("b.csv", boxes(range(10, 40), "silent"))
    undo_import(project, first)
    assert (labels(project, 3), faces(project)[3].speaker) == (over(10, 40, "silent"), None)
    assert faces(project)[3].present == [(0, 40)]
    undo_import(project, second)
    assert list(faces(project)) == [1, 2]


def test_scores_that_a_later_import_also_brought_stay_with_their_face(project, bring):
    made = bring("face.csv", boxes(range(30), "silent"))
    first, second = (bring(name, "face,frame,score\n3,0,0.25", name="rival") for name in ("a.csv", "b.csv"))
    undo_import(project, made)
    undo_import(project, first)
    with project.store.read() as session:
        (row,) = imported_scores.of_video(session, "rival", video_id(project.root, TALK))
        assert (row.import_id, row.track_id, row.scores.tolist()) == (second, faces(project)[3].id, [0.25])


def test_a_persons_labels_come_back_or_stay_and_are_never_relabelled(project, bring):
    paint(project, 1, 0, 10, "silent")
    paint(project, 1, 100, 110, "silent")
    first = bring("a.csv", table((1, 0, 20, "speaking", "")), existing="replace")
    bring("b.csv", table((1, 5, 20, "speaking", ""), (1, 100, 110, "silent", "")))
    paint(project, 1, 100, 110, "ignore")
    undo_import(project, first)
    assert labels(project, 1) == over(0, 5, "silent") | over(5, 20, "speaking") | over(100, 110, "ignore")


def test_any_order_of_imports_and_undos_gives_what_the_standing_imports_say(project, bring):
    chance, standing = random.Random(0), {}
    for step in range(60):
        if len(standing) > chance.randrange(5):
            number = chance.choice(list(standing))
            undo_import(project, number)
            del standing[number]
        else:
            edges = sorted(chance.sample(range(40), 4))
            rows = [
                (chance.choice([1, 2]), *edges[n : n + 2], chance.choice(["speaking", "silent"]), "")
                for n in (0, 2)
            ]
            standing[bring(f"{step}.csv", table(*rows), existing="replace")] = rows
        expected = {1: {}, 2: {}}
        for face, start, stop, label, _ in (row for rows in standing.values() for row in rows):
            expected[face] |= over(start, stop, label)
        assert {face: labels(project, face) for face in expected} == expected, step


def test_the_split_and_the_mark_of_assistance_go_with_the_last_import_that_gave_them(project, work, tmp_path):
    (path,) = export(project, work, "json", tmp_path / "out").files
    stored = json.loads(path.read_bytes())
    (video,) = stored["videos"] = [video for video in stored["videos"] if video["name"] == TALK]
    segment = {"start_frame": 0, "end_frame": 9, "label": "silent", "author": "A", "origin": "accepted"}
    video["faces"][0]["segments"] = [segment | {"method": "lips"}]
    video.update(split="test", assisted_by=["lips"])
    path.write_text(json.dumps(stored))
    for file in (path, shutil.copy(path, tmp_path / "copy.json")):
        import_files(project, work, [file])
    for record, left in zip(
        standing_imports(project)[::-1], [("test", '["lips"]'), (None, "[]")], strict=True
    ):
        undo_import(project, record.id)
        assert query(project.root, "SELECT split, assisted_by FROM videos WHERE name = ?", TALK) == [left]


def test_imports_without_a_statement_are_undone_latest_first(project, bring):
    first = bring("a.csv", table((1, 0, 50, "speaking", "")))
    bring("b.csv", table((1, 25, 75, "speaking", "")))
    with project.store.write() as session:
        session.execute(update(Import).values(statement=null()))
    with pytest.raises(RefusedEditError, match=r"before the later one of b\.csv"):
        undo_import(project, first)
    for left in (over(0, 50, "speaking"), {}):
        undo_import(project)
        assert labels(project, 1) == left
