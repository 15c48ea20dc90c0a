"""Lists of videos and datasets, for choosing among them."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import case, exists, func, select
from sqlalchemy.orm import Session, joinedload, undefer

from db.models import Dataset, Video, VideoState
from db.queries.filters import NOT_REPLACED, OPENABLE, Filter, among_videos, has_labels
from db.queries.lanes import Lane, labelled_out_of_view, lanes
from db.queries.search import HAS_SOUND, IS_CUT_SHORT, VideoSearch, ids_in
from vvad.errors import WorkbenchError
from vvad.sync.verdict import Sync
from vvad.timeline import intersect

_MOST_BOUND_IDS = 1000

CUT_SHORT = "it breaks off in mid-stream, so it may be only a part of the recording"
"""Such a video can be labelled like any other, so only the lists call this a problem."""
OUT_OF_VIEW = "a face has labels where it is not in view; the labeller shows them hatched"


@dataclass(frozen=True)
class VideoSummary:
    """A video as the Library lists it."""

    id: int
    name: str
    dataset: str
    state: VideoState
    problem: str | None
    frame_count: int
    boxes_revision: int
    duration: float
    people: list[list[Lane]]
    """The tracks of each person who is ever in view, in order of the people's numbers."""
    labelled: float
    """The share of the frames in which those tracks have a box that also have a label."""
    has_sound: bool
    sync: Sync | None


def has_videos(session: Session, *where: Filter) -> bool:
    """Say whether any video passes the filters."""
    return session.scalar(select(Video.id).where(*where).limit(1)) is not None


def video_ids(session: Session, *where: Filter) -> list[int]:
    """Return the ids of the videos that meet the conditions, in order."""
    return list(session.scalars(select(Video.id).where(*where).order_by(Video.id)))


def current_videos(session: Session, *where: Filter) -> list[Video]:
    """Return the prepared videos that no other file has replaced, in order of name, with their clocks loaded."""
    return videos_with_clocks(session, OPENABLE, NOT_REPLACED, *where)


def videos_with_clocks(session: Session, *where: Filter) -> list[Video]:
    """Return the videos that pass the filters, in order of name, with their clocks, layouts and datasets loaded."""
    loaded = (undefer(Video.layout), undefer(Video.ticks), joinedload(Video.dataset))
    return list(session.scalars(select(Video).where(*where).options(*loaded).order_by(Video.name)))


def newest_video(session: Session) -> int:
    """Return the highest id so far. Ids are never used again."""
    return session.scalar(select(func.max(Video.id))) or 0


def summaries(session: Session, search: VideoSearch, *, layer: int) -> list[VideoSummary]:
    """Return a summary of each of the search's videos, in order of name, counting the layer's labels."""
    ids = session.scalars(ids_in(search)).all()
    videos = session.scalars(
        select(Video).where(Video.id.in_(ids)).options(joinedload(Video.dataset)).order_by(Video.name)
    )
    faces = [lane for lane in lanes(session, among_videos(ids), layer=layer) if lane.present]
    notices = {
        video: notice
        for notice, applies in ((OUT_OF_VIEW, labelled_out_of_view()), (CUT_SHORT, IS_CUT_SHORT))
        for video in session.scalars(select(Video.id).where(Video.id.in_(ids), applies))
    }
    with_sound = set(session.scalars(select(Video.id).where(Video.id.in_(ids), HAS_SOUND)))
    listed = []
    for v in videos:
        its_faces = [lane for lane in faces if lane.video_id == v.id]
        visible = sum(stop - start for lane in its_faces for start, stop in lane.present)
        labelled = sum(s.stop - s.start for lane in its_faces for s in intersect(lane.segments, lane.present))
        by_person = groupby(sorted(its_faces, key=attrgetter("person")), attrgetter("person"))
        share = labelled / max(visible, 1)
        listed.append(
            VideoSummary(
                v.id,
                v.name,
                v.dataset.name,
                v.state,
                v.problem or notices.get(v.id),
                v.frame_count,
                v.boxes_revision,
                v.duration,
                [list(tracks) for _, tracks in by_person],
                share,
                v.id in with_sound,
                v.sync,
            )
        )
    return listed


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


