"""Other programs' scores, as imported."""

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from db.models import GivenScores, Import, Video
from db.queries.filters import Filter


def methods(session: Session) -> list[str]:
    return list(session.scalars(select(GivenScores.method).distinct().order_by(GivenScores.method)))


def videos_of(session: Session, method: str) -> set[int]:
    """The videos that have any score. One whose cells were all blank is as good as absent."""
    latest = _latest_imports(method).subquery()
    rows = select(GivenScores.video_id, GivenScores.scores).join(
        latest, (GivenScores.video_id == latest.c.video_id) & (GivenScores.import_id == latest.c.import_id)
    )
    own = session.execute(rows.where(GivenScores.method == method).execution_options(yield_per=500))
    return {video for video, scores in own if not np.isnan(scores).all()}


def imports_in_use(session: Session, method: str, *where: Filter) -> list[Import]:
    """The imports that give this method's scores today, for the videos that meet the conditions."""
    latest = _latest_imports(method).join(Video).where(*where).subquery()
    return list(
        session.scalars(select(Import).where(Import.id.in_(select(latest.c.import_id))).order_by(Import.id))
    )


def of_video(session: Session, method: str, video: int) -> list[GivenScores]:
    """From the latest import that has any."""
    own = (GivenScores.method == method, GivenScores.video_id == video)
    latest = select(func.max(GivenScores.import_id)).where(*own).scalar_subquery()
    return list(
        session.scalars(
            select(GivenScores).where(*own, GivenScores.import_id == latest).order_by(GivenScores.id)
        )
    )


def _latest_imports(method: str) -> Select[int, int]:
    rows = select(GivenScores.video_id, func.max(GivenScores.import_id).label("import_id"))
    return rows.where(GivenScores.method == method).group_by(GivenScores.video_id)
