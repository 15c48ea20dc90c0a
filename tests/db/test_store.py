import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from db import backups
from db.models import Base, Speaker, Track
from db.store import MIGRATIONS, Store
from tests.support.running import query
from vvad.errors import BadFileError, StoreUnavailableError


def open_store(folder, **options):
    return Store(folder / "workbench.sqlite", folder / "backups", **options)


def later_release(folder, body):
    """Our migrations with one more."""
    latest = max(path.name[:4] for path in (MIGRATIONS / "versions").glob("0*.py"))
    copy = shutil.copytree(MIGRATIONS, folder / "migrations")
    (copy / "versions" / "9000_later.py").write_text(
        f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = '9000', '{latest}'\ndef upgrade():\n{body}"
    )
    return copy


def test_the_migrations_build_what_the_models_describe(tmp_path):
    with open_store(tmp_path).read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"


def test_foreign_keys_are_enforced_from_the_first_use(tmp_path):
    with pytest.raises(IntegrityError), open_store(tmp_path).write() as session:
        session.add(Track(video_id=7, number=1))


def test_a_migration_is_backed_up_first_and_loses_no_row(demo, tmp_path):
    before = [query(demo, f"SELECT * FROM {table}") for table in ("boxes", "segments")]
    rebuild = "    with op.batch_alter_table('tracks', recreate='always') as t: t.add_column(sa.Column('note', sa.String))\n"
    open_store(demo, migrations=later_release(tmp_path, rebuild)).close()
    assert [query(demo, f"SELECT * FROM {table}") for table in ("boxes", "segments")] == before
    (backup,) = (demo / "backups").glob("schema-*")
    with closing(sqlite3.connect(backup)) as old:
        assert old.execute("SELECT * FROM segments").fetchall() == before[1]
    with pytest.raises(BadFileError, match=r"a newer VVAD Workbench .*schema 9000"):
        open_store(demo)


def test_a_migration_that_fails_changes_nothing(demo, tmp_path):
    with pytest.raises(ZeroDivisionError):
        open_store(demo, migrations=later_release(tmp_path, "    op.drop_table('segments')\n    1 / 0\n"))
    open_store(demo)
    assert query(demo, "SELECT count(*) FROM segments")[0][0] > 20


def test_what_is_not_a_project_is_left_alone(tmp_path):
    (tmp_path / "workbench.sqlite").write_bytes(b"not a database, just some notes")
    with pytest.raises(BadFileError, match="not a usable project"):
        open_store(tmp_path)
    assert (tmp_path / "workbench.sqlite").read_bytes() == b"not a database, just some notes"


def test_a_full_disk_is_reported_and_nothing_is_half_written(tmp_path):
    store = open_store(tmp_path)
    with pytest.raises(StoreUnavailableError, match="full"), store.write() as session:
        session.execute(text("PRAGMA max_page_count = 1"))
        session.add_all([Speaker(name="fits"), Speaker(name="x" * 100_000)])
    assert query(tmp_path, "SELECT * FROM speakers") == []


def test_rolling_keeps_the_latest_and_one_for_each_day(demo):
    folder = demo / "backups"
    folder.mkdir()
    for name in [
        "schema-0001-20010101-000000",
        *(f"workbench-200101{day:02}-{hour:02}0000" for day in range(1, 21) for hour in range(20)),
    ]:
        (folder / f"{name}.sqlite").touch()
    backups.roll(demo / "workbench.sqlite", folder)
    *older, newest = sorted(path.stem for path in folder.iterdir())
    assert older == [
        "schema-0001-20010101-000000",
        *(f"workbench-200101{day:02}-190000" for day in range(8, 20)),
        *(f"workbench-20010120-{hour:02}0000" for hour in range(9, 20)),
    ]
    expected = query(demo, "SELECT * FROM segments")
    shutil.copy(folder / f"{newest}.sqlite", demo / "workbench.sqlite")
    assert query(demo, "SELECT * FROM segments") == expected