def video_files(session: Session, *where: Filter) -> list[VideoFile]:
    """List the files of the videos that meet the conditions, oldest video first."""
    columns = select(*(getattr(Video, field.name) for field in fields(VideoFile)))
    return [VideoFile(*row) for row in session.execute(columns.where(*where).order_by(Video.id))]


@dataclass(frozen=True)
class DatasetSummary:
    """A dataset with its counts of videos, and their total duration in seconds."""

    name: str
    synthetic: bool
    videos: int
    labelled_videos: int
    duration: float


def datasets(session: Session, *, layer: int) -> list[DatasetSummary]:
    """Return a summary of each dataset, in order of name, counting the videos that have labels in the layer."""
    totals = (
        func.count(),
        func.sum(case((has_labels(layer), 1), else_=0)),
        func.sum(Video.duration),
    )
    rows = (
        select(Dataset.name, Dataset.synthetic, *totals)
        .join(Video)
        .group_by(Dataset.id)
        .order_by(Dataset.name)
    )
    return [DatasetSummary(*row) for row in session.execute(rows)]


def chosen_datasets(session: Session, names: list[str] | None, *, layer: int) -> list[str]:
    """Return the named datasets, or by default all, less the synthetic ones once real video has labels.

    A name that the project does not have raises `WorkbenchError`.
    """
    has_video = exists().where(Video.dataset_id == Dataset.id)
    known = session.scalars(select(Dataset).where(has_video).order_by(Dataset.name)).all()
    if unknown := set(names or ()) - {dataset.name for dataset in known}:
        listed = ", ".join(dataset.name for dataset in known) or "none"
        raise WorkbenchError(f"There is no dataset “{min(unknown)}”. This project has: {listed}.")
    labelled = select(Video.id).join(Dataset).where(~Dataset.synthetic, has_labels(layer))
    real = any(dataset.synthetic for dataset in known) and session.scalar(labelled.limit(1))
    return (
        sorted(set(names))
        if names
        else [dataset.name for dataset in known if not (real and dataset.synthetic)]
    )


def project_revision(session: Session) -> tuple[int, int]:
    """Return the number of videos and the sum of their revisions, which change with any video, track or label."""
    videos, revisions = session.execute(select(func.count(), func.sum(Video.revision))).one()
    return videos, revisions or 0


class VideoVersion(NamedTuple):
    """All that tells whether features that were measured on a video still hold."""

    id: int
    name: str
    fingerprint: str
    boxes_revision: int


def stable_sample(session: Session, *where: Filter, most: int) -> list[VideoVersion]:
    """Draw videos that pass the filters. Going by fingerprint, the draw changes little as videos join a corpus."""
    rows = select(Video.id, Video.name, Video.fingerprint, Video.boxes_revision).where(*where)
    return [
        VideoVersion(*row) for row in session.execute(rows.order_by(Video.fingerprint, Video.id).limit(most))
    ]


class Preparation(NamedTuple):
    """How far a video is in being added. `path` and `root`, which is its dataset's folder, are as stored."""

    id: int
    name: str
    size: int
    state: VideoState
    path: Path
    labels_imported: bool
    root: Path


def preparations(session: Session, videos: Collection[int] | None) -> list[Preparation]:
    """List the videos with these ids, or with None all that are still being prepared, in order of name."""
    columns = (Video.id, Video.name, Video.size, Video.state, Video.path, Video.labels_imported, Dataset.root)
    rows, wanted = select(*columns).join(Dataset).order_by(Video.name), set(videos or ())
    if videos is None:
        rows = rows.where(Video.state == VideoState.PREPARING)
    elif len(wanted) < _MOST_BOUND_IDS:
        rows = rows.where(among_videos(wanted))
    return [Preparation(*row) for row in session.execute(rows) if videos is None or row.id in wanted]
