"""A video's faces as they would be after an import."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from db.history.changes import has_standing_edits
from db.history.edits import whole_frame_span
from db.models import TrackKind, Video
from db.queries.filters import TRACK_IN_SIGHT, is_track, is_video
from db.queries.lanes import lanes, segments_near, spans
from db.queries.rows import last_track_number, numbered_track
from db.store import Session
from vvad import timeline
from vvad.faces.matching import match_to_tracks
from vvad.formats.parsing.incoming import VideoFacts
from vvad.timeline import Label, Segment
from vvad.tracks import Curve, Span, join, rasterise, spans_of


@dataclass(eq=False)
class DraftFace:
    """A face as it would be after the import. `track` is None for a new one, and what is named `old` is as stored."""

    track: int | None
    number: int
    kind: TrackKind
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
    stated_speaker: str | None = None
    stated_boxes: list[tuple[int, int]] = field(default_factory=list)
    """The name that the files give it, and the frames in which they give it a box, new or not."""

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


@dataclass(frozen=True, eq=False)
class ImportedCurve:
    """A score table's curve for one face: with its own boxes, or else on one of our tracks."""

    method: str
    scores: Curve
    spans: list[Span]
    track: int | None = None


class Draft:
    """One video's faces and imported scores, which planning changes in memory only."""

    def __init__(self, session: Session, video: Video, layer: int) -> None:
        self.video = video
        self.curves: list[ImportedCurve] = []
        self.facts: VideoFacts = {}
        self._session = session
        self._layer = layer
        stored = spans(session, is_video(video.id), TRACK_IN_SIGHT)
        self.faces = [
            DraftFace(f.id, f.number, f.kind, f.detector, f.speaker, stored[f.id], f.segments, stored[f.id])
            for f in lanes(session, is_video(video.id), layer=layer)
        ]
        self._last = last_track_number(session, video.id)

    @property
    def untouched(self) -> bool:
        """Say whether all that it has came from tracking and from beside its file."""
        pending = any(face.strokes or face.restored or face.track is None for face in self.faces)
        return not (pending or has_standing_edits(self._session, self.video.id))

    def add(self, kind: TrackKind, boxes: list[Span], detector: str | None = None) -> DraftFace:
        """Add and return a new face with these boxes and the video's next number."""
        self._last += 1
        self.faces.append(DraftFace(None, self._last, kind, detector, None, boxes))
        return self.faces[-1]

    def lane(self, kind: TrackKind) -> DraftFace:
        """Return the video's off-screen or whole-frame lane, which is made if need be."""
        if of_kind := [face for face in self.faces if face.kind == kind]:
            return of_kind[0]
        return self.add(kind, [] if kind == TrackKind.OFF_SCREEN else [whole_frame_span(self.video)])

    def numbered(self, number: int) -> DraftFace:
        """Return the face of this number, which is brought back or made if it is not in sight."""
        if in_sight := [face for face in self.faces if face.number == number]:
            return in_sight[0]
        face, session = DraftFace(None, number, TrackKind.FACE), self._session
        if hidden := numbered_track(session, self.video.id, number):
            face.track, face.fields = hidden.id, {"removed": False, "merged_into": None}
            face.old_spans = spans(session, is_track(hidden.id))[hidden.id]
            face.old_segments = segments_near(session, hidden.id, self._layer, 0, self.video.frame_count)
        self._last = max(self._last, number)
        self.faces.append(face)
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
