"""Other programs' scores, as imported."""

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from db.models import Import, ImportedScores, Video
from db.queries.filters import Filter


def methods(session: Session) -> list[str]:
    """Return the names under which scores have been imported, in order."""
    return list(session.scalars(select(ImportedScores.method).distinct().order_by(ImportedScores.method)))


def videos_of(session: Session, method: str) -> set[int]:
    """Return the ids of the videos for which the method has any score.

    One whose cells were all blank is as good as absent.
    """
    latest = _latest_imports(method).subquery()
    rows = select(ImportedScores.video_id, ImportedScores.scores).join(
        latest,
        (ImportedScores.video_id == latest.c.video_id) & (ImportedScores.import_id == latest.c.import_id),
    )
    of_method = session.execute(rows.where(ImportedScores.method == method).execution_options(yield_per=500))
    return {video for video, scores in of_method if not np.isnan(scores).all()}


def imports_in_use(session: Session, method: str, *where: Filter) -> list[Import]:
    """Return the imports that give this method's scores today, for the videos that meet the conditions."""
    latest = _latest_imports(method).join(Video).where(*where).subquery()
    return list(
        session.scalars(select(Import).where(Import.id.in_(select(latest.c.import_id))).order_by(Import.id))
    )


def of_video(session: Session, method: str, video: int) -> list[ImportedScores]:
    """Return the method's scores for a video, from the latest import that has any."""
    wanted = (ImportedScores.method == method, ImportedScores.video_id == video)
    latest = select(func.max(ImportedScores.import_id)).where(*wanted).scalar_subquery()
    return list(
        session.scalars(
            select(ImportedScores)
            .where(*wanted, ImportedScores.import_id == latest)
            .order_by(ImportedScores.id)
        )
    )


def _latest_imports(method: str) -> Select[int, int]:
    rows = select(ImportedScores.video_id, func.max(ImportedScores.import_id).label("import_id"))
    return rows.where(ImportedScores.method == method).group_by(ImportedScores.video_id)
