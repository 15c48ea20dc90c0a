"""Copying the annotators' undisputed labels into the reference layer."""

import random
import shutil
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from dashboard.workflows.importing import import_files, standing_imports
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.team.adopting import adopt_undisputed, remove_copies
from dashboard.workflows.team.agreement import agreement, describe_agreement
from dashboard.workflows.team.assigning import assign, withdraw
from tests.support.annotators import TALK, annotator, labels, send
from tests.support.running import query, video_id


@pytest.fixture
def pair(owner):
    return annotator(owner, "a"), annotator(owner, "b")


def reference(owner, name=TALK):
    return query(
        owner.root,
        "SELECT s.start, s.stop, label, author, origin, method FROM segments s JOIN tracks t ON t.id = track_id "
        "WHERE layer_id = 1 AND video_id = ? ORDER BY s.start",
        video_id(owner.root, name),
    )


def disputes(owner):
    return sorted((entry["start"], entry["stop"]) for entry in agreement(owner).disputes)


def test_labels_wait_for_the_second_assignee(owner, pair):
    a, b = pair
    assign(owner, ["a", "b"], text=TALK)
    send(a, strokes=[(0, 100, "speaking")])
    send(a, type="done", done=True)
    assert adopt_undisputed(owner) == (
        "There was nothing new to copy. Labels in 1 video wait for an assignee who is not done: b (1)."
    )
    send(b, strokes=[(0, 40, "speaking")])
    adopt_undisputed(owner)
    assert labels(owner) == {1: [(0, 40, "speaking")]}
    send(b, type="done", done=True)
    assert adopt_undisputed(owner) == "60 frames copied to the reference layer."
    assert reference(owner) == [(0, 100, "speaking", "a, b", "adopted", None)]


def test_withdrawing_an_assignee_ends_the_wait(owner, pair):
    assign(owner, ["a", "b"], text=TALK)
    send(pair[0], strokes=[(0, 100, "speaking")])
    withdraw(owner, ["b"])
    adopt_undisputed(owner)
    assert reference(owner) == [(0, 100, "speaking", "a", "adopted", None)]


def test_a_copy_names_a_method_only_where_nobody_drew_the_label(owner, pair):
    a, b = pair
    assisted = f"SELECT CAST(assisted_by AS TEXT) FROM videos WHERE name = '{TALK}'"
    send(a, strokes=[(0, 100, "speaking")], accepted_from="lips")
    send(b, strokes=[(0, 30, "speaking")])
    adopt_undisputed(owner)
    assert reference(owner) == [
        (0, 30, "speaking", "a, b", "adopted", None),
        (30, 100, "speaking", "a", "adopted", "lips"),
    ]
    send(a, type="undo")
    assert query(owner.root, assisted) == [('["lips"]',)]
    adopt_undisputed(owner)
    assert query(owner.root, assisted) == [("[]",)]


def test_later_contradictions_show_and_later_corrections_arrive(owner, pair):
    a, b = pair
    send(a, strokes=[(0, 100, "speaking")])
    adopt_undisputed(owner)
    send(b, strokes=[(10, 20, "silent"), (50, 60, "silent")])
    assert disputes(owner) == [(10, 20), (50, 60)]
    send(a, strokes=[(50, 60, "silent")])
    assert agreement(owner).copies.prospect() == (
        "The reference holds 100 copied frames. Copying now would correct 10 frames and take back 10 frames."
    )
    assert adopt_undisputed(owner) == "10 frames corrected and 10 frames taken back."
    assert labels(owner) == {
        1: [(0, 10, "speaking"), (20, 50, "speaking"), (50, 60, "silent"), (60, 100, "speaking")]
    }


def test_copies_are_removed_after_a_dispute_was_settled_and_a_face_split(owner, pair):
    for who, onset in zip(pair, (50, 55), strict=True):
        send(who, strokes=[(0, onset, "silent"), (onset, 200, "speaking")])
    adopt_undisputed(owner)
    assert send(owner, type="review", start=50, stop=55, label="speaking", methods=[])
    assert send(owner, type="split-face", frame=100)
    assert remove_copies(owner) == "195 copied frames removed from the reference layer."
    assert labels(owner) == {1: [(50, 55, "speaking")]}


