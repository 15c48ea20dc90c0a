"""Large projects made quickly, by copying rows."""

import sqlite3
from contextlib import closing
from pathlib import Path


def clone_video(project: Path, count: int) -> None:
    """The project's one video becomes `count`, named film0.mp4 and on. They share its file and have no faces."""
    with closing(sqlite3.connect(project / "workbench.sqlite")) as connection, connection:
        columns = ", ".join(
            row[1] for row in connection.execute("PRAGMA table_info(videos)") if row[1] not in {"id", "name"}
        )
        copy = f"INSERT INTO videos (name, {columns}) SELECT ?, {columns} FROM videos WHERE id = 1"
        connection.executemany(copy, ((f"film{n}.mp4",) for n in range(1, count)))
