"""Labels follow a video's content wherever its file goes, and its name, split and status follow the file."""

import random
import shutil
import sys

import pytest
from streamlit.testing.v1 import AppTest

from dashboard.workflows.add import add
from dashboard.workflows.add.registering import register
from dashboard.workflows.add.sidecars import Sidecars
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.video_files import find_videos
from dashboard.workflows.work import Work
from db.models import Change, ChangeState
from tests.support.clips import tiny_clip
from tests.support.running import query, stored_segments
from vvad.video.fingerprint import CHANGED, GONE


def paint(project, name, label, start=0, stop=2):
    ((video, track),) = query(
        project.root,
        "SELECT v.id, t.id FROM videos v JOIN tracks t ON t.video_id = v.id WHERE v.name = ?",
        name,
    )
    edit = {"type": "paint", "key": name, "video": video, "track": track, "strokes": [(start, stop, label)]}
    assert apply_edits(project, [edit])[0]["saved"]


def listing(project):
    return query(
        project.root,
        "SELECT v.id, v.name, d.name, state, problem FROM videos v JOIN datasets d ON d.id = dataset_id ORDER BY 1",
    )


def test_labels_follow_a_folder_that_was_copied_added_and_then_deleted(demo, work, tmp_path):
    project, old = Project(demo), demo / "media/demo"
    paint(project, "s1/unlabelled.mp4", "speaking")
    before = listing(project), query(demo, "SELECT * FROM segments")
    copy = shutil.copytree(old, tmp_path / "disk/demo")
    assert len(register(project, find_videos([copy], work), work, Sidecars(project))) == 11
    assert len(listing(project)) == 22
    shutil.rmtree(old)
    assert len(add(project, work, [copy])) == 11
    assert (listing(project), query(demo, "SELECT * FROM segments")) == before
    assert query(demo, "SELECT root FROM datasets") == [(copy.as_posix().encode(),)]
    assert work.problems == work.notes == []


def test_a_copy_that_was_worked_on_too_is_kept_beside_its_original(demo, work):
    project, folder = Project(demo), demo / "media/demo/s1"
    add(project, work, [shutil.copy(folder / "unlabelled.mp4", folder / "copy.mp4")])
    paint(project, "s1/unlabelled.mp4", "speaking")
    paint(project, "copy.mp4", "silent")
    (folder / "unlabelled.mp4").unlink()
    add(project, work, [folder])
    assert stored_segments(demo, "s1/unlabelled.mp4") == [(0, 2, "speaking")]
    assert stored_segments(demo, "copy.mp4") == [(0, 2, "silent")]
    assert "s1/unlabelled.mp4 has lost its file, and copy.mp4 is a copy of it" in work.notes[0]


def test_two_files_that_swap_names_swap_labels(demo, work):
    project, folder = Project(demo), demo / "media/demo/s1"
    one, two = (stored_segments(demo, f"s1/clip-{n}.mp4") for n in (1, 2))
    for old, new in (("clip-1", "spare"), ("clip-2", "clip-1"), ("spare", "clip-2")):
        (folder / f"{old}.mp4").rename(folder / f"{new}.mp4")
    add(project, work, [folder])
    assert [stored_segments(demo, f"s1/clip-{n}.mp4") for n in (1, 2)] == [two, one] != [one, two]
    assert [row[3:] for row in listing(project)] == [("ready", None)] * 11
    assert work.problems == []


def test_a_moved_file_takes_its_new_name_and_speaker(demo, work):
    project, folder = Project(demo), demo / "media/demo"
    labels = stored_segments(demo, "s1/clip-1.mp4")
    (folder / "s1/clip-1.mp4").rename(folder / "s2/greeting.mp4")
    add(project, work, [folder / "s2/greeting.mp4"])
    assert stored_segments(demo, "s2/greeting.mp4") == labels
    assert work.notes[0] == "1 video moved or renamed: s1/clip-1.mp4 is now s2/greeting.mp4."
    speaker = (
        "SELECT s.name FROM speakers s JOIN tracks t ON speaker_id = s.id JOIN videos v ON v.id = video_id"
    )
    assert query(demo, f"{speaker} WHERE v.name = 's2/greeting.mp4'") == [("s2",)]


