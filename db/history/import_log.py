"""The list of imports, and the rows that an import writes outside the change log."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from db.history.operations import RUN_FRAMES
from db.models import BoxRun, Change, ChangeState, Import, ImportedScores, SegmentRow, Track, TrackKind
from vvad.timeline import Segment
from vvad.tracks import Span


class NewTrack(NamedTuple):
    """A track that an import brings whole."""

    number: int
    kind: TrackKind
    group: int
    settled: bool
    detector: str | None
    speaker_id: int | None
    spans: list[Span]
    segments: list[Segment]


class Placement(NamedTuple):
    """What is stored of whose a track is."""

    group: int
    speaker_id: int | None
    settled: bool
    removed: bool


def placements(session: Session, video: int) -> dict[int, Placement]:
    """Return the placement of each of a video's tracks, in sight or not, by id in the order of their numbers."""
    columns = select(Track.id, Track.person, Track.speaker_id, Track.settled, Track.removed)
    rows = session.execute(columns.where(Track.video_id == video).order_by(Track.number))
    return {row[0]: Placement._make(row[1:]) for row in rows}


def first_of_group(session: Session, video: int, group: int) -> Track | None:
    """Return the first of the video's tracks in sight that have this group, if any has."""
    members = select(Track).filter_by(video_id=video, person=group, removed=False)
    return session.scalar(members.order_by(Track.number).limit(1))


def author_of(record: Import) -> str:
    """Return the author of an import's changes, which no person's undo reaches."""
    return f"import {record.id}"


def standing(session: Session, *, after: int = 0) -> list[Import]:
    """Return the imports that have not been undone and whose ids are above `after`, oldest first."""
    return list(session.scalars(select(Import).where(~Import.undone, Import.id > after).order_by(Import.id)))


def earlier_namesakes(session: Session, record: Import) -> list[Import]:
    """Return the earlier imports with the same title that have not been undone."""
    namesakes = select(Import).where(~Import.undone, Import.title == record.title, Import.id < record.id)
    return list(session.scalars(namesakes))


def changed_videos(session: Session, record: Import) -> set[int]:
    """Return the ids of the videos in which a change of this import's stands."""
    changed = select(Change.video_id).filter_by(author=author_of(record), state=ChangeState.DONE)
    return set(session.scalars(changed))


def discard(session: Session, record: Import) -> None:
    """Take an import off the list, as if it had never been made. It must have changed nothing."""
    session.delete(record)


def add_scores(session: Session, scores: Iterable[ImportedScores]) -> None:
    """Store the scores that an import brings."""
    session.add_all(scores)


def mark_undone(session: Session, record: Import) -> None:
    """Delete the import's scores, and list it as undone. Its changes must have been stepped back."""
    session.execute(delete(ImportedScores).where(ImportedScores.import_id == record.id))
    record.undone = True


def insert_hidden(session: Session, video: int, tracks: list[NewTrack], *, layer: int) -> list[int]:
    """Store new tracks whole but out of sight, so that the log need only hold their appearing. Return their ids."""
    track_rows = [
        {
            "video_id": video,
            "removed": True,
            "number": t.number,
            "person": t.group,
            "settled": t.settled,
            "kind": t.kind,
            "detector": t.detector,
            "speaker_id": t.speaker_id,
        }
        for t in tracks
    ]
    session.execute(insert(Track).execution_options(render_nulls=True), track_rows)
    ids = dict(session.execute(select(Track.number, Track.id).where(Track.video_id == video)).all())
    boxes: list[dict[str, object]] = [
        {"track_id": ids[t.number], "start": s.start + n, "stop": min(s.start + n + RUN_FRAMES, s.stop)}
        | {"boxes": s.boxes[n : n + RUN_FRAMES]}
        for t in tracks
        for s in t.spans
        for n in range(0, len(s.boxes), RUN_FRAMES)
    ]
    segments: list[dict[str, object]] = [
        {"track_id": ids[t.number], "layer_id": layer}
        | {name: getattr(s, name) for name in Segment.__slots__}
        for t in tracks
        for s in t.segments
    ]
    if boxes:
        session.execute(insert(BoxRun).execution_options(render_nulls=True), boxes)
    if segments:
        session.execute(insert(SegmentRow).execution_options(render_nulls=True), segments)
    return [ids[track.number] for track in tracks]
