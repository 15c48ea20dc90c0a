"""Whole, consistent copies of the database, taken while it is in use."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from db.columns import now
from vvad.atomic import replacing

INTERVAL = timedelta(minutes=10)
KEEP_LATEST = 12
KEEP_DAYS = 14

_ROLLING = "workbench"


def back_up(database: Path, folder: Path, name: str = _ROLLING) -> Path:
    target = folder / f"{name}-{now():%Y%m%d-%H%M%S}.sqlite"
    with (
        replacing(target) as draft,
        closing(sqlite3.connect(database)) as source,
        closing(sqlite3.connect(draft)) as copy,
    ):
        source.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")  # A backup is one file.
    return target


def roll(database: Path, folder: Path) -> None:
    """Take a backup. Keep the latest few and the last of each recent day; those from migrations all stay."""
    back_up(database, folder)
    backups = sorted(folder.glob(f"{_ROLLING}-????????-??????.sqlite"))
    last_of_day = {path.stem.split("-")[1]: path for path in backups}
    for path in set(backups[:-KEEP_LATEST]) - set(list(last_of_day.values())[-KEEP_DAYS:]):
        path.unlink(missing_ok=True)