def test_a_dispute_that_was_left_as_it_is_stays_open(owner, pair):
    for who, label in zip(pair, ("speaking", "ignore"), strict=True):
        send(who, strokes=[(0, 40, label)])
    assert send(owner, type="review", start=0, stop=40, label=None, methods=[])
    assert disputes(owner) == [(0, 40)]
    assert "1 disagreement to settle" in describe_agreement(agreement(owner))


def test_labels_that_another_project_adopted_are_not_taken_for_copies(owner, pair, work, tmp_path):
    (file := tmp_path / "labels.csv").write_text(
        f"video,face,start_frame,end_frame,label,author,origin\n{TALK},1,0,50,silent,a,adopted\n"
    )
    import_files(owner, work, [file])
    send(pair[0], strokes=[(40, 100, "silent")])
    adopt_undisputed(owner)
    remove_copies(owner)
    assert reference(owner) == [(0, 50, "silent", "a", "adopted", None)]


def test_the_copies_of_version_0_1_0_hide_no_dispute_and_can_be_mended(tmp_path):
    released = Path(__file__).parents[1] / "upgrading/0.1.0/project"
    owner, name = Project(shutil.copytree(released, tmp_path / "project")), "s4/adopted.mp4"
    with closing(owner.store):
        video = video_id(owner.root, name)
        ((track,),) = query(owner.root, "SELECT id FROM tracks WHERE video_id = ?", video)
        edit = {"key": uuid4().hex, "video": video, "track": track, "type": "paint"}
        apply_edits(owner.seen_by(3), [edit | {"strokes": [(0, 5, "speaking")]}])
        assert {row[4] for row in reference(owner, name)} == {"drawn"}
        assert disputes(owner) == [(0, 5), (20, 24)]
        assert adopt_undisputed(owner) == "5 frames taken back."
        assert [(a, b, origin) for a, b, _, _, origin, _ in reference(owner, name)] == [
            (5, 20, "adopted"),
            (24, 40, "adopted"),
            (40, 50, "adopted"),
        ]
        assert [record.title for record in standing_imports(owner)] == ["rival.csv", "labels.csv"]


@pytest.mark.parametrize("demo_on_each", ["sqlite"], indirect=True)
def test_random_labelling_and_copying_agree_with_a_model_of_single_frames(owner, pair):
    draw, people = random.Random(15), {"owner": owner, "a": pair[0], "b": pair[1]}
    frames, done, copies = {name: {} for name in people}, {"a": False, "b": False}, {}
    assign(owner, ["a", "b"], text=TALK)

    def votes(frame):
        return {frames[name][frame] for name in done if frame in frames[name]}

    for _ in range(70):
        match draw.choice(["owner", "a", "b", "a", "b", "done", "copy", "copy", "remove"]):
            case "done":
                name = draw.choice("ab")
                done[name] = not done[name]
                send(people[name], type="done", done=done[name])
            case "copy":
                adopt_undisputed(owner)
                copies = {
                    frame: min(votes(frame))
                    for frame in set(range(60)) - frames["owner"].keys()
                    if len(votes(frame)) == 1 and all(done[name] or frame in frames[name] for name in done)
                }
                assert not agreement(owner).copies.differs
            case "remove":
                remove_copies(owner)
                copies = {}
            case name:
                start, label = draw.randrange(40), draw.choice(["speaking", "speaking", "silent", None])
                stop = start + draw.randint(1, 6 if name == "owner" else 20)
                send(people[name], strokes=[(start, stop, label)])
                for frame in range(start, stop):
                    frames[name][frame] = label
                    if label is None:
                        del frames[name][frame]
                    if name == "owner":
                        copies.pop(frame, None)
        stored = {frame: label for a, b, label in labels(owner).get(1, []) for frame in range(a, b)}
        assert stored == copies | frames["owner"]
        assert {frame for a, b in disputes(owner) for frame in range(a, b)} == {
            frame for frame in range(60) if len(votes(frame)) > 1 and frame not in frames["owner"]
        }
