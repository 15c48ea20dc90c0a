"""Removing a video never takes anybody's work unasked, or without a backup."""

import shutil

import pytest

from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.project.removing import remove_videos
from db.queries.search import VideoSearch
from tests.support.running import query
from vvad.errors import WorkbenchError

WORK = {
    "labels on a removed face": ("s1/clip-1.mp4", {"type": "remove"}),
    "a name": ("s1/unlabelled.mp4", {"type": "speaker", "name": "the host"}),
    "a corrected box": (
        "s1/unlabelled.mp4",
        {"type": "box", "frame": 3, "box": [9, 9, 60, 60], "start": 3, "stop": 4},
    ),
}


def work_on(project, name, edit):
    ((video, track),) = query(
        project.root,
        "SELECT v.id, t.id FROM videos v JOIN tracks t ON t.video_id = v.id WHERE v.name = ?",
        name,
    )
    (answer,) = apply_edits(project, [edit | {"key": "edit", "video": video, "track": track}])
    assert answer["saved"], answer


def contents(folder):
    return [query(folder, f"SELECT * FROM {table}") for table in ("videos", "tracks", "boxes", "segments")]


@pytest.mark.parametrize(("name", "edit"), WORK.values(), ids=WORK)
def test_work_goes_only_when_asked_for_and_after_a_backup(demo, tmp_path, name, edit):
    project = Project(demo)
    work_on(project, name, edit)
    before = contents(demo)
    with pytest.raises(WorkbenchError, match="Nothing was removed"):
        remove_videos(project, VideoSearch(text=name))
    assert contents(demo) == before
    remove_videos(project, VideoSearch(text=name), with_labels=True)
    remove_videos(project, VideoSearch(text="s2/"), with_labels=True)
    first, _ = sorted(project.backups.glob("before-removing-*"))
    shutil.copy(first, tmp_path / "workbench.sqlite")
    assert contents(tmp_path) == before


def test_a_video_that_nobody_has_worked_on_goes_without_a_question(demo):
    assert (
        remove_videos(Project(demo), VideoSearch(text="s1/unlabelled")) == "1 video taken out of the project."
    )
