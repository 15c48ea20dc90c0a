"""Opening a project's database, migrating it, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from db.backups import back_up
from vvad.errors import BadFileError, StoreUnavailableError

MIGRATIONS = Path(__file__).parent / "migrations"

_BUSY_SECONDS = 5


class Store:
    def __init__(self, path: Path, backups: Path, *, migrations: Path = MIGRATIONS) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)), connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        # SQLite's waiters poll and can starve; this process's writers queue here instead.
        self._turn = Lock()
        try:
            with self._reporting():
                self._migrate(backups, migrations)
        except DatabaseError as error:
            raise BadFileError(
                path, f"not a usable project ({error.orig}); restore a copy from {backups}"
            ) from error

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view, which never waits for a writer."""
        with self._reporting(), Session(self._engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, on disk when the block ends."""
        with (
            self._reporting(),
            self._turn,
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
                raise  # Our own SQL is at fault.
            raise StoreUnavailableError(f"{self.path.name}: {error.orig}") from error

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
            raise BadFileError(self.path, "this database is not a VVAD Workbench project")
        if tables and current not in known:
            raise BadFileError(
                self.path,
                f"a newer VVAD Workbench saved this project (schema {current}; this one knows up to {known[-1]}). "
                "Upgrade to open it",
            )
        if tables:
            back_up(self.path, backups, f"schema-{current}")

        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        with self._writer.connect() as connection:
            # SQLite alters a table by copying and dropping it, and the drop must not cascade.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            with connection.begin():
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
            connection.invalidate()


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # The driver would begin late, and not at all for DDL.
    connection.create_function("lower", 1, str.casefold, deterministic=True)  # SQLite's own knows only ASCII.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
