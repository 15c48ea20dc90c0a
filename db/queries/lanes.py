"""Reading tracks with their boxes and labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import case, exists, false, func, select
from sqlalchemy.orm import Session

from db.models import REFERENCE_LAYER, BoxRun, Review, SegmentRow, Track, TrackKind, Video
from db.queries.filters import Filter
from vvad.people.numbering import Membership, number_people
from vvad.timeline import Label, Segment
from vvad.tracks import Span, join

_SEGMENT_COLUMNS = [getattr(SegmentRow, name) for name in Segment.__dataclass_fields__]


@dataclass(frozen=True)
class Lane:
    """A track as it stands, apart from its boxes."""

    id: int
    video_id: int
    number: int
    kind: TrackKind
    detector: str | None
    speaker: str | None
    present: list[tuple[int, int]]
    """The frames in which it has a box."""
    segments: list[Segment]
    split_from: int | None
    person: int
    """The number of its person in the video. All of one person's tracks have the same `speaker`."""
    confidence: float | None
    """How well it fits that person, from 0 to 1, or None unless grouping joined it to other tracks."""


def lanes(
    session: Session,
    *where: Filter,
    layer: int,
    segments_where: Sequence[Filter] = (),
) -> list[Lane]:
    """Return the tracks in sight that pass the filters on `Track` and `Video`, by video and number.

    Each has those of the layer's segments that pass `segments_where`.
    """
    chosen = select(Track.id).join(Video).where(~Track.removed, *where)
    present = presence(session, Track.id.in_(chosen))
    segments: dict[int, list[Segment]] = defaultdict(list)
    rows = select(SegmentRow.track_id, *_SEGMENT_COLUMNS).where(
        SegmentRow.track_id.in_(chosen), SegmentRow.layer_id == layer, *segments_where
    )
    for track, *fields in session.execute(rows.order_by(SegmentRow.track_id, SegmentRow.start)):
        segments[track].append(Segment(*fields))
    tracks = session.scalars(select(Track).where(Track.id.in_(chosen)).order_by(Track.video_id, Track.number))
    found = []
    for _, rows_of_video in groupby(tracks, lambda track: track.video_id):
        of_video = list(rows_of_video)
        people = number_people({t.id: _membership(t, present[t.id]) for t in of_video})
        sizes = Counter(t.person for t in of_video)
        found += [
            Lane(
                t.id,
                t.video_id,
                t.number,
                t.kind,
                t.detector,
                t.speaker.name if t.speaker else None,
                present[t.id],
                segments[t.id],
                t.split_from,
                people[t.id],
                None if t.settled or sizes[t.person] == 1 else t.confidence,
            )
            for t in of_video
        ]
    return found


def unlabelled_lanes(session: Session, video: int) -> list[Lane]:
    """Return a video's tracks that are in sight, by number, without loading their labels."""
    return lanes(session, Video.id == video, layer=REFERENCE_LAYER, segments_where=[false()])


def _membership(track: Track, present: list[tuple[int, int]]) -> Membership:
    return Membership(track.person, track.speaker.name if track.speaker else None, present)


def presence(session: Session, *where: Filter) -> dict[int, list[tuple[int, int]]]:
    """Return by id the ranges of frames in which each track that passes the filters has a box."""
    present: dict[int, list[tuple[int, int]]] = defaultdict(list)
    runs = select(BoxRun.track_id, BoxRun.start, BoxRun.stop).join(Track).where(*where)
    for track, start, stop in session.execute(runs.order_by(BoxRun.track_id, BoxRun.start)):
        ranges = present[track]
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, stop))
    return present


def labelled_out_of_view() -> Filter:
    """Keep the videos in which a face has a reference label on a frame in which it has no box."""
    first = case((BoxRun.start > SegmentRow.start, BoxRun.start), else_=SegmentRow.start)
    last = case((BoxRun.stop < SegmentRow.stop, BoxRun.stop), else_=SegmentRow.stop)
    beside = (
        BoxRun.track_id == SegmentRow.track_id,
        BoxRun.start < SegmentRow.stop,
        BoxRun.stop > SegmentRow.start,
    )
    covered = select(func.coalesce(func.sum(last - first), 0)).where(*beside).correlate(SegmentRow)
    faces = (Track.video_id == Video.id, ~Track.removed, Track.kind != TrackKind.OFF_SCREEN)
    labels = (SegmentRow.track_id == Track.id, SegmentRow.layer_id == REFERENCE_LAYER)
    uncovered = covered.scalar_subquery() < SegmentRow.stop - SegmentRow.start
    return exists().where(*faces, *labels, uncovered).correlate(Video)


def segments_near(session: Session, track: int, layer: int, start: int, stop: int) -> list[Segment]:
    """Return the segments that overlap or touch the range, whole and in order."""
    rows = select(*_SEGMENT_COLUMNS).where(
        SegmentRow.track_id == track,
        SegmentRow.layer_id == layer,
        SegmentRow.start <= stop,
        SegmentRow.stop >= start,
    )
    return [Segment(*fields) for fields in session.execute(rows.order_by(SegmentRow.start))]


def scorable_frames(session: Session, *where: Filter, layer: int) -> dict[int, int]:
    """Count by video id the frames of its faces that are labelled speaking or silent in the layer."""
    rows = (
        select(Video.id, func.sum(SegmentRow.stop - SegmentRow.start))
        .select_from(SegmentRow)
        .join(Track)
        .join(Video)
    )
    labels = (SegmentRow.layer_id == layer, SegmentRow.label != Label.IGNORE)
    faces = (~Track.removed, Track.kind != TrackKind.OFF_SCREEN)
    return dict(session.execute(rows.where(*labels, *faces, *where).group_by(Video.id)).all())


def reviewed(session: Session, *where: Filter) -> dict[int, list[tuple[int, int]]]:
    """Return by track id the stretches that were looked at in the review queue."""
    by_track = defaultdict(list)
    for track, start, stop in session.execute(
        select(Review.track_id, Review.start, Review.stop).where(*where)
    ):
        by_track[track].append((start, stop))
    return by_track


def spans(session: Session, *where: Filter) -> dict[int, list[Span]]:
    """Return by track id the boxes that pass the filters on `BoxRun`, `Track` and `Video`."""
    by_track: dict[int, list[Span]] = defaultdict(list)
    rows = select(BoxRun.track_id, BoxRun.start, BoxRun.boxes).join(Track).join(Video).where(*where)
    for track, start, boxes in session.execute(rows.order_by(BoxRun.track_id, BoxRun.start)):
        by_track[track].append(Span(start, boxes))
    return defaultdict(list, {track: join(parts) for track, parts in by_track.items()})


def spans_between(session: Session, start: int, stop: int, *where: Filter) -> dict[int, list[Span]]:
    """Return what `spans` does, but only the stored runs of boxes that reach into this range of frames."""
    return spans(session, *where, BoxRun.start < stop, BoxRun.stop > start)


def layers_on(session: Session, track: int) -> list[int]:
    """Return the ids of the layers that have a label on the track, in order."""
    return sorted(session.scalars(select(SegmentRow.layer_id).where(SegmentRow.track_id == track).distinct()))
