"""Which videos hold something that a user made, and deleting videos with all that they hold."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session

from db.models import Assignment, Change, Dataset, ImportedScores, Review, SegmentRow, Track, Video
from db.queries.filters import Filter

IMPORTER = "import"
"""The author of what is read from beside a video's file. No person's undo reaches it."""

_BATCH = 500

WORKED_ON: Filter = or_(
    exists().where(Change.video_id == Video.id, Change.author != IMPORTER).correlate(Video),
    exists().where(ImportedScores.video_id == Video.id).correlate(Video),
    exists().where(Assignment.video_id == Video.id).correlate(Video),
    exists().where(Track.video_id == Video.id, Review.track_id == Track.id).correlate(Video),
)
"""The videos that hold what adding their files again would not bring back: edits, imports, assignments, reviews."""

HOLDS_WORK: Filter = or_(
    exists().where(Track.video_id == Video.id, SegmentRow.track_id == Track.id).correlate(Video), WORKED_ON
)
"""Those, and the videos that have any label, in any layer and on any face, removed or not."""


def delete_videos(session: Session, videos: Sequence[int]) -> None:
    """Delete the videos for good, with all that they hold."""
    for start in range(0, len(videos), _BATCH):
        ids = videos[start : start + _BATCH]
        faces = select(Track.id).where(Track.video_id.in_(ids))
        session.execute(delete(SegmentRow).where(SegmentRow.track_id.in_(faces)))
        session.execute(delete(Video).where(Video.id.in_(ids)))


def delete_empty_datasets(session: Session) -> None:
    """Delete the datasets that have no video."""
    session.execute(delete(Dataset).where(Dataset.id.not_in(select(Video.dataset_id))))
