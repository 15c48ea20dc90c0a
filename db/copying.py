"""Copying a project's rows between SQLite and PostgreSQL."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import LargeBinary, column, delete, func, insert, select, table, text, update
from sqlalchemy.orm import Session
from sqlalchemy.types import TypeDecorator

from db.models import Base, Track
from db.store import Store
from vvad.atomic import replacing


def copy_rows(source: Store, target: Store) -> None:
    """Copy a project from SQLite to PostgreSQL, in one transaction and with every id as it was.

    The target must hold no videos.
    """
    with source.read() as reading, target.write() as writing:
        _copy_tables(reading, writing)
        for model in Base.metadata.sorted_tables:
            last = reading.scalar(
                text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": model.name}
            )
            following = (last or reading.scalar(select(func.max(model.c.id))) or 0) + 1
            writing.execute(
                select(func.setval(func.pg_get_serial_sequence(model.name, "id"), following, False))
            )


def copy_to_file(source: Store, path: Path) -> None:
    """Write all rows to a new SQLite file, which can serve as a project's database."""
    with (
        replacing(path) as draft,
        closing(Store(draft, path.parent)) as target,
        source.read() as reading,
        target.write() as writing,
    ):
        _copy_tables(reading, writing)


def _copy_tables(reading: Session, writing: Session) -> None:
    for model in reversed(Base.metadata.sorted_tables):
        writing.execute(delete(model))
    for model in Base.metadata.sorted_tables:
        # Arrays and paths go as the bytes that they are stored in. A merged track may name a later one.
        kept = [c for c in model.columns if c is not Track.__table__.c.merged_into]
        raw = table(
            model.name,
            *(column(c.name, LargeBinary if isinstance(c.type, TypeDecorator) else c.type) for c in kept),
        )
        for rows in (
            reading.execute(select(raw), execution_options={"yield_per": 2000}).mappings().partitions()
        ):
            writing.execute(insert(raw), list(map(dict, rows)))
    merged = reading.execute(select(Track.id, Track.merged_into).where(Track.merged_into.is_not(None)))
    if links := list(map(dict, merged.mappings())):
        writing.execute(update(Track), links)
