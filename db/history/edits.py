"""What a person can do to labels and tracks, each as the operations that `changes.commit` logs."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from db.history.changes import RefusedEditError
from db.history.operations import (
    Operation,
    SetBoxes,
    SetReviewed,
    SetSegments,
    SetTrack,
    add_track,
)
from db.history.people_edits import name_tracks
from db.models import BoxRun, Layer, Review, Track, TrackKind, Video, VideoState
from db.queries.filters import is_track
from db.queries.lanes import layers_on, presence, reviewed, segments_near, spans, spans_between
from vvad import timeline
from vvad.timeline import Segment
from vvad.tracks import Boxes, Span, overlap, rasterise

_FADE_FRAMES = 12


def paint(
    session: Session, track: int, strokes: list[Segment], *, layer: int, keep: bool = False
) -> Iterator[Operation]:
    """Lay ordered strokes on a track. With `keep`, only where it has no label."""
    if strokes:
        start, stop = strokes[0].start, strokes[-1].stop
        old = segments_near(session, track, layer, start, stop)
        laid = timeline.intersect(strokes, timeline.gaps(old, start, stop)) if keep else strokes
        yield from rewrite(track, layer, old, timeline.paint(old, laid))


def erase(session: Session, track: int, start: int, stop: int, *, layer: int) -> Iterator[Operation]:
    """Remove the layer's labels from frames `start` to `stop - 1` of a track."""
    old = segments_near(session, track, layer, start, stop)
    yield from rewrite(track, layer, old, timeline.erase(old, start, stop))


def split_segment(
    session: Session, track: int, frame: int, instead_of: int | None = None, *, layer: int
) -> Iterator[Operation]:
    """Cut the segment at `frame`. An earlier cut at `instead_of` is closed, so that the cut moves."""
    edges = (frame, frame if instead_of is None else instead_of)
    old = segments_near(session, track, layer, min(edges), max(edges))
    whole: list[Segment] = []
    for s in old:
        alike = s.start == instead_of and whole and whole[-1] == s.over(whole[-1].start, s.start)
        whole.append(s.over(whole.pop().start, s.stop) if alike else s)
    cuts = (
        (s, a, b) for s in whole for a, b in ((s.start, min(frame, s.stop)), (max(frame, s.start), s.stop))
    )
    halves = [s.over(a, b) for s, a, b in cuts if a < b]
    yield from rewrite(track, layer, old, halves)


def set_removed(track: int, removed: bool) -> Iterator[Operation]:
    """Take a track out of sight with its boxes and labels, or bring it back."""
    yield SetTrack(track, {"removed": removed})


def new_track(
    session: Session, video: Video, kind: TrackKind, detector: str | None, boxes: list[Span]
) -> tuple[int, list[Operation]]:
    """Add a hidden track. Return its id, and the operations that bring it into sight with these boxes."""
    track = add_track(session, video.id, kind, detector, removed=True)
    return track.id, [
        *set_removed(track.id, False),
        *(SetBoxes(track.id, span.start, span.boxes) for span in boxes),
    ]


def whole_frame_track(session: Session, video: Video) -> tuple[int, list[Operation]]:
    """Return the id of the video's whole-frame track, and the operations that make it if there is none."""
    _require_ready(video, "take a whole-frame track")
    whole = (Track.video_id == video.id, Track.kind == TrackKind.WHOLE_FRAME, ~Track.removed)
    if present := session.scalar(select(Track.id).where(*whole)):
        return present, []
    return new_track(session, video, TrackKind.WHOLE_FRAME, None, [whole_frame_span(video)])


def whole_frame_span(video: Video) -> Span:
    """Return a box around the whole picture for each of the video's frames."""
    layout = video.layout or {}
    box = np.array([0, 0, layout["width"], layout["height"]], np.float32)
    return Span(0, np.tile(box, (video.frame_count, 1)))


def split_track(session: Session, video: Video, track: Track, frame: int) -> Iterator[Operation]:
    """Split a track in two. From `frame` on, the boxes and every layer's labels go to a new face."""
    _require_ready(video, "have a face split")
    stored = spans(session, BoxRun.track_id == track.id)[track.id]
    if not stored or not stored[0].start < frame < stored[-1].stop:
        raise RefusedEditError(
            f"To split face {track.number}, go to a frame after its first and not after its last."
        )
    later = [Span(max(s.start, frame), s.boxes[max(frame - s.start, 0) :]) for s in stored if s.stop > frame]
    other, appearing = new_track(session, video, track.kind, track.detector, later)
    session.get_one(Track, other).split_from = track.id
    yield from appearing
    yield from (SetBoxes(track.id, span.start, np.full_like(span.boxes, np.nan)) for span in later)
    for layer in layers_on(session, track.id):
        old = segments_near(session, track.id, layer, frame, video.frame_count)
        yield from rewrite(other, layer, [], timeline.crop(old, frame, video.frame_count))
        yield from rewrite(track.id, layer, old, timeline.erase(old, frame, video.frame_count))
    yield from _copy_reviews(session, track.id, other)


