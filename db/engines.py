"""What differs between SQLite and PostgreSQL. On both, readers see one moment and writers take turns."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from vvad.errors import WorkbenchError
from vvad.extras import require

_BUSY_SECONDS = 5
_WRITERS_LOCK = 0x76766164


def postgres_url(text: str) -> URL:
    """Parse a PostgreSQL address and name our driver in it. Any other text raises `WorkbenchError`."""
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in {"postgres", "postgresql"}:
        raise WorkbenchError("The database must be given as postgresql://USER@HOST/NAME.")
    return url.set(drivername="postgresql+psycopg")


def without_password(url: URL) -> str:
    """Return the URL as text that is safe to keep in a folder which may be shared or copied."""
    return url._replace(password=None).difference_update_query(["password"]).render_as_string()


def open_engine(database: Path | URL) -> Engine:
    """Return an engine for a SQLite file or a PostgreSQL address.

    A connection whose `writes` option is set holds the writers' lock through each transaction.
    """
    if isinstance(database, URL):
        require("A PostgreSQL database", "its driver", "postgres", "psycopg")
        options = {"connect_timeout": 2 * _BUSY_SECONDS}
        engine = create_engine(
            database, connect_args=options, pool_size=20, max_overflow=20, isolation_level="REPEATABLE READ"
        )
        event.listen(engine, "begin", _begin_on_postgres)
        return engine
    url = URL.create("sqlite", database=str(database))
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "begin", _begin_on_sqlite)
    return engine


def close_engine(engine: Engine) -> None:
    """Close the connections. A SQLite file then holds all that was written, even if another program has it open."""
    if engine.name == "sqlite" and isinstance(engine.pool, QueuePool) and engine.pool.checkedin():
        # On a full disk the log stays, and the next program to open the database takes it in.
        with suppress(sqlite3.Error), closing(engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)")
    engine.dispose()


def _writes(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get("writes"))


def _begin_on_postgres(connection: Connection) -> None:
    if _writes(connection):  # A writer must see what was committed while it waited for the lock.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL lock_timeout = '{_BUSY_SECONDS}s'; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        )


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # The driver would begin late, and not at all for DDL.
    connection.create_function("lower", 1, str.casefold, deterministic=True)  # SQLite's own knows only ASCII.
    # Without fullfsync, macOS leaves a commit in the drive's own cache.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_on_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if _writes(connection) else "BEGIN")
