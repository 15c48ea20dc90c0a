"""Taking videos out of a project. Their files are never touched."""

import shutil

from sqlalchemy import Select, delete, select

from dashboard.workflows.project import Project
from db.backups import back_up
from db.catalogue import count, has_labels
from db.models import Dataset, SegmentRow, Track, Video
from vvad.errors import WorkbenchError
from vvad.wording import many

_BATCH = 500


def remove_videos(project: Project, chosen: Select[int], *, with_labels: bool = False) -> str:
    """Labels, in any layer, go only if `with_labels`, and on SQLite only after a backup."""
    saved = ""
    with project.store.write() as session:
        videos = session.scalars(select(Video).where(Video.id.in_(chosen))).all()
        if not videos:
            raise WorkbenchError("No video matches.")
        if labelled := count(session, chosen.where(has_labels(None))):
            if not with_labels:
                raise WorkbenchError(
                    f"Nothing was removed: there are labels on {labelled:,} of the {many(len(videos), 'video')}. "
                    "Pass --with-labels to delete those too."
                )
            if project.store.path:
                saved = f" The labels are still in {back_up(project.store.path, project.backups, 'before-removing')}."
        for start in range(0, len(videos), _BATCH):
            ids = [video.id for video in videos[start : start + _BATCH]]
            faces = select(Track.id).where(Track.video_id.in_(ids))
            session.execute(delete(SegmentRow).where(SegmentRow.track_id.in_(faces)))
            session.execute(delete(Video).where(Video.id.in_(ids)))
        session.execute(delete(Dataset).where(Dataset.id.not_in(select(Video.dataset_id))))
    for video in videos:
        shutil.rmtree(project.video_cache(video), ignore_errors=True)
    return f"{many(len(videos), 'video')} taken out of the project.{saved}"
