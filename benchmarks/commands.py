"""Starting up, adding, detecting and exporting, each beside the least that the job could cost."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import av

from benchmarks.measuring import DATA, print_table, seconds
from tests.support.labeller import chromium
from tests.support.running import VVAD, Server, vvad_process
from vvad.video.container import SUFFIXES


def bare_decode(folder: Path) -> None:
    """Decode every video under the folder on one core, and do nothing with the frames."""
    for path in (path for path in folder.rglob("*") if path.suffix in SUFFIXES):
        with av.open(path) as container:
            container.streams.video[0].cctx.thread_count = 1
            for _ in container.decode(video=0):
                pass


def command(*arguments: object) -> float:
    """Run `vvad` with these arguments, and return the seconds that it took."""
    return seconds(lambda: vvad_process(*arguments).check_returncode())


def first_page(project: Path) -> float:
    """Return the seconds from starting the server until the Library's table is on the page."""
    with chromium() as browser:
        page, began = browser.new_page(), time.perf_counter()
        with Server(project, program=VVAD) as server:
            page.goto(server.entrance, wait_until="commit")
            page.get_by_test_id("stDataFrame").element_handle()
            return time.perf_counter() - began


def rows(scratch: Path) -> Iterator[list[object]]:
    """Yield each job's title, its time, and its ratio to the least that it could cost."""

    def row(title: str, took: float, floor: str, least: float) -> list[object]:
        return [title, f"{took:.2f} s", f"{took / least:.1f}× {floor}"]

    def python(code: str) -> float:
        return median(
            seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True)) for _ in range(3)
        )

    yield row("`vvad --help`", median(command("--help") for _ in range(5)), "starting Python", python(""))
    for name in ("grid", "unlabelled/several-faces"):
        project, decoding = scratch / Path(name).name, seconds(lambda name=name: bare_decode(DATA / name))
        yield row(
            f"`vvad add` of {name}",
            command("add", DATA / name, "--project", project),
            "decoding it on one core",
            decoding,
        )
        yield row(
            f"`vvad detect` on {name}",
            command("detect", DATA / name, "--out", scratch / "s.csv"),
            "decoding it on one core",
            decoding,
        )
    project, importing = scratch / "grid", python("import streamlit")
    yield row(
        "`vvad add` of grid again",
        command("add", DATA / "grid", "--project", project),
        "importing Streamlit",
        importing,
    )
    yield row(
        "`vvad export` of grid",
        command("export", "--format", "json", "--out", scratch, "--project", project),
        "importing Streamlit",
        importing,
    )
    yield row(
        "`vvad serve` to a full Library",
        median(first_page(project) for _ in range(3)),
        "importing Streamlit",
        importing,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["what", "time", "ratio"], rows(Path(folder)))
