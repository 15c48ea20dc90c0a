"""The operations that every change is made of. Applying one returns the one that takes it back.

They are stored as JSON in the change log, so their fields are part of the project format.
"""

import base64
from dataclasses import astuple, dataclass
from typing import Any, TypedDict, cast

import numpy as np
from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from db.models import BoxRun, Review, SegmentRow, Speaker, Track, TrackKind, Video
from db.queries.lanes import segments_near, spans
from db.queries.rows import last_track_number, next_person, save
from vvad.timeline import Label, Origin, Segment
from vvad.tracks import Boxes, rasterise, spans_of

RUN_FRAMES = 4096
"""Boxes are stored in runs of at most this many, so that an edit of a long track rewrites little."""


@dataclass(frozen=True)
class SetSegments:
    """Make these the segments of a range. The range must not cut through a stored segment."""

    track: int
    layer: int
    start: int
    stop: int
    segments: list[Segment]

    def apply(self, session: Session) -> SetSegments:
        """Write the segments, and return the operation that restores the old ones.

        `ConflictError` is raised if the range cuts through a stored segment.
        """
        near = segments_near(session, self.track, self.layer, self.start, self.stop)
        old = [s for s in near if s.start < self.stop and s.stop > self.start]
        if old and (old[0].start < self.start or old[-1].stop > self.stop):
            raise ConflictError
        if old:
            within = (SegmentRow.start >= self.start, SegmentRow.start < self.stop)
            rows_gone = delete(SegmentRow).filter_by(track_id=self.track, layer_id=self.layer).where(*within)
            session.connection().execute(rows_gone)
        if self.segments:
            lane = {"track_id": self.track, "layer_id": self.layer}
            rows = [lane | {name: getattr(s, name) for name in s.__dataclass_fields__} for s in self.segments]
            session.connection().execute(insert(SegmentRow), rows)
        return SetSegments(self.track, self.layer, self.start, self.stop, old)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log."""
        return [
            "segments",
            self.track,
            self.layer,
            self.start,
            self.stop,
            [list(astuple(s)) for s in self.segments],
        ]


@dataclass(frozen=True, eq=False)
class SetBoxes:
    """Make these the boxes from `start` on. A row of NaN means that the face is absent."""

    track: int
    start: int
    boxes: Boxes

    def apply(self, session: Session) -> SetBoxes:
        """Write the boxes, and return the operation that restores the old ones."""
        stop = self.start + len(self.boxes)
        touched = (BoxRun.track_id == self.track, BoxRun.start < stop, BoxRun.stop > self.start)
        stored = spans(session, *touched)[self.track]
        first = min([self.start, *(span.start for span in stored)])
        boxes = rasterise(stored, first, max([stop, *(span.stop for span in stored)]))
        old = boxes[self.start - first : stop - first].copy()
        boxes[self.start - first : stop - first] = self.boxes
        session.execute(delete(BoxRun).where(*touched))
        for offset in range(0, len(boxes), RUN_FRAMES):
            for span in spans_of(boxes[offset : offset + RUN_FRAMES], first + offset):
                session.add(BoxRun(track_id=self.track, start=span.start, stop=span.stop, boxes=span.boxes))
        session.get_one(Video, session.get_one(Track, self.track).video_id).boxes_revision += 1
        return SetBoxes(self.track, self.start, old)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log, with the boxes in Base64."""
        return [
            "boxes",
            self.track,
            self.start,
            base64.b64encode(self.boxes.astype("<f4").tobytes()).decode(),
        ]


class TrackFields(TypedDict, total=False):
    """The columns of a track that an edit can set."""

    speaker_id: int | None
    kind: TrackKind
    detector: str | None
    removed: bool
    merged_into: int | None
    person: int
    settled: bool


