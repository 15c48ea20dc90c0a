"""Which database a project folder uses. It remembers one that was named, so no later command can miss it."""

import atexit
import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from dashboard.workflows.video_files import DATABASE, DATABASE_URL
from db.backups import back_up, copy_read_only
from db.copying import copy_rows
from db.engines import postgres_url, without_password
from db.queries.catalogue import has_videos
from db.store import Store
from vvad.atomic import replacing
from vvad.errors import BadFileError


def sole_server(root: Path) -> AbstractContextManager:
    """Take the lock that a project's one server holds, or raise `BadFileError` if another has it."""
    try:
        return FileLock(root / ".server.lock", timeout=0).acquire()
    except Timeout:
        raise BadFileError(root, "a dashboard is already open on this project") from None


def is_read_only(root: Path) -> bool:
    """Say whether this user may not write to the project's folder, or to its SQLite file."""
    return any(path.exists() and not os.access(path, os.W_OK) for path in (root, root / DATABASE))


def scratch_folder() -> Path:
    """Make a temporary folder that lasts as long as the program."""
    folder = mkdtemp(prefix="vvad-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def open_store(root: Path, backups: Path, database: str | None) -> Store:
    """Open the database that is named, or else the one that the folder remembers, or else its SQLite file.

    The first time that a project in SQLite is given an empty PostgreSQL database, it moves there.
    """
    file, pointer = root / DATABASE, root / DATABASE_URL
    remembered = pointer.read_text(encoding="utf-8").strip() if pointer.exists() else None
    if not (database or remembered):
        return _open_copy(file) if file.exists() and is_read_only(root) else Store(file, backups)
    url = postgres_url(database or remembered or "")
    store = Store(url, backups)
    if file.exists():
        with store.read() as session:
            if has_videos(session):
                raise BadFileError(
                    root, f"it has its own {DATABASE}, and {store.name} holds a project already"
                )
        old = Store(file, backups)
        with sole_server(root), old.write():  # So that no edit arrives between the copy and the switch.
            back_up(file, backups, "before-postgres")
            copy_rows(old, store)
        old.close()
    public = without_password(url)
    if public != remembered:
        with replacing(pointer) as draft:
            draft.write_text(f"{public}\n", encoding="utf-8")
    if file.exists():
        file.unlink()
    return store


def _open_copy(file: Path) -> Store:
    """Open a temporary copy of a read-only project's database.

    SQLite writes beside a database even to read it, and an older schema must be migrated before it is read.
    """
    scratch = scratch_folder()
    copy_read_only(file, scratch / DATABASE)
    return Store(scratch / DATABASE, scratch, copy_of=file)
