import os
import shutil
import sys
from functools import partial

import av
import numpy as np
import pytest

from dashboard.workflows.add import add, open_videos, preparing
from dashboard.workflows.project import Project
from dashboard.workflows.work import CancelledError, Work, WorkerLostError
from tests.support.clips import face_clip, number_in, numbered, steady, write_clip
from tests.support.running import query, stored_segments, vvad
from vvad.video.source import probe

ALIGNED = [(0, 2, "silent"), (2, 6, "speaking"), (6, 10, "silent")]
CLIP_1 = [(0, 10, "silent"), (10, 50, "speaking"), (50, 100, "silent")]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    face_clip(folder / "clip.mp4")
    face_clip(folder / "other.mp4", first=10)
    (folder / "clip.align").write_text("0 2000 sil\n2000 6000 word\n6000 10000 sil\n")
    write_clip(folder / "pair.mp4", [np.hstack([numbered(0, (160, 120), face=True)] * 2)] * 10, steady(10))
    return folder


@pytest.fixture
def place(tmp_path, sources):
    def copy(target, source="clip.mp4"):
        path = tmp_path / "data" / target
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(sources / source, path)

    return copy


def speakers(project):
    sql = "SELECT v.name, s.name FROM videos v JOIN tracks t ON t.video_id = v.id LEFT JOIN speakers s ON s.id = t.speaker_id"
    return dict(query(project.root, sql))


def test_alignments_are_found_in_each_layout_and_never_taken_from_another_speaker(
    project, work, place, tmp_path
):
    layouts = {
        "s1/a.mp4": "s1/a.ALIGN",
        "s2/a.mp4": "s2/align/a.align",
        "video/s3/a.mp4": "alignments/s3/a.align",
    }
    for video, alignment in layouts.items():
        place(video)
        place(alignment, "clip.align")
    place("video/s4/a.mp4")
    add(project, work, [tmp_path / "data"])
    assert work.problems == []
    assert [stored_segments(project.root, name) for name in (*layouts, "video/s4/a.mp4")] == [ALIGNED] * 3 + [
        []
    ]
    assert speakers(project) == {
        "s1/a.mp4": "s1",
        "s2/a.mp4": "s2",
        "video/s3/a.mp4": "s3",
        "video/s4/a.mp4": "s4",
    }


def test_folder_names_are_labels_and_a_faceless_clip_keeps_its_label(project, work, place, tmp_path):
    place("test/Speaking/a.mp4")
    place("test/speaking/two.mp4", "pair.mp4")
    write_clip(
        tmp_path / "data/train/silent/wall.mp4", [numbered(n, (160, 120)) for n in range(20)], steady(20)
    )
    add(project, work, [tmp_path / "data"])
    assert stored_segments(project.root, "test/Speaking/a.mp4") == [(0, 10, "speaking")]
    assert stored_segments(project.root, "train/silent/wall.mp4") == [(0, 20, "silent")]
    assert query(project.root, "SELECT DISTINCT split FROM videos ORDER BY 1") == [("test",), ("train",)]
    assert set(speakers(project).values()) == {None}
    (problem,) = work.problems
    assert "two.mp4: labels not imported, because several faces" in problem


def test_any_file_name_will_do(project, work, place, tmp_path):
    names = ["a b 100%d [1].MP4", "=Ünï 视频 🎬.mp4", "-x'&.mp4"]
    if sys.platform == "linux":
        names += ["concat:a|b.mp4", "line\nbreak.mp4", os.fsdecode(b"latin-\xe9.mp4")]
    for name in names:
        place(name)
    assert len(add(project, work, [tmp_path / "data"])) == len(names)
    assert work.problems == []
    assert query(project.root, "SELECT count(*) FROM tracks") == [(len(names),)]


def test_adding_again_changes_nothing_and_a_moved_folder_keeps_its_labels(project, work, place, tmp_path):
    place("s1/a.mp4")
    place("s1/a.align", "clip.align")
    first = add(project, work, [tmp_path / "data"])
    revision = query(project.root, "SELECT revision FROM videos")
    assert add(project, work, [tmp_path / "data", tmp_path / "data/s1/a.mp4"]) == first
    (tmp_path / "data").rename(tmp_path / "moved")
    assert add(project, work, [tmp_path]) == first
    assert query(project.root, "SELECT revision FROM videos") == revision
    assert query(project.root, "SELECT path FROM videos") == [
        (os.fsencode((tmp_path / "moved/s1/a.mp4").as_posix()),)
    ]


