import re

import pytest
from playwright.sync_api import expect

from tests.support.clips import face_clip
from tests.support.gates import held
from tests.support.reruns import Reruns
from tests.support.running import Server, eventually, query, stored_segments


@pytest.fixture
def empty(tmp_path):
    with Server(tmp_path / "project") as server:
        yield server


@pytest.fixture
def reruns(page):
    return Reruns(page)


def click_cell(page, row, across, *, twice=False):
    """The table is a canvas, so cells are found by place."""
    area = page.get_by_test_id("stDataFrame").bounding_box()
    page.mouse.click(
        area["x"] + across * area["width"], area["y"] + 36 + 46 * row + 23, click_count=1 + twice, delay=30
    )


def test_each_empty_page_leads_to_the_library(empty, page):
    page.goto(empty.url)
    for name in ("Label", "Review", "Speaking time", "Compare", "Features", "Export"):
        page.get_by_role("link", name=name).first.click()
        expect(page.get_by_text("Start with some videos")).to_have_count(0)
        page.get_by_role("button", name="Add videos").click()
        expect(page.get_by_text("Start with some videos")).to_be_visible()


def test_a_page_says_in_its_own_words_that_the_server_is_away(empty, page):
    page.goto(f"{empty.url}/export")
    expect(page.locator("[role=status][hidden]")).to_be_attached()
    empty.kill()
    away = page.get_by_text("The server cannot be reached")
    expect(away).to_be_visible()
    empty.start()
    expect(away).to_be_hidden()


def test_uploads_arrive_with_their_labels_and_a_bad_one_is_named_as_text(
    empty, page, reruns, demo_videos, tmp_path
):
    bad = tmp_path / "[x](www.a.example) $1$ :smile:.mp4".replace(":", "-")
    bad.write_text("not a video")
    page.goto(empty.url)
    page.locator("input[type=file]").set_input_files(
        [demo_videos / "s1/clip-1.mp4", demo_videos / "s1/clip-1.align", bad]
    )
    alert = page.get_by_test_id("stAlert")
    expect(alert).to_contain_text("not a video, or damaged", timeout=90_000)
    assert bad.name in alert.inner_text().replace("\u2060", "")
    expect(alert.locator("a")).to_have_count(0)
    assert stored_segments(empty.project, "clip-1.mp4")[1] == (10, 50, "speaking")
    # The page is drawn again when the job ends, and for a moment shows both drawings.
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    forget = page.get_by_role("button", name="Forget unreadable files")
    reruns.wait()
    expect(forget).to_have_count(1)
    forget.click()
    expect(page.get_by_text("1 of 1 videos")).to_be_visible()


def test_a_page_without_labels_leads_to_importing_them(awkward_server, page):
    page.goto(f"{awkward_server.url}/compare")
    page.get_by_role("button", name="Import labels").click()
    expect(page.get_by_text("Choose files to see what they would change")).to_be_visible()


def test_adding_can_be_cancelled_and_resumed(empty, page, tmp_path):
    *_, last = (face_clip(tmp_path / f"videos/{n}.mp4", n) for n in range(3))
    page.goto(empty.url)
    with held(last):
        page.get_by_label("Folder or file").fill(f'"{tmp_path / "videos"}" ')
        page.get_by_role("button", name="Add").click()
        eventually(lambda: query(empty.project, "SELECT 1 FROM videos WHERE state = 'ready'"))
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("not fully prepared")).to_be_visible()
    assert query(empty.project, "SELECT state FROM jobs") == [("cancelled",)]
    page.get_by_role("button", name="Resume").click()
    eventually(lambda: query(empty.project, "SELECT DISTINCT state FROM videos") == [("ready",)], 180)


def test_searching_filtering_naming_and_opening(server, page, reruns):
    page.goto(server.url)
    page.get_by_text("To label").click()
    expect(page.get_by_text("3 of 11 videos")).to_be_visible()
    page.get_by_placeholder("Search by video").fill("CONV")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 of 11 videos")).to_be_visible()
    reruns.wait()
    click_cell(page, 0, 0.61, twice=True)
    page.locator(".gdg-input").fill("host; guest")
    page.keyboard.press("Enter")
    named = "SELECT t.number, s.name FROM tracks t JOIN speakers s ON s.id = t.speaker_id WHERE s.name LIKE '%st' ORDER BY 1"
    eventually(lambda: query(server.project, named) == [(1, "host"), (2, "guest")])
    reruns.wait()
    click_cell(page, 0, 0.11)
    expect(page).to_have_url(re.compile(r"/label\?video=1"))
    expect(page.locator(".head small")).to_have_text(["host", "guest"])


def test_a_click_on_a_page_that_the_server_never_hears_of_is_repeated(empty, page, reruns):
    page.add_init_script(
        """const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) { window.deaf ? (window.deaf = false) : send.call(this, data); }"""
    )
    page.goto(empty.url)
    page.locator("[role=status][hidden]").wait_for(state="attached")  # What repeats clicks comes with it.
    reruns.wait()
    page.evaluate("window.deaf = true")
    page.get_by_role("link", name="Team").click()
    expect(page.get_by_label("Annotator's name")).to_be_visible()
    assert page.evaluate("window.deaf") is False
