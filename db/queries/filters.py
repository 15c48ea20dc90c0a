"""Named filters. A query that takes them keeps what passes all of them, so callers need know no column."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, exists, select

from db.models import Dataset, Review, SegmentRow, Track, Video, VideoState

Filter = ColumnElement[bool]

OPENABLE: Filter = (Video.frame_count > 0) & (Video.state != VideoState.FAILED)
"""The videos of which at least a part can be labelled."""
NOT_REPLACED: Filter = Video.state != VideoState.REPLACED
READY: Filter = Video.state == VideoState.READY
TRACK_IN_SIGHT: Filter = ~Track.removed


def is_video(video: int) -> Filter:
    """Keep the video with this id."""
    return Video.id == video


def among_videos(videos: Collection[int]) -> Filter:
    """Keep the videos with these ids."""
    return Video.id.in_(videos)


def is_track(track: int) -> Filter:
    """Keep the track with this id."""
    return Track.id == track


def tracks_in(video: int) -> Filter:
    """Keep the tracks of the video with this id."""
    return Track.video_id == video


def reviews_in(video: int) -> Filter:
    """Keep the reviewed stretches of the video with this id."""
    return Review.track_id.in_(select(Track.id).where(Track.video_id == video))


def in_datasets(names: list[str]) -> Filter:
    """Keep the videos of the datasets with these names."""
    return Video.dataset_id.in_(select(Dataset.id).where(Dataset.name.in_(names)))


def has_labels(layer: int) -> Filter:
    """Keep the videos that have a label in this layer, on a track that is in sight."""
    labels = (SegmentRow.track_id == Track.id, SegmentRow.layer_id == layer)
    return exists().where(Track.video_id == Video.id, TRACK_IN_SIGHT, *labels).correlate(Video)