def test_a_file_moved_to_another_class_takes_its_split_and_label_but_keeps_a_persons(work, tmp_path):
    project, old, new = (
        Project(tmp_path / "project"),
        tmp_path / "data/train/silent",
        tmp_path / "data/test/speaking",
    )
    tiny_clip(old / "a.mp4")
    add(project, work, [tmp_path / "data"])
    paint(project, "train/silent/a.mp4", "ignore")
    new.mkdir(parents=True)
    (old / "a.mp4").rename(new / "a.mp4")
    add(project, work, [tmp_path / "data"])
    assert query(project.root, "SELECT name, split FROM videos") == [("test/speaking/a.mp4", "test")]
    assert stored_segments(project.root, "test/speaking/a.mp4") == [(0, 2, "ignore"), (2, 5, "speaking")]
    assert "is now test/speaking/a.mp4, in the test split" in work.notes[1]
    assert "1 video took the label or speaker of a new folder" in work.notes[2]


@pytest.mark.parametrize("seed", range(5))
def test_work_stays_with_its_content_however_files_are_shuffled(workers, tmp_path, seed):
    draw, project, folder = random.Random(seed), Project(tmp_path / "project"), tmp_path / "data"
    folder.mkdir()
    worked_on = {}
    for step in range(15):
        for path in folder.iterdir():
            path.unlink()
        count = draw.randint(1, 5)
        # Contents differ in size, since a file with the same size and date is taken to be unchanged.
        files = dict(zip(draw.sample("abcdef", count), draw.sample(range(1, 7), count), strict=True))
        for name, size in files.items():
            (folder / f"{name}.mp4").write_bytes(bytes(size))
        work = Work(workers)
        ids = register(project, find_videos([folder], work), work, Sidecars(project))
        rows = {row[0]: row[1:] for row in query(project.root, "SELECT id, name, size FROM videos")}
        assert sorted(rows[video] for video in ids) == sorted((f"{n}.mp4", size) for n, size in files.items())
        assert {video: rows[video][1] for video in worked_on} == worked_on
        assert all(video in ids for video, size in worked_on.items() if size in files.values())
        with project.store.write() as session:
            edit = {"summary": "", "state": ChangeState.DONE, "operations": [], "inverse": []}
            session.add(Change(key=str(step), video_id=ids[0], revision=step, author="someone", **edit))
        worked_on[ids[0]] = rows[ids[0]][1]


def library(folder):
    from dashboard.pages import library
    from dashboard.workflows.jobs import Jobs
    from dashboard.workflows.project import Project
    from db.queries.catalogue import datasets

    project = Project(folder)
    with project.store.read() as session:
        listed = datasets(session, layer=project.layer)
    library._browse(project, Jobs(project, None), listed, busy=False)


def test_the_library_shows_files_that_are_gone_or_changed_until_they_are_back(demo, tmp_path, monkeypatch):
    # Streamlit makes the page the main module, which any worker that starts later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def troubled():
        rows = page.run().dataframe[0].value
        return {
            name: status for name, status in zip(rows.Video, rows.Status, strict=True) if status != "Ready"
        }

    page, folder = AppTest.from_function(library, args=(demo,), default_timeout=60), demo / "media/demo"
    kept = shutil.copytree(folder / "s1", tmp_path / "kept")
    (folder / "s1/clip-1.mp4").unlink()
    (folder / "s1/clip-2.mp4").write_bytes(b"something else")
    assert troubled() == {"s1/clip-1.mp4": GONE, "s1/clip-2.mp4": CHANGED}
    shutil.copytree(kept, folder / "s1", dirs_exist_ok=True, copy_function=shutil.copyfile)
    assert troubled() == {}
