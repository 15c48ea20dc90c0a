"""Other programs' scores, as imported."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.models import GivenScores


def methods(session: Session) -> list[str]:
    return list(session.scalars(select(GivenScores.method).distinct().order_by(GivenScores.method)))


def videos_of(session: Session, method: str) -> set[int]:
    return set(session.scalars(select(GivenScores.video_id).where(GivenScores.method == method)))


def of_video(session: Session, method: str, video: int) -> list[GivenScores]:
    """From the latest import that has any."""
    own = (GivenScores.method == method, GivenScores.video_id == video)
    latest = select(func.max(GivenScores.import_id)).where(*own).scalar_subquery()
    return list(
        session.scalars(
            select(GivenScores).where(*own, GivenScores.import_id == latest).order_by(GivenScores.id)
        )
    )
