"""Whole, consistent copies of the database, taken while it is in use."""

import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

from db.columns import now
from vvad.atomic import replacing

INTERVAL = timedelta(minutes=10)
KEEP_LATEST = 12
KEEP_DAYS = 14

_ROLLING = "workbench"


def unused_name(folder: Path, name: str) -> Path:
    """Name a new backup for the present second, or for the next that no other backup has."""
    moments = (now() + timedelta(seconds=later) for later in count())
    paths = (folder / f"{name}-{moment:%Y%m%d-%H%M%S}.sqlite" for moment in moments)
    return next(path for path in paths if not path.exists())


def back_up(database: Path, folder: Path, name: str = _ROLLING) -> Path:
    """Copy the database to a new file in the folder, and return that file."""
    target = unused_name(folder, name)
    with replacing(target) as draft:
        _copy(database, draft)
    return target


def copy_read_only(database: Path, target: Path) -> None:
    """Copy a database beside which nothing can be written, with the work that is still in its log."""
    if all(Path(f"{database}-{ending}").exists() for ending in ("wal", "shm")):
        # Its owner may be writing, and with these two files SQLite can wait its turn.
        _copy(database, target)
        return
    shutil.copyfile(database, target)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{database}-wal", f"{target}-wal")


def _copy(database: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(database)) as source,
        closing(sqlite3.connect(target)) as copy,
    ):
        source.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")  # A backup is one file.


def roll(database: Path, folder: Path) -> None:
    """Take a backup. Keep the latest few and the last of each recent day; those from migrations all stay."""
    back_up(database, folder)
    backups = sorted(folder.glob(f"{_ROLLING}-????????-??????.sqlite"))
    last_of_day = {path.stem.split("-")[1]: path for path in backups}
    for path in set(backups[:-KEEP_LATEST]) - set(list(last_of_day.values())[-KEEP_DAYS:]):
        path.unlink(missing_ok=True)
