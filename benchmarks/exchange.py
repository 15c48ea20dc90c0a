"""Importing a million AVA rows, exporting 100,000 segments in each format, and cutting clips."""

import csv
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.cloning import clone_video
from benchmarks.measuring import DATA, peak_megabytes, print_table, seconds
from tests.support.clips import steady, write_clip
from tests.support.running import query, vvad_process
from vvad.formats.registry import READABLE, WRITABLE

VIDEOS, FRAMES, ENTITY_FRAMES, SEGMENT_FRAMES = 20, 25_000, 100, 10


def ava_rows() -> Iterator[tuple[object, ...]]:
    """Yield AVA rows that have two faces at a time throughout, as 10,000 entities."""
    for video in range(VIDEOS):
        for left in (0.1, 0.6):
            for frame in range(FRAMES):
                x = left + frame % 50 / 1000
                word = "SPEAKING_AUDIBLE" if frame // SEGMENT_FRAMES % 2 else "NOT_SPEAKING"
                entity = f"film{video}_{frame // ENTITY_FRAMES}:{left}"
                yield (
                    f"film{video}",
                    f"{frame / 25:.2f}",
                    f"{x:.6f}",
                    0.2,
                    f"{x + 0.2:.6f}",
                    0.6,
                    word,
                    entity,
                )


def rows(scratch: Path) -> Iterator[list[str]]:
    """Yield the title, time, peak memory and ratio of each import and export."""
    project, table = scratch / "project", scratch / "ava.csv"
    blank = np.full((36, 64, 3), 90, np.uint8)
    film = write_clip(
        scratch / "films/film0.mp4", [blank] * FRAMES, steady(FRAMES), options={"preset": "ultrafast"}
    )
    vvad_process("add", film, "--project", project, timeout=900).check_returncode()
    clone_video(project, VIDEOS)
    with table.open("w", newline="") as file:
        csv.writer(file).writerows(ava_rows())
    with table.open(newline="") as file:
        floor = seconds(lambda: sum(1 for _ in csv.reader(file)))

    def row(title: str, *arguments: object) -> list[str]:
        with peak_megabytes() as peak:
            took = seconds(lambda: vvad_process(*arguments, "--project", project).check_returncode())
        return [
            title,
            f"{took:.1f} s",
            f"{peak[0]:,.0f} MB",
            f"{took / floor:.1f}× reading the rows with `csv`",
        ]

    yield row("import of 1,000,000 AVA rows", "import", table)
    assert query(project, "SELECT count(*) FROM segments") == [(100_000,)]
    yield row("the same again, which changes nothing", "import", table)
    for name in (name for name in WRITABLE if name in READABLE):
        yield row(
            f"export of its 100,000 segments as `{name}`", "export", "--format", name, "--out", scratch / name
        )
        shutil.rmtree(scratch / name)
    project = scratch / "grid"
    vvad_process("add", DATA / "grid", "--project", project).check_returncode()
    title, took, memory, _ = row("`clips` of GRID", "export", "--format", "clips", "--out", scratch / "clips")
    yield [title, took, memory, f"{210 / float(took.split()[0]):.0f}× real time"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["what", "time", "peak memory", "ratio"], rows(Path(folder)))
