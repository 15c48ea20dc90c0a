"""`workbench.sqlite` alone holds all work, and is enough to export from wherever it lies."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dashboard.workflows.project import Project
from db import backups
from db.models import Speaker
from tests.support.running import VVAD, query, table

SCRIPT = """
import sys
from pathlib import Path
from db.models import Speaker
from db.store import Store
store = Store(Path(sys.argv[1], "workbench.sqlite"), Path(sys.argv[1]))
with store.write() as session:
    session.add(Speaker(name="latest"))
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's permissions")


def exported_read_only(archive, out):
    """The rows of a CSV export, which must leave the project as it was."""
    for path in (archive, *archive.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    before = {path: path.stat().st_mtime_ns for path in archive.rglob("*")}
    # Root is bound by permissions only without the capability to override them.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*bound, VVAD, "export", "--project", archive, "--format", "csv", "--out", out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert {path: path.stat().st_mtime_ns for path in archive.rglob("*")} == before
    return table(out / "segments.csv")


def names_in_the_file_alone(project, folder):
    folder.mkdir()
    shutil.copy(project / "workbench.sqlite", folder)
    return query(folder, "SELECT name FROM speakers WHERE name = 'latest'")


def test_a_script_that_just_ends_leaves_one_file_with_all_its_work(demo, tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT + "import gc; gc.freeze()", demo], check=True)
    assert [path.name for path in demo.glob("workbench*")] == ["workbench.sqlite"]
    assert names_in_the_file_alone(demo, tmp_path / "copy") == [("latest",)]


def test_closing_fills_the_file_though_another_program_has_it_open(demo, tmp_path):
    with closing(sqlite3.connect(demo / "workbench.sqlite")) as other:
        other.execute("SELECT * FROM speakers").fetchall()
        store = Project(demo).store
        with store.write() as session:
            session.add(Speaker(name="latest"))
        store.close()
        assert names_in_the_file_alone(demo, tmp_path / "copy") == [("latest",)]


def test_backups_made_in_one_second_are_all_kept_in_order(demo):
    made = [backups.back_up(demo / "workbench.sqlite", demo / "backups", "before-removing") for _ in range(3)]
    assert sorted((demo / "backups").iterdir()) == made


@on_linux
@pytest.mark.parametrize("beside", ["", "wal", "wal shm"])
def test_a_read_only_project_exports_its_latest_work_and_is_left_as_it_was(demo, tmp_path, beside):
    archive = shutil.copytree(demo, tmp_path / "archive")
    with closing(sqlite3.connect(demo / "workbench.sqlite", isolation_level=None)) as writer:
        writer.execute("UPDATE speakers SET name = 'latest' WHERE name = 's1'")
        if not beside:
            writer.execute("PRAGMA wal_checkpoint")
        for ending in ["", *(f"-{word}" for word in beside.split())]:
            shutil.copy(demo / f"workbench.sqlite{ending}", archive)
    assert "latest" in {row["speaker"] for row in exported_read_only(archive, tmp_path / "out")}


@on_linux
def test_a_read_only_project_of_an_earlier_version_exports(tmp_path):
    archive = shutil.copytree(Path(__file__).parents[1] / "upgrading/0.1.0/project", tmp_path / "archive")
    in_sight = (
        "SELECT count(*) FROM segments JOIN tracks t ON t.id = track_id WHERE layer_id = 1 AND NOT removed"
    )
    ((segments,),) = query(archive, in_sight)
    assert len(exported_read_only(archive, tmp_path / "out")) == segments > 0
