"""Lists of videos and datasets, for choosing among them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from sqlalchemy import ColumnElement, Select, case, exists, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session, joinedload, undefer

from db.models import REFERENCE_LAYER, Dataset, SegmentRow, Speaker, Track, Video, VideoState
from db.queries.lanes import labelled_out_of_view, lanes
from db.store import layer_of
from vvad.errors import WorkbenchError
from vvad.timeline import intersect

Condition = ColumnElement[bool]

Progress = Literal["unlabelled", "labelled", "preparing", "problem"]

OPENABLE = (Video.frame_count > 0) & (Video.state != VideoState.FAILED)

CUT_SHORT = "it breaks off in mid-stream, so it may be only a part of the recording"
"""Such a video can be labelled like any other, so only the lists call this a problem."""
OUT_OF_VIEW = "a face has labels where it is not in view; the labeller shows them hatched"
_IS_CUT_SHORT = Video.layout["cut_short"].as_boolean()


def has_labels(layer: int | None) -> ColumnElement[bool]:
    """A condition on `Video`, for one layer or, with None, for any."""
    in_layer = [] if layer is None else [SegmentRow.layer_id == layer]
    in_sight = (Track.video_id == Video.id, ~Track.removed)
    return exists().where(*in_sight, SegmentRow.track_id == Track.id, *in_layer).correlate(Video)


@dataclass(frozen=True)
class VideoSummary:
    id: int
    name: str
    dataset: str
    state: VideoState
    problem: str | None
    frame_count: int
    boxes_revision: int
    duration: float
    speakers: dict[int, str | None]
    """By track id, for each lane that has boxes, in order of number."""
    labelled: float
    """The share of the frames in which those lanes have a box that also have a label."""


def matching(*, text: str = "", dataset: str | None = None, progress: Progress | None = None) -> Select[int]:
    """Ids in order of name. Each word of `text` must be in the video's name or a speaker's."""
    query = select(Video.id).order_by(Video.name)
    for word in text.split():
        spoken = exists().where(
            Track.video_id == Video.id,
            ~Track.removed,
            Speaker.id == Track.speaker_id,
            _holds(Speaker.name, word),
        )
        query = query.where(or_(_holds(Video.name, word), spoken))
    if dataset is not None:
        query = query.where(Video.dataset.has(Dataset.name == dataset))
    conditions: dict[Progress, ColumnElement[bool]] = {
        "unlabelled": OPENABLE & ~has_labels(REFERENCE_LAYER),
        "labelled": has_labels(REFERENCE_LAYER),
        "preparing": Video.state == VideoState.PREPARING,
        "problem": Video.problem.is_not(None) | _IS_CUT_SHORT | labelled_out_of_view(),
    }
    return query if progress is None else query.where(conditions[progress])


def count(session: Session, query: Select[int]) -> int:
    return session.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0


def video_ids(session: Session, *where: Condition) -> list[int]:
    """Return the ids of the videos that meet the conditions, in order."""
    return list(session.scalars(select(Video.id).where(*where).order_by(Video.id)))


def current_videos(session: Session, *where: Condition) -> list[Video]:
    """Return the prepared videos that no other file has replaced, in order of name, with their clocks loaded."""
    videos = select(Video).where(OPENABLE, Video.state != VideoState.REPLACED, *where).order_by(Video.name)
    return list(
        session.scalars(
            videos.options(undefer(Video.layout), undefer(Video.ticks), joinedload(Video.dataset))
        )
    )


def newest_video(session: Session) -> int:
    """Return the highest id so far. Ids are never used again."""
    return session.scalar(select(func.max(Video.id))) or 0


def summaries(session: Session, query: Select[int]) -> list[VideoSummary]:
    ids = session.scalars(query).all()
    videos = session.scalars(
        select(Video).where(Video.id.in_(ids)).options(joinedload(Video.dataset)).order_by(Video.name)
    )
    faces = [lane for lane in lanes(session, Video.id.in_(ids)) if lane.present]
    notices = {
        video: notice
        for notice, applies in ((OUT_OF_VIEW, labelled_out_of_view()), (CUT_SHORT, _IS_CUT_SHORT))
        for video in session.scalars(select(Video.id).where(Video.id.in_(ids), applies))
    }
    found = []
    for v in videos:
        own = [lane for lane in faces if lane.video_id == v.id]
        visible = sum(stop - start for lane in own for start, stop in lane.present)
        labelled = sum(s.stop - s.start for lane in own for s in intersect(lane.segments, lane.present))
        speakers = {lane.id: lane.speaker for lane in own}
        share = labelled / max(visible, 1)
        found.append(
            VideoSummary(
                v.id,
                v.name,
                v.dataset.name,
                v.state,
                v.problem or notices.get(v.id),
                v.frame_count,
                v.boxes_revision,
                v.duration,
                speakers,
                share,
            )
        )
    return found


@dataclass(frozen=True)
class VideoFile:
    """What the project knows of a video's file. It is far lighter to load than the video's row."""

    id: int
    name: str
    state: VideoState
    problem: str | None
    path: Path
    size: int
    modified_ns: int
    fingerprint: str


def video_files(session: Session, *where: ColumnElement[bool]) -> list[VideoFile]:
    """List the files of the videos that meet the conditions, oldest video first."""
    columns = select(*(getattr(Video, field.name) for field in fields(VideoFile)))
    return [VideoFile(*row) for row in session.execute(columns.where(*where).order_by(Video.id))]


@dataclass(frozen=True)
class DatasetSummary:
    name: str
    synthetic: bool
    videos: int
    labelled_videos: int
    duration: float


def datasets(session: Session) -> list[DatasetSummary]:
    totals = (
        func.count(),
        func.sum(case((has_labels(layer_of(session)), 1), else_=0)),
        func.sum(Video.duration),
    )
    rows = (
        select(Dataset.name, Dataset.synthetic, *totals)
        .join(Video)
        .group_by(Dataset.id)
        .order_by(Dataset.name)
    )
    return [DatasetSummary(*row) for row in session.execute(rows)]


def chosen_datasets(session: Session, names: list[str] | None) -> list[str]:
    """The named datasets, or by default all of them, less the synthetic ones as soon as real video has labels."""
    own = exists().where(Video.dataset_id == Dataset.id)
    known = session.scalars(select(Dataset).where(own).order_by(Dataset.name)).all()
    if unknown := set(names or ()) - {dataset.name for dataset in known}:
        listed = ", ".join(dataset.name for dataset in known) or "none"
        raise WorkbenchError(f"There is no dataset “{min(unknown)}”. This project has: {listed}.")
    labelled = select(Video.id).join(Dataset).where(~Dataset.synthetic, has_labels(layer_of(session)))
    real = any(dataset.synthetic for dataset in known) and session.scalar(labelled.limit(1))
    return (
        sorted(set(names))
        if names
        else [dataset.name for dataset in known if not (real and dataset.synthetic)]
    )


def in_datasets(names: list[str]) -> ColumnElement[bool]:
    return Video.dataset_id.in_(select(Dataset.id).where(Dataset.name.in_(names)))


def project_revision(session: Session) -> tuple[int, int]:
    """Changes whenever any video, track or label does."""
    videos, revisions = session.execute(select(func.count(), func.sum(Video.revision))).one()
    return videos, revisions or 0


def _holds(column: InstrumentedAttribute[str], word: str) -> ColumnElement[bool]:
    return column.icontains(word, autoescape=True)