def test_a_replaced_file_is_noticed_and_neither_loses_nor_inherits_labels(project, work, place, tmp_path):
    place("s1/a.mp4")
    alignment = place("s1/a.align", "clip.align")
    add(project, work, [tmp_path / "data"])
    alignment.unlink()
    place("s1/a.mp4", "other.mp4")
    add(project, work, [tmp_path / "data"])
    assert "s1/a.mp4: the file has changed" in work.problems[0]
    assert stored_segments(project.root, "s1/a.mp4") == []
    assert stored_segments(project.root, "s1/a.mp4 (replaced, 1)") == ALIGNED


def test_deleting_the_cache_loses_nothing(demo, work):
    project = Project(demo)
    stored = [query(demo, f"SELECT * FROM {table}") for table in ("tracks", "boxes", "segments")]
    shutil.rmtree(project.cache)
    open_videos(project, work, add(project, work, [demo / "media/demo/s1"]))
    assert work.problems == []
    assert len(list(project.cache.glob("videos/*/playback-100.mp4"))) == 3
    assert [query(demo, f"SELECT * FROM {table}") for table in ("tracks", "boxes", "segments")] == stored


def test_a_long_video_is_usable_early_and_resumes_to_the_same_result(tmp_path, workers, monkeypatch):
    monkeypatch.setattr(preparing, "probe", partial(probe, chunk_seconds=1))
    path = write_clip(
        tmp_path / "long.mp4",
        [numbered(n, (192, 144), face=True) for n in range(210)],
        steady(210),
        options={"g": "30", "sc_threshold": "0"},
    )
    whole, broken, work = Project(tmp_path / "whole"), Project(tmp_path / "broken"), Work(workers)
    add(whole, Work(workers), [path])
    publish = preparing._publish

    def publish_then_cancel(*arguments):
        publish(*arguments)
        work.cancel()

    with monkeypatch.context() as patch:
        patch.setattr(preparing, "_publish", publish_then_cancel)
        with pytest.raises(CancelledError):
            add(broken, work, [path])
    assert query(broken.root, "SELECT state, frame_count FROM videos") == [("preparing", 30)]
    assert query(broken.root, "SELECT start, stop FROM boxes") == [(0, 30)]
    add(broken, Work(workers), [path])
    assert query(broken.root, "SELECT state, frame_count FROM videos") == [("ready", 210)]
    assert query(broken.root, "SELECT count(DISTINCT track_id), sum(stop - start) FROM boxes") == [(1, 210)]
    assert query(broken.root, "SELECT * FROM boxes") == query(whole.root, "SELECT * FROM boxes")
    (copy,) = broken.cache.glob("videos/*/**/*.mp4")
    with av.open(copy) as container:
        assert [number_in(frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)] == list(
            range(210)
        )


def test_a_worker_that_dies_costs_only_its_task(work):
    with pytest.raises(WorkerLostError):
        work.run(os._exit, 1)
    assert work.run(np.add, 1, 2) == 3


def test_removing_videos_asks_before_labels_go_and_leaves_the_rest_whole(demo_on_each):
    def remove(*options):
        return vvad("remove", *options, "--project", demo_on_each)

    others = stored_segments(demo_on_each, "s2/clip-1.mp4")
    assert "labels on 2 of the 3 videos" in remove("--match", "s1/").stderr
    assert "Say which" in remove("--match", " ", "--with-labels").stderr
    assert query(demo_on_each, "SELECT count(*) FROM videos") == [(11,)]
    assert remove("--match", "s1/", "--with-labels").stdout.startswith("3 videos taken out")
    assert query(demo_on_each, "SELECT count(*) FROM videos") == [(8,)]
    assert stored_segments(demo_on_each, "s2/clip-1.mp4") == others != []
    assert (demo_on_each / "media/demo/s1/clip-1.mp4").exists()
    (backup,) = (demo_on_each / "backups").glob("*before-removing-*")
    (restored := demo_on_each / "restored").mkdir()
    shutil.copy(backup, restored / "workbench.sqlite")
    assert stored_segments(restored, "s1/clip-1.mp4") == CLIP_1
    assert Project(restored).key == Project(demo_on_each).key


def test_a_title_that_is_not_utf_8_does_not_keep_a_video_out(demo_videos, tmp_path):
    video = tmp_path / "titled.mp4"
    video.write_bytes(
        (demo_videos / "s1/clip-1.mp4").read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler")
    )
    assert b"\xe9oHandler" in video.read_bytes()
    assert probe(video).packets == 100
