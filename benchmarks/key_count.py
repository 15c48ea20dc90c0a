"""The keys and clicks from an added programme of 19 shots and 9 people to a named, labelled RTTM, in a browser."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from playwright.sync_api import Locator, Page, expect

from benchmarks.measuring import YUNET, print_table
from benchmarks.people import STAND_IN, diarisation_error, speakers_in
from benchmarks.programmes import RATE, Appearance, cut_programme
from dashboard.workflows.project import Project
from db.queries.lanes import spans
from db.queries.rows import numbered_track
from tests.support.labeller import chromium
from tests.support.running import Server, vvad_process

_SPEAKERS = ("s15", "s2", "s24", "s27", "s29", "s4", "s6", "s8", "s5")


class _User:
    """Somebody who knows each face by sight. Every key and click is counted, except the letters of names."""

    def __init__(self, page: Page, names: dict[int, str]) -> None:
        self.page, self.names, self.count = page, names, 0

    def click(self, target: Locator) -> None:
        target.click()
        self.count += 1

    def press(self, key: str) -> None:
        self.page.keyboard.press(key)
        self.count += 1

    def name_everybody(self) -> int:
        """Give each row the name of most of its faces, and return how many rows there were."""
        self.press("p")
        rows = [
            [
                self.names[int(text.split()[1])]
                for text in row.locator("img").evaluate_all("all => all.map(i => i.alt)")
            ]
            for row in self.page.locator(".person").all()
        ]
        for faces in rows:
            self.page.keyboard.type(max(faces, key=faces.count))
            self.press("Enter")
        self.press("Escape")
        return len(rows)

    def export(self) -> Path:
        page = self.page
        self.click(page.get_by_role("link", name="Export"))
        self.click(page.get_by_role("combobox", name="Format"))
        self.click(page.get_by_role("option", name=re.compile("RTTM")))
        expect(page.get_by_text("--format rttm")).to_be_visible()
        with page.expect_download() as download:
            self.click(page.get_by_role("button", name="Export"))
        return download.value.path()


def true_names(folder: Path, appearances: Sequence[Appearance]) -> dict[int, str]:
    """Return who each of the only video's faces is, by its number."""
    with Project(folder).store.read() as session:
        boxes = spans(session)
        tracks = (numbered_track(session, 1, number) for number in range(1, len(boxes) + 1))
        return {t.number: speakers_in(boxes[t.id], appearances)[0] for t in tracks if t}


def measure(folder: Path, seed: int, person_model: str) -> list[object]:
    """Return the rows that had to be named, the count, and the RTTM's speakers and diarisation error."""
    appearances = cut_programme(video := folder / "programme.mp4", _SPEAKERS, seed, shots=19)
    models = {"VVAD_FACE_MODEL": str(YUNET), "VVAD_PERSON_MODEL": person_model}
    vvad_process("add", video, "--project", folder / "project", env=models).check_returncode()
    with Server(folder / "project", env=models) as server, chromium() as browser:
        page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
        page.goto(server.entrance)
        user = _User(page, true_names(server.project, appearances))
        user.click(page.get_by_role("link", name="Label"))
        expect(page.locator("#frame")).to_have_text("frame 0")
        rows = user.name_everybody()
        user.press("Control+Enter")
        expect(page.locator("#notice")).to_contain_text("Accepted")
        fields = [line.split() for line in rttm_text(user.export()).splitlines()]
    speakers = sorted({line[7] for line in fields})
    turns = [
        (round(float(start) * RATE), round((float(start) + float(length)) * RATE), speakers.index(speaker))
        for _, _, _, start, length, _, _, speaker, *_ in fields
    ]
    return [rows, user.count, len(speakers), f"{diarisation_error(turns, appearances):.1%}"]


def rttm_text(download: Path) -> str:
    """Return the RTTM in a download, which also holds the UEM."""
    with ZipFile(download) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".rttm"))


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    table = []
    for seed in (11, 12, 13):
        for cue, model in (("embedder", str(STAND_IN)), ("colours", "colours")):
            with TemporaryDirectory() as scratch:
                table.append([seed, cue, *measure(Path(scratch), seed, model)])
    print_table(
        ["seed", "grouped by", "rows to name", "keys and clicks", "speakers", "diarisation error"], table
    )
