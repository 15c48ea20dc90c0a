"""Every page, and a rescan, on 34,000 videos with 500,000 segments, and on a tenth of that."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.cloning import clone_corpus
from benchmarks.measuring import DATA, peak_megabytes, print_table, seconds
from dashboard.server.credentials import invitation
from dashboard.workflows.add import add
from dashboard.workflows.evaluate import projection
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.labeller import chromium
from tests.support.running import VVAD, Server, eventually, vvad_process

# What shows that each page has its content.
PAGES = {
    "Label": "#frame:has-text('frame ')",
    "Review": "text=One key decides each",
    "Compare": "text=Click a cell",
    "Features": "text=Each point is a moment",
    "Export": "text=In a terminal",
    "Team": "text=is offered all of them",
    "Library": "text=with labels >> nth=1",
}


def build(folder: Path, videos: int, segments: int) -> None:
    """Make a project of this many videos and segments from one GRID clip, with its plots and an annotator."""
    clip = sorted(DATA.glob("grid/s1/*.mpg"))[0]
    (folder / "corpus/s1/align").mkdir(parents=True)
    shutil.copy(clip, folder / "corpus/s1")
    shutil.copy(clip.parent / "align" / f"{clip.stem}.align", folder / "corpus/s1/align")
    project = Project(folder / "project")
    with Workers() as workers:

        def plot() -> None:
            for method in ("lips", "luminance"):
                projection.project_features(project, Work(workers), method, ["corpus"], False)

        add(project, Work(workers), [folder / "corpus"])
        plot()
        clone_corpus(project.root, videos, segments)
        plot()
    invitation(project, "annotator", blind=True)


def visit(page: Page, title: str) -> float:
    """Go to a page by its link, and return the seconds until its content shows."""
    page.wait_for_timeout(500)
    began = time.perf_counter()
    page.get_by_role("link", name=title).first.click()
    eventually(
        page.locator(PAGES[title]).is_visible
    )  # Playwright's own waiting looks only every half second.
    return time.perf_counter() - began


def click_cell(page: Page) -> float:
    """Click a cell of the first confusion matrix, and return the seconds until the player shows."""
    page.wait_for_timeout(3000)
    matrix = page.locator(".nsewdrag").first
    matrix.scroll_into_view_if_needed()
    area = matrix.bounding_box()
    place = area["x"] + 0.15 * area["width"], area["y"] + 0.25 * area["height"]
    page.mouse.move(*place)
    page.wait_for_timeout(500)
    return seconds(lambda: (page.mouse.click(*place), eventually(page.locator("#viewer").is_visible)))


def measure(folder: Path) -> Iterator[tuple[str, float, str]]:
    """Yield the title, the figure and its text for each command and page on this corpus."""
    project = folder / "project"
    commands = {
        "`vvad add` of the unchanged folder": ("add", folder / "corpus"),
        "`vvad evaluate --method lips`, features cached": ("evaluate", "--method", "lips"),
        "`vvad export --format csv`": ("export", "--format", "csv", "--out", folder / "out", "--overwrite"),
    }
    for title, arguments in commands.items():
        with peak_megabytes() as peak:
            took = seconds(
                lambda a=arguments: vvad_process(*a, "--project", project, timeout=1800).check_returncode()
            )
        yield title, took, f"{took:.1f} s, {peak[0]:,.0f} MB"
    with (
        Server(project, program=VVAD) as server,
        chromium() as browser,
        peak_megabytes(server.process.pid) as peak,
    ):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.entrance)
        page.wait_for_timeout(20_000)  # The server loads the other pages' libraries meanwhile.
        rounds = [[visit(page, title) for title in PAGES] for _ in range(4)]
        visit(page, "Compare")
        cell = click_cell(page)
    for title, (first, *later) in zip(PAGES, zip(*rounds, strict=True), strict=True):
        yield f"{title} page (first visit)", median(later), f"{median(later):.2f} s ({first:.2f} s)"
    yield "a click on a matrix's cell", cell, f"{cell:.2f} s"
    yield "the server's peak memory", peak[0], f"{peak[0]:,.0f} MB"


def main(scratch: Path) -> None:
    """Print the table for both sizes of corpus."""
    columns = []
    for videos, segments in ((3400, 50_000), (34_000, 500_000)):
        if not (folder := scratch / str(videos)).exists():
            build(folder, videos, segments)
        columns.append(list(measure(folder)))
    rows = ([a[0], a[2], b[2], f"{b[1] / a[1]:.1f}×"] for a, b in zip(*columns, strict=True))
    print_table(["what", "3,400 videos", "34,000 videos", "ratio"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
