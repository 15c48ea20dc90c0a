"""Taking videos out of a project. Their files are never touched."""

import shutil
from pathlib import Path

from dashboard.workflows.project import Project
from dashboard.workflows.project.gallery import gallery_folder
from db.backups import back_up, unused_name
from db.copying import copy_to_file
from db.queries.catalogue import video_files
from db.queries.search import VideoSearch, count_matches, matching
from db.queries.user_work import HOLDS_WORK, delete_empty_datasets, delete_videos
from vvad.errors import WorkbenchError
from vvad.wording import many

_BACKUP = "before-removing"


def remove_videos(project: Project, search: VideoSearch, *, with_labels: bool = False) -> str:
    """Remove the videos, and say what was done. Anybody's work on them goes only `with_labels`, after a backup."""
    saved = ""
    with project.store.write() as session:
        videos = video_files(session, matching(search))
        if not videos:
            raise WorkbenchError("No video matches.")
        if worked_on := count_matches(session, search, HOLDS_WORK):
            if not with_labels:
                raise WorkbenchError(
                    f"Nothing was removed: there are edits or labels on {worked_on:,} of the "
                    f"{many(len(videos), 'video')}. Pass --with-labels to delete those too."
                )
            saved = f" Their labels and edits are still in {_back_up(project)}."
        delete_videos(session, [video.id for video in videos])
        delete_empty_datasets(session)
    for video in videos:
        shutil.rmtree(project.video_cache(video), ignore_errors=True)
    shutil.rmtree(gallery_folder(project), ignore_errors=True)  # It has their faces' embeddings.
    return f"{many(len(videos), 'video')} taken out of the project.{saved}"


def _back_up(project: Project) -> Path:
    if project.store.path:
        return back_up(project.store.path, project.backups, _BACKUP)
    backup = unused_name(project.backups, _BACKUP)
    copy_to_file(project.store, backup)
    return backup
