"""What an export leaves in its folder, and what it says."""

import pytest

from dashboard.workflows.editing import apply_edits
from dashboard.workflows.export import download_of, export, export_job
from dashboard.workflows.export_folder import draft_in
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from dashboard.workflows.work import Work
from tests.support.in_process import InProcess
from tests.support.running import query, video_id
from vvad.errors import NotEnoughLabelsError
from vvad.formats.records import WriteOptions

TALK = "conversation.mp4"


@pytest.fixture
def project(demo):
    return Project(demo)


@pytest.fixture
def work():
    return Work(InProcess())


def visible(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*"))


def edit(project, face, **fields):
    video = video_id(project.root, TALK)
    ((track,),) = query(project.root, "SELECT id FROM tracks WHERE video_id = ? AND number = ?", video, face)
    change = {"key": repr(fields)[-40:], "video": video, "track": track, "type": "paint"} | fields
    assert apply_edits(project, [change])[0]["saved"]


def test_overwriting_clears_a_wider_export_but_not_what_people_made_or_edited(project, work, tmp_path):
    out = tmp_path / "out"
    for speaker in ("s1", "s2", "s3"):
        export(project, work, "eaf", out, Selection(speakers=[speaker]))
    (out / "s2/clip-1.eaf").write_text("an afternoon's work in ELAN")
    (out / "mine.eaf").write_text("never exported")
    done = export(project, work, "eaf", out, Selection(speakers=["s1"]), overwrite=True)
    assert visible(out) == ["mine.eaf", "s1", "s1/clip-1.eaf", "s1/clip-2.eaf", "s2", "s2/clip-1.eaf"]
    assert done.notes[0].startswith("Kept 1 edited file of the earlier export")


def test_the_listing_of_the_first_release_still_clears_its_clips(project, work, tmp_path):
    out = tmp_path / "out"
    (out / "test/silent").mkdir(parents=True)
    for kept_or_not in (out / "test/silent/old.mp4", tmp_path / "outside.txt"):
        kept_or_not.touch()
    (out / ".vvad-clips-files").write_text("test/silent/old.mp4\n../outside.txt\n")
    chosen = Selection(speakers=["s1"], labels=["speaking"])
    export(project, work, "clips", out, chosen, WriteOptions(size=(16, 16), min_length=1.6), overwrite=True)
    assert ((out / "test").exists(), (tmp_path / "outside.txt").exists()) == (False, True)


def test_a_killed_exports_draft_is_cleared_and_a_running_ones_is_not(project, work, tmp_path):
    out = tmp_path / "out"
    with draft_in(out) as running:
        (out / ".vvad-k1lled_0/files").mkdir(parents=True)
        export(project, work, "csv", out)
        assert {path.name for path in out.iterdir()} == {running.parent.name, "segments.csv"}
    assert [path.name for path in out.iterdir()] == ["segments.csv"]


def test_an_export_without_a_label_is_neither_written_nor_downloaded(project, work, tmp_path):
    with pytest.raises(NotEnoughLabelsError, match="do not fill a window"):
        export(project, work, "clips", tmp_path / "out", None, WriteOptions(window=60))
    assert not (tmp_path / "out").exists()
    edit(project, 1, strokes=[(0, 10, "ignore")])
    with pytest.raises(NotEnoughLabelsError, match="10 labelled frames left out"):
        export_job(project, work, "key", "ava", {"labels": ["ignore"]}, {})
    assert download_of(project, "key") is None
