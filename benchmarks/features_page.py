"""The Features page with 100,000 points in each of its two plots."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from dashboard.workflows.add import add_demo
from dashboard.workflows.evaluate import projection
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.labeller import chromium
from tests.support.running import VVAD, Server

PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def crowded_project(folder: Path, points: int) -> None:
    """Make the demo project, with its stored points repeated and scattered until each plot has `points`."""
    project = Project(folder)
    with Workers() as workers:
        add_demo(project, Work(workers))
        for method in ("lips", "luminance"):
            projection.project_features(project, Work(workers), method, ["demo"], False)
    for path in (project.cache / "components").iterdir():
        few = pd.read_parquet(path)
        many = few.iloc[np.arange(points) * len(few) // points].reset_index(drop=True)
        many[["pc1", "pc2", "pc3"]] += np.random.default_rng(0).normal(0, few["pc1"].std() / 4, (points, 3))
        many.to_parquet(path)


def timings(folder: Path) -> Iterator[float]:
    """Yield the seconds for recolouring, for one move of a lasso, and from its release to the list."""
    with Server(folder, program=VVAD) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        server.let_in(page.context)
        page.goto(f"{server.url}/features")
        last = page.locator(".js-plotly-plot").nth(1)
        last.get_by_text("speaking (").wait_for()

        def timed(action: Callable[[], object], shown: Callable[[], object]) -> float:
            page.wait_for_timeout(700)
            began = time.perf_counter()
            action()
            shown()
            page.evaluate(PAINTED)
            return time.perf_counter() - began

        colourings = [("Speaker", "s1 ("), ("Label", "speaking (")] * 3
        yield median(
            timed(page.get_by_role("radio", name=name).click, last.get_by_text(text).wait_for)
            for name, text in colourings
        )
        area = page.locator(".nsewdrag").first.bounding_box()
        x, y = area["x"] + 0.1 * area["width"], area["y"] + 20
        page.mouse.move(x, y)
        page.mouse.down()
        corners = [(x + 200, y), (x + 200, y + 280), (x, y + 280)]
        yield timed(lambda: [page.mouse.move(*corner, steps=10) for corner in corners], lambda: None) / 30
        yield timed(page.mouse.up, page.get_by_text("chosen.").wait_for)


def main(scratch: Path) -> None:
    """Print the table for a thousand points and for a hundred thousand."""
    columns = []
    for points in (1000, 100_000):
        crowded_project(scratch / "project", points)
        columns.append(list(timings(scratch / "project")))
        shutil.rmtree(scratch / "project" / "cache" / "components")
    titles = ("recolouring both plots", "each move of a lasso", "from its release to the list of stretches")
    rows = (
        [title, f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.1f}×"]
        for title, few, many in zip(titles, *columns, strict=True)
    )
    print_table(["what", "1,000 points", "100,000 points", "ratio"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
