"""A video's faces and people as they would be after an import."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from db.history.changes import has_standing_edits
from db.history.edits import whole_frame_span
from db.history.import_log import placements
from db.models import TrackKind, Video
from db.queries.filters import TRACK_IN_SIGHT, is_track, is_video
from db.queries.lanes import lanes, segments_near, spans
from db.queries.rows import last_track_number, numbered_track
from db.store import Session
from vvad import timeline
from vvad.faces.matching import match_to_tracks
from vvad.formats.naming import tier_name
from vvad.formats.parsing.incoming import VideoFacts
from vvad.people.labels import labels_of_person
from vvad.timeline import Label, Segment
from vvad.tracks import Curve, Span, join, rasterise, spans_of


@dataclass(eq=False)
class DraftFace:
    """A face as it would be after the import. `track` is None for a new one, and what is named `old` is as stored."""

    track: int | None
    number: int
    kind: TrackKind
    person: int
    """The number that its person has in the draft."""
    group: int
    """The number that is stored for that so far, or that a new face is made with."""
    settled: bool = False
    detector: str | None = None
    speaker: str | None = None
    spans: list[Span] = field(default_factory=list)
    old_segments: list[Segment] = field(default_factory=list)
    old_spans: list[Span] = field(default_factory=list)
    strokes: list[Segment] = field(default_factory=list)
    """What the files say, in order."""
    quiet: list[tuple[int, int]] = field(default_factory=list)
    """Silent unless a stroke says otherwise."""
    fields: dict[str, object] = field(default_factory=dict)
    """Columns of its track that change."""
    restored: bool = False
    """Whether the strokes are all of its labels, as they are."""
    gains_name: bool = False
    """Whether it had no name, and takes the files'. The rest of its person does so when the import is stored."""
    stated_speaker: str | None = None
    stated_boxes: list[tuple[int, int]] = field(default_factory=list)
    """The name that the files give it, and the frames in which they give it a box, new or not."""

    @property
    def present(self) -> list[tuple[int, int]]:
        """Return the ranges of frames in which it has a box."""
        return [(span.start, span.stop) for span in self.spans]

    @property
    def stored_group(self) -> int:
        """Return the number that will be stored for its person."""
        return cast(int, self.fields.get("person", self.group))

    def said(self, author: str) -> list[Segment]:
        """Return all that the files say of it: the strokes, laid over silence that is signed by `author`."""
        quiet: list[Segment] = []
        for start, stop in sorted(self.quiet):
            if (start := max(start, quiet[-1].stop if quiet else 0)) < stop:
                quiet.append(Segment(start, stop, Label.SILENT, author, timeline.Origin.IMPORTED))
        return timeline.paint(quiet, self.strokes) if quiet else self.strokes

    def fill(self, more: list[Span], start: int, stop: int) -> None:
        """Take these boxes in the frames of the range in which it has none."""
        ours, theirs = rasterise(self.spans, start, stop), rasterise(more, start, stop)
        self.stated_boxes += [(span.start, span.stop) for span in spans_of(theirs, start)]
        if gained := spans_of(np.where(np.isnan(ours), theirs, np.nan), start):
            self.spans = join(sorted(self.spans + gained, key=lambda span: span.start))


@dataclass(eq=False)
class DraftPerson:
    """The tracks of one person, in the order of their numbers."""

    number: int
    faces: list[DraftFace] = field(default_factory=list)

    @property
    def speaker(self) -> str | None:
        """Return their name, if they have one or this import has given them one."""
        return next((face.speaker for face in self.faces if face.speaker), None)

    @property
    def title(self) -> str:
        """Return what they are called in a question, such as “Person 2 (Host)”."""
        return tier_name(self.number, self.speaker)

    @property
    def present(self) -> list[tuple[int, int]]:
        """Return the ranges of frames in which any of their tracks has a box."""
        return [within for face in self.faces for within in face.present]

    @cached_property
    def old_labels(self) -> list[Segment]:
        """Return their stored labels, as an export has them."""
        return labels_of_person([face.old_segments for face in self.faces])


@dataclass(frozen=True, eq=False)
class ImportedCurve:
    """A score table's curve for one face: with its own boxes, or else on one of our tracks."""

    method: str
    scores: Curve
    spans: list[Span]
    track: int | None = None


