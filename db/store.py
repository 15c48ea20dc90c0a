"""Opening a project's database, migrating it, and transactions on it."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from sqlalchemy import URL, inspect, text
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from db.backups import back_up
from db.engines import close_engine, open_engine
from vvad.errors import BadFileError, StoreUnavailableError, printable

MIGRATIONS = Path(__file__).parent / "migrations"


class Store:
    """A database, which is closed once nothing uses it, or at the latest as the program ends.

    One that is a `copy_of` a read-only file goes by that file's name, and refuses to be written to.
    """

    def __init__(
        self,
        location: Path | URL,
        backups: Path,
        *,
        migrations: Path = MIGRATIONS,
        copy_of: Path | None = None,
    ) -> None:
        self.path = location if isinstance(location, Path) else None
        """Of the SQLite file, if that is what it is."""
        self.name = (
            str(copy_of or location)
            if isinstance(location, Path)
            else f"the database {location.database or location.username}"
        )
        self._engine = open_engine(location)
        self._writer = self._engine.execution_options(writes=True)
        weakref.finalize(self, close_engine, self._engine)
        self._read_only = copy_of is not None
        # SQLite's waiters poll and can starve; this process's writers queue here instead.
        self._turn = Lock()
        try:
            with self._reporting():
                self._migrate(backups, migrations)
        except DatabaseError as error:
            advice = f"; restore a copy from {backups}" if self.path and not copy_of else ""
            raise BadFileError(self.name, f"not a usable project ({_first_line(error)}){advice}") from error

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Yield a session with a consistent view of the database. It never waits for a writer."""
        with self._reporting(), Session(self._engine) as session:
            yield session

    @contextmanager
    def write(self, *, upgrading: bool = False) -> Iterator[Session]:
        """Yield a session for one transaction, which is on disk when the block ends and dropped if it raises.

        Only `upgrading` may change a read-only file's copy.
        """
        if self._read_only and not upgrading:
            raise StoreUnavailableError(f"{printable(self.name)}: this project is read-only")
        with (
            self._reporting(),
            self._turn,
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def close(self) -> None:
        """Leave all work in the database's own file, and let go of it."""
        close_engine(self._engine)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
                raise  # Our own SQL is at fault.
            raise StoreUnavailableError(
                f"{self.path.name if self.path else self.name}: {_first_line(error)}"
            ) from error

    def _migrate(self, backups: Path, migrations: Path) -> None:
        # Files are named for their revisions, so the usual case needs no Alembic, which is slow to import.
        known = sorted(path.name.split("_")[0] for path in (migrations / "versions").glob("[0-9]*.py"))
        with self._engine.connect() as connection:
            tables = inspect(connection).get_table_names()
            stamped = "alembic_version" in tables
            current = connection.scalar(text("SELECT version_num FROM alembic_version")) if stamped else None
        if current == known[-1]:
            return
        if tables and current is None:
            raise BadFileError(self.name, "this database is not a VVAD Workbench project")
        if tables and current not in known:
            raise BadFileError(
                self.name,
                f"a newer VVAD Workbench saved this project (schema {current}; this one knows up to {known[-1]}). "
                "Upgrade to open it",
            )
        if tables and self.path:
            back_up(self.path, backups, f"schema-{current}")

        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        with self._writer.connect() as connection:
            if self.path:  # SQLite alters a table by copying and dropping it, and the drop must not cascade.
                connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            with connection.begin():
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
            connection.invalidate()


def _first_line(error: DatabaseError) -> str:
    return printable(str(error.orig).partition("\n")[0])
