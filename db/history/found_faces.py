"""Storing the tracks that preparing a video finds. They come by the hundred, and are no part of the change log."""

from collections.abc import Sequence

from sqlalchemy import insert
from sqlalchemy.orm import Session

from db.history.operations import RUN_FRAMES
from db.models import BoxRun, Track, Video
from db.queries.rows import last_track_number, next_person
from vvad.tracks import Span


def add_faces(session: Session, video: Video, faces: Sequence[tuple[str, list[Span]]]) -> list[int]:
    """Add a track, as a person of its own, for each face's detector and boxes, and return their ids in order."""
    if not faces:
        return []
    number, person = last_track_number(session, video.id) + 1, next_person(session, video.id)
    tracks = [
        {"video_id": video.id, "number": number + n, "person": person + n, "detector": detector}
        for n, (detector, _) in enumerate(faces)
    ]
    ids = list(session.scalars(insert(Track).returning(Track.id, sort_by_parameter_order=True), tracks))
    runs = [
        {"track_id": track, "start": start, "stop": start + len(boxes), "boxes": boxes}
        for track, (_, spans) in zip(ids, faces, strict=True)
        for span in spans
        for start in range(span.start, span.stop, RUN_FRAMES)
        for boxes in [span.boxes[start - span.start :][:RUN_FRAMES]]
    ]
    session.execute(insert(BoxRun), runs)
    video.boxes_revision += 1
    return ids
