"""Bringing the videos that version 0.1.0 prepared up to date. It needs their files, so no migration can do it."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, cast

from db.models import Video, VideoLayout
from db.queries.rows import find_video
from db.queries.sound_tracks import without_sound_tracks
from vvad.errors import BadFileError
from vvad.video.indexed import IndexedVideo
from vvad.video.rereading import Rereading, reread

if TYPE_CHECKING:
    from dashboard.workflows.project import Project

_BATCH = 200
_THREADS = 4


def upgrade_videos(project: Project) -> None:
    """Complete their layouts, and delete what is cached of those that now look or sound different.

    A video whose file is away waits until the project is opened, or added to, with the file in place.
    """
    with project.store.read() as session:
        waiting = [video for video in without_sound_tracks(session) if not project.file_of(video).problem()]
    if len(waiting) > _BATCH:
        logging.getLogger("vvad").warning(
            f"Upgrading the project: reading the start of {len(waiting):,} videos."
        )
    for start in range(0, len(waiting), _BATCH):
        with project.store.read() as session:
            rows = [find_video(session, video.id) for video in waiting[start : start + _BATCH]]
            indexed = {row.id: project.indexed(row) for row in rows if row}
        with ThreadPoolExecutor(_THREADS) as threads:
            rereadings = list(threads.map(_reread, indexed.values()))
        with project.store.write(upgrading=True) as session:
            for video_id, rereading in zip(indexed, rereadings, strict=True):
                video = find_video(session, video_id)
                # Another process may have upgraded it meanwhile.
                if rereading and video and video.layout and "sound_tracks" not in video.layout:
                    _clear_cache(project, video, rereading)
                    video.layout = cast(VideoLayout, {**video.layout, **rereading.source.to_json()})


def _reread(video: IndexedVideo) -> Rereading | None:
    try:
        return reread(video)
    except BadFileError:
        return None  # The project must open all the same. Whatever needs the file will say what is wrong.


def _clear_cache(project: Project, video: Video, rereading: Rereading) -> None:
    stale = [project.video_cache(video)] if rereading.pictures_differ or rereading.sound_differs else []
    if rereading.pictures_differ:
        stale += [project.features(video).folder, project.cache / "components"]
    for folder in stale:
        shutil.rmtree(folder, ignore_errors=True)
