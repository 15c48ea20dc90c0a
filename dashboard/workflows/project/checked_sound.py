"""Listening to a project's videos, and keeping what is found of their sync."""

from collections.abc import Sequence

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_video
from dashboard.workflows.work import Work
from db.models import Video, VideoState
from db.queries.catalogue import VideoFile, video_files
from db.queries.rows import find_video, get_video
from db.queries.search import Status, VideoSearch, matching
from db.queries.sound_tracks import SOUND_UNCHECKED
from vvad.listening import Listening, listen
from vvad.sync.verdict import Sync
from vvad.tasks import Report
from vvad.tracked import TrackedVideo


def listen_to(project: Project, work: Work, tracked: TrackedVideo, report: Report) -> Listening:
    """Listen to one of the project's videos. Its sync is stored, unless this was only a part of it, or an old track."""
    heard = listen(tracked, work.map, report)
    with project.store.write() as session:
        video = find_video(session, tracked.listing.id)
        if video and video.state == VideoState.READY and _is_as_loaded(project, video, tracked):
            video.sync = heard.sync
    return heard


def check_sound(project: Project, work: Work, text: str, dataset: str | None, status: Status | None) -> None:
    """Find the sync of those of the search's videos that have sound, and have not been checked."""
    with project.store.read() as session:
        videos = video_files(
            session, matching(VideoSearch(text=text, dataset=dataset, status=status)), SOUND_UNCHECKED
        )
    check_sound_of(project, work, videos)


def check_sound_of(project: Project, work: Work, videos: Sequence[VideoFile]) -> list[Sync | None]:
    """Find, store and return each video's sync. One that fails is reported, and gives None."""

    def check(file: VideoFile, report: Report) -> Sync:
        with project.store.read() as session:
            tracked = tracked_video(project, session, get_video(session, file.id))
        return listen_to(project, work, tracked, report).sync

    return work.each("Checking sound", check, [(video, video.name, video.size) for video in videos])


def _is_as_loaded(project: Project, video: Video, tracked: TrackedVideo) -> bool:
    now = project.indexed(video)
    return (now.source, len(now.clock)) == (tracked.video.source, len(tracked.video.clock))
