"""Queries on the videos' sound: its tracks, and whether it is in step."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.models import Video
from db.queries.catalogue import VideoFile, video_files
from db.queries.filters import READY
from db.queries.search import HAS_SOUND, VideoSearch, matching
from vvad.sync.verdict import Sync

SOUND_UNCHECKED = READY & HAS_SOUND & Video.sync_confidence.is_(None)


def stored_syncs(session: Session) -> dict[str, Sync]:
    """Return by name what was found of each video whose sound has been checked."""
    videos = session.scalars(select(Video).where(Video.sync_confidence.is_not(None)))
    return {video.name: video.sync for video in videos if video.sync}


def without_sound_tracks(session: Session) -> list[VideoFile]:
    """List the prepared videos whose layouts do not list their sound tracks, as those of version 0.1.0 do not."""
    return video_files(session, Video.frame_count > 0, Video.layout["sound_tracks"].as_string().is_(None))


def with_several_sound_tracks(session: Session, search: VideoSearch) -> list[Video]:
    """List those of the chosen videos that are ready and have a second sound track, by name."""
    second = Video.layout[("sound_tracks", 1, "title")].as_string().is_not(None)
    videos = select(Video).where(matching(search), READY, second)
    return list(session.scalars(videos.order_by(Video.name)))
