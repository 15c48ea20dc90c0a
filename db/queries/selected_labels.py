"""The queries behind an export: which videos, lanes and segments a choice of names takes."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from db.models import SegmentRow, Speaker, Track, Video
from db.queries.catalogue import chosen_datasets, videos_with_clocks
from db.queries.filters import OPENABLE, in_datasets
from db.queries.lanes import Lane, lanes, spans
from vvad.errors import WorkbenchError
from vvad.timeline import Label, Origin, Segment
from vvad.tracks import Span

_BATCH = 200
_SEGMENT_COLUMNS = {"annotators": SegmentRow.author, "origins": SegmentRow.origin, "labels": SegmentRow.label}


class LabelTotal(NamedTuple):
    """How much of one label is selected."""

    label: str
    segments: int
    frames: int
    videos: int


class SelectedLane(NamedTuple):
    """A lane with its selected segments, and the rest of them. It is `wanted` if its speaker is selected."""

    lane: Lane
    unchosen: list[Segment]
    wanted: bool
    settled: bool


def selectable_names(session: Session) -> dict[str, list[str]]:
    """Return the speakers, annotators, origins and labels by which labels can be selected."""
    speakers = select(Speaker.name).where(Speaker.id.in_(select(Track.speaker_id).where(~Track.removed)))
    return {
        "speakers": sorted(session.scalars(speakers)),
        "annotators": sorted(session.scalars(select(SegmentRow.author).distinct())),
        "origins": list(map(str, Origin)),
        "labels": list(map(str, Label)),
    }


def video_named(session: Session, name: str) -> Video:
    """Return the video that has exactly this name."""
    return session.scalars(select(Video).where(Video.name == name)).one()


def boxes_of(session: Session, video: Video) -> dict[int, list[Span]]:
    """Return the boxes of the video's tracks, by track id."""
    return spans(session, Video.id == video.id, ~Track.removed)


class SelectedLabels:
    """The labels of one layer that lists of names select: `datasets`, and those of `selectable_names`.

    An empty list takes all. A name that the project does not have is an error.
    """

    def __init__(self, session: Session, names: Mapping[str, list[str]], *, layer: int) -> None:
        chosen = {kind: values for kind, values in names.items() if values and kind != "datasets"}
        offered = selectable_names(session) if chosen else {}
        chosen = {kind: _as_stored(kind, values, offered[kind]) for kind, values in chosen.items()}
        speakers = chosen.pop("speakers", None)
        named = select(Speaker.id).where(Speaker.name.in_(speakers or []))
        self._session = session
        self._layer = layer
        self._on_videos = in_datasets(chosen_datasets(session, names["datasets"], layer=layer))
        self._on_tracks = [Track.speaker_id.in_(named)] if speakers else []
        self._on_segments = [_SEGMENT_COLUMNS[kind].in_(values) for kind, values in chosen.items()]

    def totals(self) -> list[LabelTotal]:
        """Return a row for each label that is in use."""
        totals = (func.count(), func.sum(SegmentRow.stop - SegmentRow.start), func.count(Video.id.distinct()))
        rows = select(SegmentRow.label, *totals).select_from(SegmentRow).join(Track).join(Video)
        rows = rows.where(~Track.removed, SegmentRow.layer_id == self._layer, self._on_videos)
        rows = rows.where(*self._on_tracks, *self._on_segments).group_by(SegmentRow.label)
        return [LabelTotal(str(label), *rest) for label, *rest in self._session.execute(rows)]

    def videos(self, only: Collection[str] = ()) -> Iterator[tuple[Video, list[SelectedLane]]]:
        """Yield the videos, or `only` those with these names, in order of name and each with all of its lanes."""
        session, tracks = self._session, (~Track.removed, *self._on_tracks)
        wanted = set(session.scalars(select(Track.id).join(Video).where(self._on_videos, *tracks)))
        videos = select(Video.id).where(OPENABLE, self._on_videos).order_by(Video.name)
        if self._on_tracks:
            videos = videos.where(Video.id.in_(select(Track.video_id).where(*tracks)))
        ids = session.scalars(videos.where(Video.name.in_(only)) if only else videos).all()
        for start in range(0, len(ids), _BATCH):
            batch = Video.id.in_(ids[start : start + _BATCH])
            chosen = lanes(session, batch, layer=self._layer, segments_where=self._on_segments)
            rest = (
                lanes(session, batch, layer=self._layer, segments_where=[~and_(*self._on_segments)])
                if self._on_segments
                else []
            )
            unchosen = {lane.id: lane.segments for lane in rest}
            settled = set(session.scalars(select(Track.id).join(Video).where(batch, Track.settled)))
            by_video = {
                video: [
                    SelectedLane(lane, unchosen.get(lane.id, []), lane.id in wanted, lane.id in settled)
                    for lane in group
                ]
                for video, group in groupby(chosen, lambda lane: lane.video_id)
            }
            for video in videos_with_clocks(session, batch):
                yield video, by_video.get(video.id, [])


def _as_stored(kind: str, names: list[str], offered: list[str]) -> list[str]:
    spellings = {known.casefold(): known for known in offered} | {known: known for known in offered}
    if unknown := [name for name in names if not {name, name.casefold()} & spellings.keys()]:
        listed = ", ".join(offered[:20]) or "none"
        raise WorkbenchError(f"There is no {kind[:-1]} “{unknown[0]}”. This project has: {listed}.")
    return [spellings.get(name) or spellings[name.casefold()] for name in names]
