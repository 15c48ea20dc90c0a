"""Stored evaluations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Row, func, insert, select
from sqlalchemy.orm import Session, defer

from db.models import Run, RunScores, Track, Video
from db.queries.catalogue import has_labels, in_datasets
from db.store import layer_of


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
    """Runs that were made together, by their key, newest first. Their results are not loaded."""
    latest = select(Run.comparison).group_by(Run.comparison).order_by(func.max(Run.id).desc()).limit(most)
    grouped = defaultdict(list)
    for run in session.scalars(
        select(Run).where(Run.comparison.in_(latest)).options(defer(Run.results)).order_by(Run.id)
    ):
        grouped[run.comparison].append(run)
    return dict(reversed(grouped.items()))


def runs_of(session: Session, comparison: str) -> list[Run]:
    return list(session.scalars(select(Run).where(Run.comparison == comparison).order_by(Run.id)))


def splits(session: Session, datasets: list[str]) -> Sequence[Row]:
    """The id and the split of each labelled video in the datasets, in order."""
    rows = select(Video.id, Video.split).where(in_datasets(datasets), has_labels(layer_of(session)))
    return session.execute(rows.order_by(Video.id)).all()


def scored(session: Session, run: int, *where: ColumnElement[bool]) -> Sequence[Row]:
    """Rows of `RunScores` with the face's `number`, its `video_id` and the video's `name`, by name, face and frame."""
    rows = (
        select(*RunScores.__table__.c, Track.number, Track.video_id, Video.name)
        .select_from(RunScores)
        .join(Track)
        .join(Video)
    )
    ordered = rows.where(RunScores.run_id == run, *where).order_by(Video.name, Track.number, RunScores.start)
    return session.execute(ordered).all()


def faces(session: Session, run: int) -> dict[tuple[int, int], tuple[str, int]]:
    """Of each face that was scored, the video's name and the face's number, by video id and track id."""
    rows = select(Video.id, Track.id, Video.name, Track.number).join(Track)
    own = rows.where(Track.id.in_(select(RunScores.track_id).where(RunScores.run_id == run)))
    return {
        (video, track): (name, face)
        for video, track, name, face in session.execute(own.order_by(Video.name, Track.number))
    }
