"""A video too large to be fetched whole, while the server is away."""

import re
import sqlite3
from contextlib import closing
from copy import copy

import numpy as np
import pytest
from playwright.sync_api import expect

from dashboard.workflows.add import add
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from tests.support.clips import numbered, steady, write_clip
from tests.support.labeller import Labeller, in_both_browsers
from tests.support.running import Server
from tests.support.slow_link import SlowLink

FRAMES = 750
SAME_BRIGHTNESS = np.array([[1, -0.194, 0], [0, -0.509, 1]])
"""Noise in these two colours makes a large file, in which the face detector finds nothing to look into."""


@pytest.fixture(scope="module")
def noisy_server(tmp_path_factory, workers):
    folder, noise = tmp_path_factory.mktemp("streamed"), np.random.default_rng(0)

    def images():
        for n in range(FRAMES):
            image = numbered(n, (192, 144))
            image[24:] = (
                128 + noise.integers(-100, 100, (60, 96, 2)).repeat(2, 0).repeat(2, 1) @ SAME_BRIGHTNESS
            )
            yield image

    write_clip(folder / "noise.mp4", images(), steady(FRAMES), options={"g": "50", "preset": "ultrafast"})
    project = Project(folder / "project")
    add(project, Work(workers), [folder / "noise.mp4"])
    apply_edits(project, [{"type": "whole-frame", "key": "lane", "video": 1}])
    project.store.close()
    with Server(project.root) as running:
        yield running


@pytest.fixture
def server(noisy_server):
    with closing(sqlite3.connect(noisy_server.project / "workbench.sqlite")) as database, database:
        database.execute("DELETE FROM segments")
    return noisy_server


@in_both_browsers
@pytest.mark.parametrize("noticed", [True, False])
def test_keys_label_only_what_is_on_screen_and_the_picture_comes_back(
    server, page, without_suggestions, noticed
):
    (playback,) = server.project.glob("cache/videos/*/playback-*.mp4")
    with SlowLink(server.port, withheld=range(600_000, playback.stat().st_size - 100_000)) as link:
        through = copy(server)
        through.url = f"http://127.0.0.1:{link.port}"
        labeller = Labeller(page, through, "noise.mp4")
        labeller.step_to(3)

        labeller.press("x")
        labeller.state("saved")
        if noticed:
            link.cut()
            labeller.state("offline")
        page.mouse.click(*labeller.on_lane(0.7))
        if not noticed:
            labeller.press("m")
            link.cut()
            labeller.state("offline")
        expect(page.locator("#notice")).to_contain_text(re.compile("not loaded|could not be shown"))
        labeller.shows(3)
        labeller.press("a")
        expect(page.locator("#notice")).not_to_contain_text("Nothing was changed")
        labeller.press("ArrowRight", "ArrowRight", "s")
        if not noticed:
            # A browser that was waiting for the network may show no other frame now. Then S must label nothing.
            waiting = page.locator("#saved").filter(has_text="1 edit waiting")
            expect(waiting.or_(page.get_by_text("Nothing was changed"))).to_be_visible()
        labelled = noticed or waiting.is_visible()
        if labelled:
            labeller.shows(5)
            assert labeller.number_on_screen() == 5

        link.restore()
        before = [(3, 4, "ignore"), *[(5, 6, "speaking")] * labelled]
        assert labeller.stored() == before
        labeller.press("End", "n")
        labeller.shows(FRAMES - 1)
        assert labeller.number_on_screen() == FRAMES - 1
        assert labeller.stored() == [*before, (FRAMES - 1, FRAMES, "silent")]