@dataclass(frozen=True)
class SetTrack:
    """Set some of a track's columns."""

    track: int
    fields: TrackFields

    def apply(self, session: Session) -> SetTrack:
        """Set the columns, and return the operation that restores their old values."""
        track = session.get_one(Track, self.track)
        old = cast(TrackFields, {name: getattr(track, name) for name in self.fields})
        for name, value in self.fields.items():
            setattr(track, name, value)
        if track.removed != old.get("removed", track.removed) and track.kind != TrackKind.OFF_SCREEN:
            session.get_one(Video, track.video_id).boxes_revision += 1
        return SetTrack(self.track, old)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log."""
        return ["track", self.track, self.fields]


@dataclass(frozen=True)
class SetRemoved:
    """Take some of a video's tracks out of sight, or bring them in. An import makes thousands at once."""

    video: int
    tracks: list[int]
    removed: bool

    def apply(self, session: Session) -> SetRemoved:
        """Hide or show the tracks, and return the operation that reverses this for those that changed."""
        changing = (Track.video_id == self.video, Track.removed != self.removed)
        tracks = sorted(set(session.scalars(select(Track.id).where(*changing))) & set(self.tracks))
        session.execute(update(Track), [{"id": track, "removed": self.removed} for track in tracks])
        session.get_one(Video, self.video).boxes_revision += 1
        return SetRemoved(self.video, tracks, not self.removed)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log."""
        return ["removed", self.video, self.tracks, self.removed]


@dataclass(frozen=True)
class SetReviewed:
    """Record whether a person has looked at this stretch in the review queue."""

    track: int
    start: int
    stop: int
    reviewed: bool

    def apply(self, session: Session) -> SetReviewed:
        """Set or clear the mark, and return the operation that restores what was there."""
        stretch = {"track_id": self.track, "start": self.start, "stop": self.stop}
        row = session.scalar(select(Review).filter_by(**stretch))
        if row is None and self.reviewed:
            session.add(Review(**stretch))
        elif row is not None and not self.reviewed:
            session.delete(row)
        return SetReviewed(self.track, self.start, self.stop, row is not None)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log."""
        return ["reviewed", self.track, self.start, self.stop, self.reviewed]


@dataclass(frozen=True)
class SetSpelling:
    """Spell a speaker's name another way, in every video."""

    speaker: int
    name: str

    def apply(self, session: Session) -> SetSpelling:
        """Rename the speaker, and return the operation that restores the old spelling."""
        speaker = session.get_one(Speaker, self.speaker)
        old, speaker.name = speaker.name, self.name
        return SetSpelling(self.speaker, old)

    def to_json(self) -> list[Any]:
        """Return the list that stands for this operation in the change log."""
        return ["spelling", self.speaker, self.name]


Operation = SetSegments | SetBoxes | SetTrack | SetRemoved | SetReviewed | SetSpelling


class ConflictError(Exception):
    """The operation no longer fits what is stored, because another author has edited the same place."""


def from_json(stored: list[Any]) -> Operation:
    """Rebuild an operation from its list in the change log."""
    match stored:
        case ["segments", track, layer, start, stop, rows]:
            segments = [
                Segment(a, b, Label(label), who, Origin(how), by) for a, b, label, who, how, by in rows
            ]
            return SetSegments(track, layer, start, stop, segments)
        case ["boxes", track, start, packed]:
            return SetBoxes(track, start, np.frombuffer(base64.b64decode(packed), "<f4").reshape(-1, 4))
        case ["track", track, fields]:
            return SetTrack(track, fields)
        case ["removed", *fields]:
            return SetRemoved(*fields)
        case ["reviewed", *fields]:
            return SetReviewed(*fields)
        case ["spelling", *fields]:
            return SetSpelling(*fields)
    raise ValueError(f"unknown operation in the change log: {stored[0]}")


def add_track(session: Session, video: int, kind: TrackKind, detector: str | None, *, removed: bool) -> Track:
    """Add and return a track with the video's next number, as a person of its own.

    A change adds it removed and then restores it, which undo reverses.
    """
    number, person = last_track_number(session, video) + 1, next_person(session, video)
    track = Track(video_id=video, number=number, person=person, kind=kind, detector=detector, removed=removed)
    save(session, track)
    return track


def speaker_id(session: Session, name: str) -> int | None:
    """Return the id of the speaker of this name, who is added if new, or None for a blank name.

    Case and spacing do not make a new person.
    """
    name = " ".join(name.split())
    if not name:
        return None
    for known, spelling in session.execute(select(Speaker.id, Speaker.name)):
        if spelling.casefold() == name.casefold():
            return known
    speaker = Speaker(name=name)
    save(session, speaker)
    return speaker.id
