"""A file that changes under the project never gives it wrong pictures, and its old labels never pass for the new one's."""

import json
import shutil
from functools import partial

import av
import pytest

from dashboard.workflows.add import add, preparing
from dashboard.workflows.detect import detect
from dashboard.workflows.export import export
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from dashboard.workflows.work import Work
from tests.support.clips import number_in, numbered, steady, tiny_clip, write_clip
from tests.support.running import query, table
from vvad.describing import describe
from vvad.errors import BadFileError
from vvad.formats.records import WriteOptions
from vvad.methods.registry import create
from vvad.tracked import TrackedVideo
from vvad.video.fingerprint import CHANGED
from vvad.video.source import probe

SPEAKER = Selection(speakers=["s1"])
SMALL = WriteOptions(size=(32, 32))


@pytest.mark.parametrize("added_again", [False, True])
def test_a_replaced_video_is_left_out_of_exports_by_name(demo, work, tmp_path, added_again):
    project, videos = Project(demo), demo / "media/demo"
    (videos / "s1/clip-1.align").unlink()
    shutil.copyfile(videos / "s2/clip-1.mp4", videos / "s1/clip-1.mp4")
    if added_again:
        add(project, work, [videos])
    for name in ("clips", "ava", "csv", "json"):
        (note,) = export(project, work, name, tmp_path / name, SPEAKER, SMALL).notes
        assert "labels of 1 video are for a file that has since been replaced: s1/clip-1.mp4" in note
    assert {row["source_video"] for row in table(tmp_path / "clips/manifest.csv")} == {"s1/clip-2.mp4"}
    assert {row["video"] for row in table(tmp_path / "csv/segments.csv")} == {"s1/clip-2.mp4"}
    ava = "".join(path.read_text() for path in (tmp_path / "ava").rglob("*.csv"))
    assert ("clip-1" in ava, "clip-2" in ava) == (False, True)
    (document,) = (tmp_path / "json").iterdir()
    written = {video["fingerprint"] for video in json.loads(document.read_text())["videos"]}
    assert (
        query(demo, "SELECT fingerprint FROM videos WHERE name LIKE 's1/clip-1%' ORDER BY id")[0][0]
        in written
    )


def test_a_missing_file_costs_only_its_clips_and_none_of_its_labels(demo, work, tmp_path):
    project = Project(demo)
    (demo / "media/demo/s1/clip-1.mp4").unlink()
    export(project, work, "csv", tmp_path / "csv", SPEAKER)
    assert {row["video"] for row in table(tmp_path / "csv/segments.csv")} == {
        "s1/clip-1.mp4",
        "s1/clip-2.mp4",
    }
    assert work.problems == []
    export(project, work, "clips", tmp_path / "clips", SPEAKER, SMALL)
    assert {row["source_video"] for row in table(tmp_path / "clips/manifest.csv")} == {"s1/clip-2.mp4"}
    (problem,) = work.problems
    assert "clip-1.mp4: left out, because the file is gone" in problem


@pytest.mark.parametrize("in_the_end", ["first", "second"])
def test_a_file_that_is_replaced_while_it_is_added_is_never_stored_half_and_half(
    tmp_path, workers, monkeypatch, in_the_end
):
    # Without compression the two files have their frames at the same places, so the decoder notices nothing.
    numbers = {"first": range(40), "second": range(100, 140)}
    for name, shown in numbers.items():
        images = [numbered(n, (96, 72)) for n in shown]
        write_clip(tmp_path / f"{name}.avi", images, steady(40), codec="rawvideo")
    path, project = (
        shutil.copyfile(tmp_path / "first.avi", tmp_path / "talk.avi"),
        Project(tmp_path / "project"),
    )
    monkeypatch.setattr(preparing, "probe", partial(probe, chunk_seconds=0.2))
    publish, work = preparing._publish, Work(workers)

    def publish_then_replace(*arguments):
        publish(*arguments)
        shutil.copyfile(tmp_path / "second.avi", tmp_path / "draft").replace(path)

    with monkeypatch.context() as patch:
        patch.setattr(preparing, "_publish", publish_then_replace)
        assert add(project, work, [path]) == []
    assert work.problems == [f"{path}: {CHANGED}"]
    shutil.copyfile(tmp_path / f"{in_the_end}.avi", path)
    (video,) = add(project, Work(workers), [path])
    (copy,) = project.cache.glob(f"videos/{video}-*/*.mp4")
    with av.open(copy) as container:
        shown = [number_in(frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)]
    assert shown == list(numbers[in_the_end])


def test_a_file_that_changes_while_it_is_scored_or_described_gives_no_result(work, tmp_path, monkeypatch):
    path, score = tiny_clip(tmp_path / "clip.mp4"), TrackedVideo.score

    def grow(*_):
        with path.open("ab") as file:
            file.write(bytes(8))

    monkeypatch.setattr(TrackedVideo, "score", lambda *arguments: grow() or score(*arguments))
    assert detect(work, [path], create("luminance"), tmp_path / "scores.csv") == {}
    assert work.problems == [f"{path}: {CHANGED}"]
    with pytest.raises(BadFileError, match=CHANGED):
        list(describe(path, "dt", report=grow))
