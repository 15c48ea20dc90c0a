"""Large projects made quickly, by copying rows."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from dashboard.workflows.project import Project
from db.models import Video

SPEAKERS = 34


def clone_video(project: Path, count: int) -> None:
    """Turn the project's one video into `count`, named film0.mp4 and on. They share its file and have no faces."""
    with closing(sqlite3.connect(project / "workbench.sqlite")) as connection, connection:
        _copy(connection, "videos", count, {"name": "'film' || (n - 1) || '.mp4'"})


def clone_corpus(folder: Path, count: int, segments: int) -> None:
    """Turn the project's one clip into `count`, each with its own file, face, speaker, labels and cache."""
    project = Project(folder)
    with project.store.read() as session:
        video = session.get_one(Video, 1)
        root = video.dataset.root
    project.store.close()
    paths = {n: root / f"s{n % SPEAKERS + 1}" / f"clip{n}{video.path.suffix}" for n in range(2, count + 1)}
    for n, path in paths.items():
        path.parent.mkdir(exist_ok=True)
        path.hardlink_to(video.path)
        (project.cache / "videos" / f"{n}-{n:032x}").symlink_to(project.video_cache(video))
        (project.cache / "features" / f"{n:032x}").symlink_to(project.cache / "features" / video.fingerprint)
    with closing(sqlite3.connect(folder / "workbench.sqlite")) as connection, connection:
        connection.create_function("path_of", 1, lambda n: os.fsencode(paths[n]))
        connection.create_function("name_of", 1, lambda n: paths[n].relative_to(root).as_posix())
        differing = {"name": "name_of(n)", "path": "path_of(n)", "fingerprint": "printf('%032x', n)"}
        _copy(connection, "videos", count, differing)
        _copy(connection, "speakers", SPEAKERS, {"name": "'s' || n"})
        _copy(connection, "tracks", count, {"video_id": "n", "speaker_id": f"n % {SPEAKERS} + 1"})
        _copy(connection, "boxes", count, {"track_id": "n"})
        connection.execute("DELETE FROM segments")
        length = video.frame_count // -(-segments // count)
        slots = (divmod(n, count) for n in range(segments))
        connection.executemany(
            "INSERT INTO segments (track_id, layer_id, start, stop, label, author, origin) "
            "VALUES (?, 1, ?, ?, ?, 'benchmark', 'imported')",
            sorted((t + 1, k * length, (k + 1) * length, ("silent", "speaking")[k % 2]) for k, t in slots),
        )


def _copy(connection: sqlite3.Connection, table: str, count: int, differing: Mapping[str, str]) -> None:
    """Rows 2 to `count` are row 1, but for the columns that are given as SQL of the row's number n."""
    columns = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(({"id": "n"} | dict(differing)).get(name, name) for name in columns)
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})"
    connection.execute(f"{numbers} INSERT INTO {table} SELECT {values} FROM numbers, {table} WHERE id = 1")
