"""Rolling backups, trimming the cache, and looking for missing files, while the dashboard runs."""

import logging
import sqlite3
from contextlib import suppress
from threading import Event

from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import trim_cache
from dashboard.workflows.project.file_problems import record_file_problems
from db import backups
from db.queries.catalogue import project_revision, video_files
from vvad.errors import BadFileError, StoreUnavailableError

_FIRST_SECONDS = 3.0
_TIDY_SECONDS = 300.0


def keep_backups(project: Project, over: Event) -> None:
    """Back up soon after the start, then at intervals and at the end, whenever something has changed."""
    saved = (0, 0)
    pause, last = _FIRST_SECONDS, False
    while not last:
        last, pause = over.wait(pause), backups.INTERVAL.total_seconds()
        try:
            with project.store.read() as session:
                revision = project_revision(session)
            if revision != saved and project.store.path:
                backups.roll(project.store.path, project.backups)
                saved = revision
        except (OSError, sqlite3.Error, StoreUnavailableError) as error:
            logging.getLogger("vvad").warning("No backup could be written to %s: %s", project.backups, error)


def keep_tidy(project: Project, over: Event) -> None:
    """Trim the cache and look for missing files, at intervals, until `over` is set."""
    pause = _FIRST_SECONDS
    while not over.wait(pause):
        pause = _TIDY_SECONDS
        with suppress(OSError, BadFileError):
            trim_cache(project)
        with suppress(StoreUnavailableError):
            with project.store.read() as session:
                videos = video_files(session)
            record_file_problems(project, videos)
