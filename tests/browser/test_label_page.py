"""What the Label page shows when something is unusual."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from db.models import REFERENCE_LAYER
from db.queries.catalogue import OUT_OF_VIEW, summaries
from db.queries.search import VideoSearch
from tests.support.editor import Editor
from tests.support.labeller import Labeller
from tests.support.running import Server, eventually, video_id


@pytest.fixture
def server(reused_server):
    return reused_server


def test_accepting_before_the_suggestions_arrive_says_so(reused_labeller):
    labeller, page = reused_labeller, reused_labeller.page
    held = []
    page.route("**/suggestions?*", lambda route: held.append(route))
    page.locator("#source").select_option("luminance")
    expect(page.locator("#suggesting")).to_have_text("Loading suggestions…")
    labeller.press("a")
    expect(page.locator("#notice")).to_contain_text("not ready yet")
    page.unroute_all(behavior="ignoreErrors")


def test_labels_out_of_view_are_shown_and_erased_only_when_asked(reused_labeller):
    labeller, server, page = reused_labeller, reused_labeller.server, reused_labeller.page
    editor = Editor(server.project)
    editor.do("split-face", track=editor.left, frame=100)
    with closing(sqlite3.connect(server.project / "workbench.sqlite")) as database, database:
        database.execute(
            "INSERT INTO segments (track_id, layer_id, start, stop, label, author, origin) VALUES (?, 1, 90, 150, 'speaking', '', 'drawn')",
            [editor.left],
        )
    editor.do("speaker", track=editor.right, name="guest")
    expect(page.locator("#notice")).to_contain_text("50 of this person's labelled frames")
    assert len({labeller.colour_on_lane(0.4 + n / 1200) for n in range(9)}) > 1

    def problems():
        with editor.project.store.read() as session:
            return [
                (v.name, v.problem)
                for v in summaries(session, VideoSearch(status="problem"), layer=REFERENCE_LAYER)
            ]

    assert problems() == [("conversation.mp4", OUT_OF_VIEW)]
    page.locator("#face-menu").select_option(label="Erase the labels where person 1 is not in view")
    assert labeller.stored() == [(90, 100, "speaking")]
    assert problems() == []


def test_a_wrong_address_opens_a_video_and_says_so(server, page, without_suggestions):
    page.goto(f"{server.url}/label?video=999&face=7&frame=-3")
    expect(page.locator("#notice")).to_have_text("This project has no such video.")
    expect(page.locator("#frame")).to_have_text("frame 0")
    Labeller(page, server, "s1/clip-1.mp4", face=7, frame=99)
    expect(page.locator("#face")).to_have_text("Person 1")


def test_the_timeline_follows_a_change_of_theme(reused_labeller):
    page = reused_labeller.page

    def ink():
        """The red in a pixel of the waveform."""
        return page.locator("#backdrop").evaluate(
            "c => c.getContext('2d').getImageData(0, 0, c.width, 60).data.findLast((_, i, all) => i % 4 == 0 && all[i + 3] > 99)"
        )

    assert ink() < 100
    page.emulate_media(color_scheme="dark")
    eventually(lambda: ink() > 200, 10)
    page.emulate_media(color_scheme="light")


def test_a_video_that_is_gone_shows_no_labels_and_takes_none(demo, page):
    (demo / "media/demo/s1/clip-1.mp4").unlink()
    shutil.rmtree(demo / "cache")
    with Server(demo) as server:
        page.goto(f"{server.url}/label?video={video_id(demo, 's1/clip-1.mp4')}")
        expect(page.locator("#curtain")).to_contain_text("the file is gone")
        expect(page.locator("#transport")).to_have_attribute("inert", "")
        drawn = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
        assert not page.locator("#overview").evaluate(drawn)
