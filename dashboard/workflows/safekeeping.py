"""Rolling backups while the dashboard runs."""

import logging
import sqlite3
from threading import Event

from dashboard.workflows.project import Project
from db import backups
from db.catalogue import project_revision
from vvad.errors import StoreUnavailableError

_FIRST_SECONDS = 3.0


def keep_backups(project: Project, over: Event) -> None:
    """Back up soon after the start, then at intervals and at the end, whenever something has changed."""
    saved = (0, 0)
    pause, last = _FIRST_SECONDS, False
    while not last:
        last, pause = over.wait(pause), backups.INTERVAL.total_seconds()
        try:
            with project.store.read() as session:
                revision = project_revision(session)
            if revision != saved:
                backups.roll(project.store.path, project.backups)
                saved = revision
        except (OSError, sqlite3.Error, StoreUnavailableError) as error:
            logging.getLogger("vvad").warning("No backup could be written to %s: %s", project.backups, error)