class Draft:
    """One video's faces, people and imported scores, which planning changes in memory only."""

    def __init__(self, session: Session, video: Video, layer: int) -> None:
        self.video = video
        self.curves: list[ImportedCurve] = []
        self.facts: VideoFacts = {}
        self._session = session
        self._layer = layer
        self.assisted_by: set[str] = set()
        self.unseen_silence = 0
        """Frames that are marked silent while their person is out of view."""
        placed = placements(session, video.id)
        self.faces: list[DraftFace] = []
        self.people: dict[int, DraftPerson] = {}
        stored = spans(session, is_video(video.id), TRACK_IN_SIGHT)
        for lane in lanes(session, is_video(video.id), layer=layer):
            place, boxes = placed[lane.id], stored[lane.id]
            whose = (lane.person, place.group, place.settled)
            self._enter(
                DraftFace(
                    lane.id,
                    lane.number,
                    lane.kind,
                    *whose,
                    lane.detector,
                    lane.speaker,
                    boxes,
                    lane.segments,
                    boxes,
                )
            )
        self._last = last_track_number(session, video.id)
        self._last_person = max([0, *self.people, *(place.group for place in placed.values())])

    @property
    def untouched(self) -> bool:
        """Say whether all that it has came from tracking and from beside its file."""
        pending = any(face.strokes or face.restored or face.track is None for face in self.faces)
        return not (pending or has_standing_edits(self._session, self.video.id))

    def add(
        self, kind: TrackKind, boxes: list[Span], detector: str | None = None, to: DraftPerson | None = None
    ) -> DraftFace:
        """Add and return a face with the video's next number. It is a new person, unless it is given `to` one."""
        self._last += 1
        if to is None:
            number = self.new_person()
            return self._enter(
                DraftFace(None, self._last, kind, number, number, False, detector, None, boxes)
            )
        host = to.faces[0]
        # Grouping again leaves settled tracks together.
        host.fields |= {} if host.settled else {"settled": True}
        host.settled = True
        return self._enter(
            DraftFace(
                None, self._last, kind, to.number, host.stored_group, True, detector, host.speaker, boxes
            )
        )

    def new_person(self) -> int:
        """Return a number for a person that no track has had."""
        self._last_person += 1
        return self._last_person

    def lane(self, kind: TrackKind) -> DraftFace:
        """Return the video's whole-frame track, or its shared off-screen one. It is made if need be."""
        for face in self.faces:
            if face.kind == kind and not (kind == TrackKind.OFF_SCREEN and face.settled):
                return face
        return self.add(kind, [] if kind == TrackKind.OFF_SCREEN else [whole_frame_span(self.video)])

    def voice(self, person: DraftPerson) -> DraftFace:
        """Return the track for a person's speech off screen, which is made if need be."""
        own = (face for face in person.faces if face.kind == TrackKind.OFF_SCREEN)
        return next(own, None) or self.add(TrackKind.OFF_SCREEN, [], to=person)

    def unseen_person(self) -> DraftFace:
        """Add and return an off-screen track that is a new person. A video's first is its shared off-screen lane."""
        shared = any(face.kind == TrackKind.OFF_SCREEN and not face.settled for face in self.faces)
        face = self.add(TrackKind.OFF_SCREEN, [])
        face.settled = shared
        return face

    def regroup(self, people: Mapping[DraftFace, int]) -> None:
        """Give these faces to the people of these numbers. Any other face with such a number gets a new one."""
        numbers = set(people.values())
        self._last_person = max([self._last_person, *numbers])
        faces, self.faces, self.people = self.faces, [], {}
        for face in faces:
            kept = face.group not in numbers or not face.restored
            face.person = people.get(face) or (face.group if kept else self.new_person())
            if face.person != face.group:
                face.fields["person"] = face.person
            self._enter(face)

    def numbered(self, number: int) -> DraftFace:
        """Return the face of this number, which is brought back or made if it is not in sight."""
        if in_sight := [face for face in self.faces if face.number == number]:
            return in_sight[0]
        person, session = self.new_person(), self._session
        face = DraftFace(None, number, TrackKind.FACE, person, person)
        if hidden := numbered_track(session, self.video.id, number):
            face.track, face.fields = hidden.id, {"removed": False, "merged_into": None}
            face.group, face.settled = hidden.person, hidden.settled
            face.old_spans = spans(session, is_track(hidden.id))[hidden.id]
            face.old_segments = segments_near(session, hidden.id, self._layer, 0, self.video.frame_count)
        self._last = max(self._last, number)
        return self._enter(face)

    def _enter(self, face: DraftFace) -> DraftFace:
        self.faces.append(face)
        self.people.setdefault(face.person, DraftPerson(face.person)).faces.append(face)
        return face

    def by_boxes(self, boxed: list[list[Span]]) -> Iterator[list[tuple[int, int, DraftFace]]]:
        """Yield for each tier's boxes the ranges of frames and the faces that they show.

        No two tiers get one face at one time.
        """
        known = [face for face in self.faces if face.spans]
        extents = np.array([(face.spans[0].start, face.spans[-1].stop) for face in known]).reshape(-1, 2)
        taken: dict[DraftFace, list[Span]] = {face: [] for face in known}
        for tier_spans in boxed:
            near = np.flatnonzero(
                (extents[:, 0] < tier_spans[-1].stop) & (extents[:, 1] > tier_spans[0].start)
            )
            free = {known[n]: known[n].spans for n in near if not _meet(taken[known[n]], tier_spans)}
            parts = match_to_tracks(tier_spans, free)
            for start, stop, face in parts:
                taken[face] += spans_of(rasterise(tier_spans, start, stop), start)
            yield parts


def _meet(a: list[Span], b: list[Span]) -> bool:
    start, stop = b[0].start, b[-1].stop
    near = [span for span in a if span.start < stop and span.stop > start]
    return bool(near) and not np.isnan(rasterise(near, start, stop) + rasterise(b, start, stop)).all()
