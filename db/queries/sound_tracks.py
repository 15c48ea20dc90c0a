"""Queries on what the videos' layouts say of their sound."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.models import Video
from db.queries.catalogue import VideoFile, video_files
from db.queries.filters import READY
from db.queries.search import VideoSearch, matching


def without_sound_tracks(session: Session) -> list[VideoFile]:
    """List the prepared videos whose layouts do not list their sound tracks, as those of version 0.1.0 do not."""
    return video_files(session, Video.frame_count > 0, Video.layout["sound_tracks"].as_string().is_(None))


def with_several_sound_tracks(session: Session, search: VideoSearch) -> list[Video]:
    """List those of the chosen videos that are ready and have a second sound track, by name."""
    second = Video.layout[("sound_tracks", 1, "title")].as_string().is_not(None)
    videos = select(Video).where(matching(search), READY, second)
    return list(session.scalars(videos.order_by(Video.name)))
