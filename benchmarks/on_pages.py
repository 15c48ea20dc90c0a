"""The workflows as a person starts them in Chromium, each timed from the click until its result is on the page."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.measuring import seconds
from tests.support.labeller import chromium
from tests.support.running import VVAD, Server, eventually, query
from vvad.methods.registry import title_of


class Visitor:
    """A person at the dashboard, who finds its controls by their titles."""

    def __init__(self, page: Page, server: Server) -> None:
        self.page, self._server = page, server

    def settle(self) -> None:
        """Wait for the page's rerun to end."""
        self.page.wait_for_timeout(1500)

    def open(self, title: str) -> None:
        """Go to a page by its link."""
        self.page.get_by_role("link", name=title).first.click()
        self.settle()

    def press(self, button: str) -> Callable[[], None]:
        """Return a function that presses the last button with this title."""
        return self.page.get_by_role("button", name=button).last.click

    def choose(self, box: str, option: str, *, alone: bool = False) -> None:
        """Choose an option in a box. If it is to be `alone`, the box is cleared first."""
        if alone:
            self.page.get_by_role("button", name="Clear all").last.click()
            self.settle()
        self.page.get_by_role("combobox", name=box).last.click()
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option).first.click()
        self.page.keyboard.press("Escape")
        self.settle()

    def time(self, act: Callable[[], None], result: str) -> float:
        """Return the seconds from `act` until its job is done and the locator `result` is visible."""
        jobs = "SELECT count(*) FROM jobs WHERE state = 'done'"
        before = query(self._server.project, jobs)

        def whole() -> None:
            act()
            # Looking often would itself take a share of the processor.
            eventually(lambda: time.sleep(0.1) or query(self._server.project, jobs) > before, 600)
            self._server.idle(600)
            eventually(self.page.locator(result).last.is_visible)
            eventually(self.page.get_by_role("button", name="Cancel").first.is_hidden)

        return seconds(whole)


def page_times(project: Path, videos: Path, elan: Path) -> Iterator[tuple[str, float]]:
    """Yield the seconds of each workflow on its page, by the titles of `workflows.steps` and in their order."""
    with Server(project, program=VVAD) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        visitor = Visitor(page, server)
        page.goto(server.entrance)
        page.get_by_label("Folder or file").fill(str(videos))
        yield "add", visitor.time(visitor.press("Add"), "text=min in all")
        visitor.open("Compare")
        for method in ("lips", "dt-svm"):
            visitor.choose("Methods", title_of(method), alone=True)
            matrix = f".gtitle:has-text('{title_of(method)}')"
            yield f"evaluate `{method}`", visitor.time(visitor.press("Run comparison"), matrix)
        page.get_by_role("radio", name="Learning curve").click()
        visitor.settle()
        visitor.choose("Methods to draw", title_of("lips-kelm"), alone=True)
        yield "learning curve", visitor.time(visitor.press("Draw the curves"), "text=Curves as CSV")
        visitor.open("Review")
        yield "review queue", visitor.time(visitor.press("Find what"), "#count")
        features = page.get_by_role("link", name="Features").click
        yield "principal components, twice", visitor.time(features, ".js-plotly-plot >> nth=1")
        visitor.open("Export")
        for name, title in (("eaf", "ELAN"), ("clips", "Video clips")):
            visitor.choose("Format", title)
            yield f"export `{name}`", visitor.time(visitor.press("Export"), f"text={name}.zip")
        visitor.open("Library")
        visitor.press("Import labels")()
        page.get_by_label("Or a file or folder").fill(str(elan))
        page.keyboard.press("Enter")
        page.get_by_text("Read as").wait_for()
        visitor.settle()
        yield "import of that `eaf`", visitor.time(visitor.press("Import"), "text=Nothing changed")
