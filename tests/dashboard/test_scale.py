"""Clusters, hung decoders, whose turn it is, and the cache's limit."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from distributed import LocalCluster

from dashboard.workflows.add import add, open_videos
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import cache_use, trim_cache
from dashboard.workflows.work import Work, WorkerLostError
from dashboard.workflows.workers import VIDEO_IN_HAND, Workers
from tests.support.running import eventually, query, video_id
from vvad.video.playback import picture_at


def test_a_cluster_that_loses_a_worker_gives_the_local_result(demo_videos, work, tmp_path):
    others = shutil.ignore_patterns("clip-2*", "unlabelled*", "conversation*", "s4")
    videos = shutil.copytree(demo_videos, tmp_path / "videos", ignore=others)

    def outcome(name, work):
        project = Project(tmp_path / name)
        add(project, work, [videos])
        runs = evaluate(project, work, ["lips", "multiscale-hmm"])
        assert work.problems == []
        boxes = "SELECT v.name, b.start, b.boxes FROM boxes b JOIN tracks t ON t.id = b.track_id JOIN videos v ON v.id = t.video_id ORDER BY 1, 2"
        return query(project.root, boxes), [
            (run.results["frame"]["confusion"], run.results["frame"]["roc_auc"]) for run in runs
        ]

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
        "local_directory": str(tmp_path),
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Workers(scheduler=cluster.scheduler_address) as workers,
        ThreadPoolExecutor(1) as thread,
    ):
        remote = thread.submit(outcome, "remote", Work(workers))
        eventually(lambda: list(tmp_path.glob("remote/cache/videos/*/playback*")))
        victim = cluster.workers[0]
        eventually(lambda: cluster.scheduler.workers[victim.worker_address].processing)
        os.kill(victim.pid, 9)
        assert not remote.done()
        assert remote.result() == outcome("local", work)


def test_a_file_that_hangs_the_decoder_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("VVAD_HANG_SECONDS", "0.3")
    os.mkfifo(tmp_path / "never.mp4")
    with Workers(1) as workers:
        with pytest.raises(WorkerLostError):
            Work(workers).run(picture_at, tmp_path / "never.mp4", 0)
        assert Work(workers).run(time.sleep, 1) is None, "slow work outside the decoder is left alone"


def test_the_video_being_looked_at_goes_first():
    with Workers(1) as workers:
        workers.prioritise(7)
        tasks = {}
        for video in (1, 2, 3, 7):
            token = VIDEO_IN_HAND.set(video)
            tasks[workers.submit(time.sleep, 0.1)] = video
            VIDEO_IN_HAND.reset(token)
        assert [tasks[task] for task in as_completed(tasks)] == [1, 7, 2, 3]


def test_a_full_cache_gives_up_its_oldest_part_and_makes_it_again(demo, work):
    project, video = Project(demo), video_id(demo, "s1/clip-1.mp4")
    folders = sorted(
        project.cache.glob("videos/*"), key=lambda folder: not folder.name.startswith(f"{video}-")
    )
    for age, folder in enumerate(reversed(folders)):
        os.utime(folder, (0, time.time() - 3600 * age))
    whole = trim_cache(project)
    assert whole == pytest.approx(
        sum(p.stat().st_size for p in project.cache.glob("*/**/*") if p.is_file()) / 1e9
    )
    project.set_setting("cache_gigabytes", whole - 1e-6)
    assert trim_cache(project) == pytest.approx(cache_use(project), abs=1e-6)
    assert [folder.exists() for folder in folders] == [False] + [True] * (len(folders) - 1)
    project.set_setting("cache_gigabytes", 1e-9)
    trim_cache(project)
    assert [folder for folder in folders if folder.exists()] == folders[-1:], "what was just used stays"
    open_videos(project, work, [video])
    assert list(folders[0].glob("playback-100.mp4"))
