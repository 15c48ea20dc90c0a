"""What an export leaves in its folder, and what it says."""

import pytest
from pyannote.database.util import load_rttm

from dashboard.workflows.add import add
from dashboard.workflows.export import download_of, export, export_for_download
from dashboard.workflows.export.folder import draft_in
from dashboard.workflows.importing import import_files
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from tests.support.clips import numbered, steady, write_clip
from tests.support.running import query, stored_segments, table, video_id
from vvad.errors import NotEnoughLabelsError
from vvad.formats.records import WriteOptions

TALK = "conversation.mp4"


@pytest.fixture
def project(demo):
    return Project(demo)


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
        export_for_download(project, work, "key", "ava", Selection(labels=["ignore"]), WriteOptions())
    assert download_of(project, "key") is None


def test_touching_pieces_are_one_turn_unless_the_format_says_where_each_came_from(project, work, tmp_path):
    (tmp_path / "conversation.txt").write_text("0\t1\tspeaking\n")
    import_files(project, work, [tmp_path / "conversation.txt"], Choices(face="1"))
    edit(project, 1, strokes=[(25, 50, "speaking")])
    for name in ("rttm", "csv"):
        export(project, work, name, tmp_path)
    turns = load_rttm(tmp_path / "speech.rttm")["conversation"].itersegments()
    assert [tuple(turn) for turn in turns] == [(0, 2)]
    assert [row["origin"] for row in table(tmp_path / "segments.csv") if row["video"] == TALK] == [
        "imported",
        "drawn",
    ]


@pytest.fixture
def slow(work, tmp_path):
    """A video at 5 frames a second with a dot in its name. Its face is in view in 10 frames, and labelled in 13."""
    write_clip(tmp_path / "in/take.2.mp4", (numbered(n, (64, 64)) for n in range(15)), steady(15, 5))
    project = Project(tmp_path / "slow")
    add(project, work, [tmp_path / "in"])
    rows = "".join(f"{n},{'8,8,48,48' if n < 10 else ',,,'},speaking\n" for n in range(13))
    (tmp_path / "take.2.csv").write_text(f"frame,x,y,width,height,label\n{rows}")
    import_files(project, work, [tmp_path / "take.2.csv"])
    return project


def test_the_notes_count_labels_out_of_view_and_videos_too_slow_to_score(slow, work, tmp_path):
    assert export(slow, work, "eaf", tmp_path).notes == [
        "The face is not in view in 3 labelled frames of those chosen."
    ]
    left_out, rate = export(slow, work, "ava", tmp_path, None, WriteOptions(scores="lips")).notes
    assert left_out.startswith("3 labelled frames left out: their face is not in view")
    assert rate.startswith("1 scored video: under 10 frames a second")


def test_a_recording_has_no_dot_for_dscore_and_is_known_again(slow, work, tmp_path):
    export(slow, work, "rttm", tmp_path / "out")
    assert list(load_rttm(tmp_path / "out/speech.rttm")) == ["take_2"]
    assert (tmp_path / "out/speech.uem").read_text().split()[0] == "take_2"
    (tmp_path / "out/speech.rttm").write_text("SPEAKER take_2 1 0.0 0.4 <NA> <NA> face1 <NA> <NA>\n")
    import_files(slow, work, [tmp_path / "out/speech.rttm"], Choices(existing="replace"))
    assert stored_segments(slow.root, "take.2.mp4", 1)[:2] == [(0, 2, "speaking"), (2, 13, "silent")]
