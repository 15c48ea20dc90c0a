"""Stored evaluations."""

from collections import defaultdict

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.models import Run, RunScores, Track, Video


def comparisons(session: Session, most: int = 50) -> list[list[Run]]:
    """Runs that were made together, newest first."""
    latest = select(Run.comparison).group_by(Run.comparison).order_by(func.max(Run.id).desc()).limit(most)
    grouped = defaultdict(list)
    for run in session.scalars(select(Run).where(Run.comparison.in_(latest)).order_by(Run.id)):
        grouped[run.comparison].append(run)
    return list(grouped.values())[::-1]


def scored_videos(session: Session, run: int) -> dict[int, str]:
    """Names by id."""
    rows = select(Video.id, Video.name).join(Track).join(RunScores).where(RunScores.run_id == run).distinct()
    return dict(session.execute(rows.order_by(Video.name)).all())


def video_scores(session: Session, run: int, video: int) -> list[tuple[int, RunScores]]:
    """Each row with its face's number."""
    rows = select(Track.number, RunScores).join(Track).where(RunScores.run_id == run, Track.video_id == video)
    return [(number, row) for number, row in session.execute(rows.order_by(Track.number, RunScores.start))]
