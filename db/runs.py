"""Stored evaluations."""

from collections import defaultdict

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, defer

from db.models import Run, RunScores, Track, Video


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


def scored(session: Session, run: int, *where: ColumnElement[bool]) -> list[tuple[RunScores, int, int, str]]:
    """Each row with its face's number and its video's id and name, in order of name, face and frame."""
    rows = (
        select(RunScores, Track.number, Video.id, Video.name).select_from(RunScores).join(Track).join(Video)
    )
    ordered = rows.where(RunScores.run_id == run, *where).order_by(Video.name, Track.number, RunScores.start)
    return [(row, face, video, name) for row, face, video, name in session.execute(ordered)]