def merge_tracks(session: Session, video: Video, track: Track, into: Track) -> Iterator[Operation]:
    """Merge two tracks, so that `into` gains the other's boxes, labels and speaker wherever it has none.

    `RefusedEditError` is raised if their names or labels differ, or if they are in view apart at the same time.
    """
    _require_ready(video, "have faces merged")
    both = f"Faces {track.number} and {into.number}"
    if track.id == into.id or track.kind != into.kind:
        raise RefusedEditError(f"{both} cannot be merged: they must be two lanes of one kind.")
    if track.speaker and into.speaker and track.speaker is not into.speaker:
        names = f"“{track.speaker.name}” and “{into.speaker.name}”"
        raise RefusedEditError(f"{both} are named {names}. To merge them, clear the wrong name first.")
    stored = spans(session, BoxRun.track_id.in_([track.id, into.id]))
    for span in stored[track.id]:
        kept = rasterise(stored[into.id], span.start, span.stop)
        shared = np.flatnonzero(~np.isnan(kept[:, 0]))
        if sum(overlap(kept[i], span.boxes[i]) == 0 for i in shared) > _FADE_FRAMES:
            raise RefusedEditError(f"{both} are in view at the same time, in different places.")
        yield SetBoxes(into.id, span.start, np.where(np.isnan(kept), span.boxes, kept))
    for layer in layers_on(session, track.id):
        theirs, ours = (segments_near(session, t.id, layer, 0, video.frame_count) for t in (track, into))
        if clashes := timeline.clashes(theirs, ours):
            where = f"frame {clashes[0].start} in the layer “{session.get_one(Layer, layer).name}”"
            raise RefusedEditError(f"{both} have different labels at {where}. Make them agree first.")
        yield from paint(session, into.id, theirs, keep=True, layer=layer)
    yield from _copy_reviews(session, track.id, into.id)
    if track.speaker and not into.speaker:
        yield from name_tracks(session, [into.id], track.speaker.name)
    yield SetTrack(track.id, {"removed": True, "merged_into": into.id})


def correct_box(
    session: Session, video: Video, track: int, frame: int, box: Boxes, start: int, stop: int
) -> Iterator[Operation]:
    """Move the box at `frame`, and those from `start` to `stop` with it. The change fades out on either side."""
    first, last = max(start - _FADE_FRAMES, 0), min(stop + _FADE_FRAMES, video.frame_count)
    stored = spans_between(session, first, last, is_track(track))
    boxes = rasterise(stored[track], first, last)
    share = np.interp(
        np.arange(first, last), [start - _FADE_FRAMES - 1, start, stop - 1, stop + _FADE_FRAMES], [0, 1, 1, 0]
    )
    boxes += np.nan_to_num(box - boxes[frame - first]) * share[:, None].astype(np.float32)
    boxes[np.isnan(boxes[:, 0]) & (share == 1)] = box
    boxes[:, 2:] = np.maximum(boxes[:, 2:], 4)
    yield SetBoxes(track, first, boxes)


def _copy_reviews(session: Session, track: int, to: int) -> Iterator[Operation]:
    """What was looked at in the review queue stays looked at, on the frames that `to` has."""
    present = presence(session, Track.id == to)[to]
    for start, stop in reviewed(session, Review.track_id == track)[track]:
        for within in timeline.inside(present, start, stop):
            yield SetReviewed(to, *within, True)


def rewrite(track: int, layer: int, old: list[Segment], new: list[Segment]) -> Iterator[Operation]:
    """Turn a lane's `old` segments into the `new` ones.

    Only the run of segments that differs is rewritten, which keeps the log small and undo independent.
    """
    changed = set(old) ^ set(new)
    if changed:
        start, stop = min(s.start for s in changed), max(s.stop for s in changed)
        yield SetSegments(track, layer, start, stop, timeline.crop(new, start, stop))


def _require_ready(video: Video, wish: str) -> None:
    if video.state == VideoState.PREPARING:
        raise RefusedEditError(f"The video can {wish} once it is fully prepared.")
