"""Keeping each video's status true to its file, which may go, come back or change at any time."""

from collections.abc import Iterable
from contextlib import suppress

from dashboard.workflows.project import Project
from db.models import VideoState
from db.queries.catalogue import VideoFile
from db.queries.rows import find_video
from vvad.video.fingerprint import CHANGED, GONE


def record_file_problems(project: Project, videos: Iterable[VideoFile]) -> list[VideoFile]:
    """Record which of these videos' files are gone or changed, and which are back. Return those that are gone."""
    gone, news = [], []
    for video in (video for video in videos if video.state in {VideoState.READY, VideoState.PREPARING}):
        file = project.file_of(video)
        problem, modified_ns = file.problem(), video.modified_ns
        if problem == GONE:
            gone.append(video)
        elif problem is None:  # A file that was only touched, or copied back, need not be read each time.
            with suppress(OSError):
                modified_ns = file.path.stat().st_mtime_ns
        recorded = video.problem if video.problem in {GONE, CHANGED} else None
        if (problem, modified_ns) != (recorded, video.modified_ns):
            news.append((video, problem, modified_ns))
    if news:
        with project.store.write() as session:
            for video, problem, modified_ns in news:
                row = find_video(session, video.id)
                if row is not None and (row.path, row.state) == (video.path, video.state):
                    row.problem, row.modified_ns = problem, modified_ns
    return gone
