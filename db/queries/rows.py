"""Single rows of videos, datasets, tracks and speakers. What is set on a row is stored when its transaction ends."""

from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.models import Base, BoxRun, Dataset, Identity, Speaker, Track, TrackKind, Video


def project_key(session: Session) -> str:
    """Return the random key that tells this project from any other."""
    return session.scalars(select(Identity.key)).one()


def save(session: Session, row: Base) -> None:
    """Write a new or changed row now, so that it has its id, and what it no longer holds is free for others."""
    session.add(row)
    session.flush()


def get_video(session: Session, video: int) -> Video:
    """Return the video with this id, which must exist."""
    return session.get_one(Video, video)


def find_video(session: Session, video: int) -> Video | None:
    """Return the video with this id, or None if the project does not have it."""
    return session.get(Video, video)


def free_names(session: Session, videos: Iterable[int]) -> None:
    """Give these videos random names, so that they can take each other's."""
    for video in videos:
        get_video(session, video).name = uuid4().hex
    session.flush()


def dataset_rows(session: Session) -> list[Dataset]:
    """Return every dataset."""
    return list(session.scalars(select(Dataset)))


def dataset_at(session: Session, root: Path) -> Dataset | None:
    """Return the oldest dataset that has this stored path as its folder, if any has."""
    return session.scalar(select(Dataset).where(Dataset.root == root).order_by(Dataset.id).limit(1))


def get_track(session: Session, track: int) -> Track:
    """Return the track with this id, which must exist."""
    return session.get_one(Track, track)


def find_track(session: Session, track: int) -> Track | None:
    """Return the track with this id, or None if the project does not have it."""
    return session.get(Track, track)


def numbered_track(session: Session, video: int, number: int) -> Track | None:
    """Return the video's track with this number, in sight or not, if it has one."""
    return session.scalar(select(Track).where(Track.video_id == video, Track.number == number))


def off_screen_track(session: Session, video: int) -> Track | None:
    """Return the track of the video's off-screen lane, in sight or not, if that has ever had a label.

    A person's own off-screen speech is on another track, which is `settled`.
    """
    unclaimed = (Track.video_id == video, Track.kind == TrackKind.OFF_SCREEN, ~Track.settled)
    return session.scalar(select(Track).where(*unclaimed).order_by(Track.number).limit(1))


def next_person(session: Session, video: int) -> int:
    """Return a number for a new person of the video: one above any that a track has, in sight or not."""
    return (session.scalar(select(func.max(Track.person)).where(Track.video_id == video)) or 0) + 1


def last_track_number(session: Session, video: int) -> int:
    """Return the highest number that a track of the video has, in sight or not, or 0."""
    return session.scalar(select(func.max(Track.number)).where(Track.video_id == video)) or 0


def has_tracks_by(session: Session, detector: str) -> bool:
    """Say whether any of the project's tracks was made by this face detector."""
    return session.scalar(select(Track.id).where(Track.detector == detector).limit(1)) is not None


def first_boxes(session: Session, video: int, track: int | None) -> BoxRun | None:
    """Return the first run of boxes of a track, or with None of the first face that is in sight in the video."""
    runs = select(BoxRun).join(Track).where(Track.video_id == video)
    runs = runs.where(Track.id == track if track else (Track.kind == TrackKind.FACE) & ~Track.removed)
    return session.scalar(runs.order_by(Track.number, BoxRun.start).limit(1))


def speaker_names(session: Session) -> list[str]:
    """Return the names that tracks in sight have, in order."""
    borne = Speaker.id.in_(select(Track.speaker_id).where(~Track.removed))
    return list(session.scalars(select(Speaker.name).where(borne).order_by(Speaker.name)))


def speaker_name(session: Session, speaker: int) -> str:
    """Return the name of the speaker with this id."""
    return session.get_one(Speaker, speaker).name
