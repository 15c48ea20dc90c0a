"""Stored evaluations."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session, defer

from db.models import Run, RunScores, Track, Video
from db.queries.filters import Filter, has_labels, in_datasets


class HeldOutScores(NamedTuple):
    """A run's scores on consecutive frames of a track. The fields are those of `RunScores`."""

    track_id: int
    fold: int
    start: int
    scores: NDArray[np.floating]
    truth: NDArray[np.int8]
    counted: NDArray[np.bool_]


def add_run(session: Session, run: Run, scores: Iterable[HeldOutScores]) -> None:
    """Store a run with its held-out scores."""
    session.add(run)
    session.flush()
    session.execute(insert(RunScores), [part._asdict() | {"run_id": run.id} for part in scores])


def comparisons(session: Session, most: int = 50) -> dict[str, list[Run]]:
    """Return the runs that were made together, by their key, newest first. Their results are not loaded."""
    latest = select(Run.comparison).group_by(Run.comparison).order_by(func.max(Run.id).desc()).limit(most)
    grouped = defaultdict(list)
    for run in session.scalars(
        select(Run).where(Run.comparison.in_(latest)).options(defer(Run.results)).order_by(Run.id)
    ):
        grouped[run.comparison].append(run)
    return dict(reversed(grouped.items()))


def runs_of(session: Session, comparison: str) -> list[Run]:
    """Return the runs that were made together under this key, in the order in which they were stored."""
    return list(session.scalars(select(Run).where(Run.comparison == comparison).order_by(Run.id)))


def latest_run(session: Session, methods: list[str]) -> Run | None:
    """Return the newest run of any of these methods. Its results and protocol are loaded when they are first read."""
    runs = select(Run).where(Run.method.in_(methods)).options(defer(Run.results), defer(Run.protocol))
    return session.scalar(runs.order_by(Run.id.desc()).limit(1))


def splits(session: Session, datasets: list[str], *, layer: int) -> list[tuple[int, str | None]]:
    """Return the id and the split of each video in the datasets that has labels in the layer, in order of id."""
    rows = select(Video.id, Video.split).where(in_datasets(datasets), has_labels(layer))
    return [(video, split) for video, split in session.execute(rows.order_by(Video.id))]


class ScoredPart(NamedTuple):
    """A row of `RunScores`, with the names of its face and video."""

    video_id: int
    video: str
    track: int
    face: int
    start: int
    scores: NDArray[np.float32]
    truth: NDArray[np.int8]
    counted: NDArray[np.bool_]


def scored(session: Session, run: int, *where: Filter) -> list[ScoredPart]:
    """Return the run's held-out scores on the videos and tracks that pass the filters, by name, face and frame."""
    arrays = (RunScores.scores, RunScores.truth, RunScores.counted)
    rows = select(Video.id, Video.name, Track.id, Track.number, RunScores.start, *arrays)
    rows = rows.select_from(RunScores).join(Track).join(Video).where(RunScores.run_id == run, *where)
    return [
        ScoredPart(*row) for row in session.execute(rows.order_by(Video.name, Track.number, RunScores.start))
    ]


def faces(session: Session, run: int) -> dict[tuple[int, int], tuple[str, int]]:
    """Return the video's name and the face's number for each face that the run scored, by video id and track id."""
    rows = select(Video.id, Track.id, Video.name, Track.number).join(Track)
    in_run = rows.where(Track.id.in_(select(RunScores.track_id).where(RunScores.run_id == run)))
    return {
        (video, track): (name, face)
        for video, track, name, face in session.execute(in_run.order_by(Video.name, Track.number))
    }
