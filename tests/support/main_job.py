"""The main job in a browser, from an empty project to an exported dataset."""

import json
import re

from playwright.sync_api import expect

from dashboard.colours import LABELS
from tests.support.labeller import Labeller
from tests.support.reruns import Reruns
from tests.support.running import table


def do_main_job(page, server):
    reruns = Reruns(page)
    page.goto(server.url)
    page.get_by_role("button", name="Try the demo").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.get_by_text("11 of 11 videos · 0.7 min in all · 8 with labels")).to_be_visible(timeout=90_000)
    server.idle()

    labeller = Labeller(page, server, "s2/unlabelled.mp4")
    labeller.mark(25, 74, "s")
    labeller.mark(0, 24, "n")
    labeller.state("saved")
    server.stop()
    server.start()
    assert Labeller(page, server, "s2/unlabelled.mp4").colour_on_lane(0.5) == LABELS["speaking"]

    page.get_by_role("link", name="Compare").click()
    # The wheel would compile this method's kernels afresh.
    page.get_by_role("button", name="Remove Dense trajectories").click()
    reruns.wait()
    page.get_by_role("button", name="Run comparison").click()
    expect(
        page.get_by_text(re.compile("Speaker-independent, 4 folds: 9 videos, 4 speakers, 875 frames"))
    ).to_be_visible(timeout=90_000)
    expect(page.locator(".js-plotly-plot .gtitle").filter(has_text="Lips, pretrained")).to_be_visible()
    page.get_by_role("radio", name="One video").click()
    expect(page.locator("#viewer #frame")).to_have_text("frame 0")

    page.get_by_role("link", name="Features").click()
    expect(page.locator(".js-plotly-plot").first).to_contain_text(
        re.compile(r"speaking \(445\)silent \(430\)unlabelled \(25\).*Component 1"), timeout=60_000
    )

    page.get_by_role("link", name="Export").click()
    files = []
    for title in ("Segments (CSV)", "Everything (JSON)"):
        page.get_by_role("combobox", name="Format").click()
        page.get_by_role("option", name=title).click()
        expect(page.get_by_text(f"--format {title[-5:].strip('()').lower()}")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export").click()
        files.append(download.value.path())
    rows = [
        (row["start"], row["end"], row["label"])
        for row in table(files[0])
        if row["video"] == "s2/unlabelled.mp4"
    ]
    assert rows == [("0.0", "1.0", "silent"), ("1.0", "3.0", "speaking")]
    assert len(json.loads(files[1].read_text(encoding="utf-8"))["videos"]) == 11
