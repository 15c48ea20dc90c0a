"""A project's tracks as the samples that methods learn from and are judged on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, joinedload, undefer

from dashboard.workflows.project import Project
from dashboard.workflows.work import Report, Work
from db.catalogue import OPENABLE, has_labels, in_datasets
from db.lanes import Lane, lanes, spans
from db.models import Track, Video, VideoState
from vvad.evaluation.folds import group_numbers
from vvad.features.feature_set import FeatureSet
from vvad.features.stretches import Stretch, pieces
from vvad.methods.method import Sample
from vvad.timeline import UNSCORED, truth_of
from vvad.video.indexed import IndexedVideo

_MOST_UNLABELLED_VIDEOS = 2000
_MOST_UNLABELLED_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Item:
    video: Video
    indexed: IndexedVideo
    piece: int
    lane: Lane
    stretch: Stretch
    truth: NDArray[np.int8]
    """For each of the stretch's own frames."""


def labelled_items(project: Project, session: Session, datasets: list[str]) -> list[Item]:
    """The stretches that have any frame labelled speaking or silent."""
    items = items_where(project, session, in_datasets(datasets), has_labels(project.store.layer))
    return [item for item in items if np.any(item.truth != UNSCORED)]


def unlabelled_items(
    project: Project, session: Session, datasets: list[str], *, named_only: bool = False
) -> list[Item]:
    """Stretches without any label: a seeded draw of about an hour at most, since their features cost time."""
    videos = session.scalars(select(Video.id).where(OPENABLE, in_datasets(datasets)).order_by(Video.id)).all()
    random = np.random.default_rng(0)
    drawn = random.permutation(videos)[:_MOST_UNLABELLED_VIDEOS].tolist()
    items = items_where(project, session, Video.id.in_(drawn))
    items = [i for i in items if np.all(i.truth == UNSCORED) and (i.lane.speaker or not named_only)]
    order = random.permutation(len(items))
    within = np.cumsum([len(items[n].stretch.step_times) for n in order]) <= _MOST_UNLABELLED_STEPS
    return [items[n] for n in np.sort(order[within])]


def items_where(project: Project, session: Session, *where: ColumnElement[bool]) -> list[Item]:
    """Every stretch of the videos that meet the conditions, by video and piece. A replaced video has none."""
    faces = {
        video: {lane.id: lane for lane in own}
        for video, own in groupby(lanes(session, *where), lambda lane: lane.video_id)
    }
    boxes = spans(session, ~Track.removed, *where)
    videos = (
        select(Video)
        .where(OPENABLE, Video.state != VideoState.REPLACED, *where)
        .options(undefer(Video.layout), undefer(Video.ticks), joinedload(Video.dataset))
    )
    items = []
    for video in session.scalars(videos.order_by(Video.name)):
        indexed, own = project.indexed(video), faces.get(video.id, {})
        truths = {
            track: truth_of(lane.segments, 0, video.frame_count)
            for track, lane in own.items()
            if lane.segments
        }
        for piece, stretches in enumerate(pieces(indexed, {track: boxes[track] for track in own})):
            for s in stretches:
                truth = (
                    truths[s.track][s.start : s.stop].copy()
                    if s.track in truths
                    else truth_of([], s.start, s.stop)
                )
                items.append(Item(video, indexed, piece, own[s.track], s, truth))
    return items


def with_features(project: Project, work: Work, items: list[Item], sets: Sequence[FeatureSet]) -> list[Item]:
    """Compute what is not cached. A video that can no longer be read is reported, and its items are left out."""

    def fill(own: list[Item], report: Report) -> list[Item]:
        video, cache = own[0].video, project.features(own[0].video)
        by_piece = ([item.stretch for item in group] for _, group in groupby(own, lambda item: item.piece))
        if calls := [
            (own[0].indexed, missing) for stretches in by_piece if (missing := cache.missing(stretches, sets))
        ]:
            project.check_source(video)
            for done, _ in enumerate(work.map(cache.fill, calls), 1):
                report(done / len(calls))
        return own

    videos = [list(own) for _, own in groupby(items, lambda item: item.video.id)]
    weighted = [(own, own[0].video.name, float(sum(len(item.truth) for item in own))) for own in videos]
    return [item for own in work.each("Measuring faces", fill, weighted) for item in own or ()]


def datasets_of(items: Iterable[Item]) -> list[str]:
    """The names of the datasets that these items come from, in order."""
    return sorted({item.video.dataset.name for item in items})


def groups_of(items: list[Item]) -> NDArray[np.intp]:
    """Items that share a speaker, a video or a copy of one share a group."""
    return group_numbers([item.video.fingerprint for item in items], [item.lane.speaker for item in items])


def samples_of(project: Project, items: list[Item], sets: Sequence[FeatureSet]) -> list[Sample]:
    if not items:
        return []
    return [
        Sample.of(
            item.indexed,
            item.stretch,
            project.features(item.video).stored(item.stretch, sets),
            item.truth,
            group,
        )
        for item, group in zip(items, groups_of(items).tolist(), strict=True)
    ]
