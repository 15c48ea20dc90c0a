import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from dashboard.colours import LABELS
from tests.support.gates import held
from tests.support.labeller import Labeller
from tests.support.running import eventually, query, stored_segments


def test_60_edits_arrive_exactly_once_across_a_kill_while_a_detector_runs(reused_labeller):
    labeller, server = reused_labeller, reused_labeller.server
    keys = ["snm"[n % 3] for n in range(60)]
    shutil.rmtree(server.project / "cache/features", ignore_errors=True)
    with held(server.project / "media/demo" / labeller.name):
        server.http.post(f"/api/videos/{labeller.id}/suggest", json={"source": "luminance"})
        eventually(lambda: query(server.project, "SELECT 1 FROM jobs WHERE state = 'running'"))
        for n, key in enumerate(keys):
            labeller.press(key, "ArrowRight")
            if n == 20:
                assert query(server.project, "SELECT state FROM jobs") == [("running",)]
                server.kill()
            if n == 40:
                labeller.state("offline")
                server.start()
    words = {"s": "speaking", "n": "silent", "m": "inaudible"}
    assert labeller.stored() == [(n, n + 1, words[key]) for n, key in enumerate(keys)]
    assert query(server.project, "SELECT count(*) FROM changes WHERE video_id = ?", labeller.id) == [(60,)]
    server.idle()
    assert query(server.project, "SELECT state FROM jobs") == [("done",)]
    labeller.shows(60)


def test_edits_made_offline_show_survive_the_tab_and_arrive_from_any_page(labeller, server, page, context):
    server.kill()
    labeller.mark(10, 29, "s")
    labeller.mark(50, 69, "n")
    labeller.press("Control+z")
    expect(page.locator("#saved")).to_have_text("Offline: 3 edits waiting, kept in this browser")
    page.wait_for_timeout(6000)  # Streamlit has given up its connection by now, and must not cover the page.
    labeller.mark(100, 119, "m")
    assert [labeller.colour_on_lane(frame / 300) for frame in (20, 110)] == [
        LABELS["speaking"],
        LABELS["inaudible"],
    ]
    assert labeller.colour_on_lane(60 / 300) != LABELS["silent"]
    labeller.drag(labeller.on_lane(200 / 300), labeller.on_lane(230 / 300))
    page.close()
    server.start()
    context.new_page().goto(f"{server.url}/export")
    expected = [(10, 30, "speaking"), (100, 120, "inaudible"), (200, 230, "inaudible")]
    eventually(lambda: stored_segments(server.project, labeller.name) == expected)


def test_undo_shows_at_once_while_offline_and_the_store_ends_as_the_screen_did(reused_labeller):
    labeller, server, page = reused_labeller, reused_labeller.server, reused_labeller.page
    page.locator("#face-menu").select_option("whole-frame")
    for first in (10, 30, 50):
        labeller.mark(first, first + 9, "s")
    labeller.press("f", "h", "Enter")
    labeller.state("saved")
    page.reload()
    labeller.shows(59)
    server.kill()
    labeller.press(*["Control+z"] * 3)
    expect(page.locator(".head.chosen small")).to_have_text("")
    assert [labeller.colour_on_lane(n / 300) == LABELS["speaking"] for n in (15, 35, 55)] == [
        True,
        False,
        False,
    ]
    labeller.state("offline")
    labeller.press(*["Control+z"] * 4)
    expect(page.locator("#notice")).to_contain_text("Nothing was changed")
    labeller.press("Control+Shift+z")
    server.start()
    assert labeller.stored() == [(10, 20, "speaking")]
    expect(page.locator(".head b")).to_have_text(["Person 1", "Person 2", "Whole frame"])


def test_an_edit_whose_answer_is_lost_is_not_made_twice(reused_labeller):
    labeller, page = reused_labeller, reused_labeller.page
    labeller.mark(0, 4, "s")
    labeller.mark(10, 14, "n")
    labeller.state("saved")
    page.route("**/api/edits", lambda route: (route.fetch(), route.abort()), times=2)
    labeller.press("Control+z")
    labeller.state("offline")
    assert labeller.stored() == [(0, 5, "speaking")]


def test_a_locked_database_is_never_shown_as_saved(reused_labeller):
    labeller, server, page = reused_labeller, reused_labeller.server, reused_labeller.page
    with closing(sqlite3.connect(server.project / "workbench.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        labeller.mark(0, 4, "s")
        labeller.state("saving")
        expect(page.locator("#saved")).to_contain_text("Not saved (workbench.sqlite: database is locked)")
    assert labeller.stored() == [(0, 5, "speaking")]


def test_a_disk_that_takes_no_more_is_never_shown_as_saved(reused_labeller):
    labeller, server, page = reused_labeller, reused_labeller.server, reused_labeller.page
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("needs Linux, to limit the size of the server's files")
    process = psutil.Process(server.process.pid)
    process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    labeller.mark(0, 4, "s")
    expect(page.locator("#saved")).to_contain_text("Not saved (workbench.sqlite: disk I/O error)")
    assert stored_segments(server.project, labeller.name) == []
    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert labeller.stored() == [(0, 5, "speaking")]


def test_two_browsers_converge_and_an_edit_to_a_removed_face_is_kept(reused_labeller, browser):
    labeller, server = reused_labeller, reused_labeller.server
    with closing(browser.new_context(viewport={"width": 1366, "height": 768})) as elsewhere:
        other = Labeller(elsewhere.new_page(), server, labeller.name)
        labeller.mark(10, 59, "s")
        labeller.state("saved")
        other.mark(40, 89, "n")
        for tab in (labeller, other):
            eventually(
                lambda tab=tab: (
                    [tab.colour_on_lane(n / 300) for n in (20, 50)] == [LABELS["speaking"], LABELS["silent"]]
                )
            )

        other.page.route("**/api/videos/*?since=*", lambda route: route.abort())
        labeller.page.locator("#face-menu").select_option("remove")
        assert labeller.stored() == []
        other.mark(100, 104, "s")
        expect(other.page.locator("#notice")).to_contain_text("bringing back face 1")
    expect(labeller.page.locator(".head b")).to_have_text(["Person 1", "Person 2"])
    assert labeller.stored() == [(10, 40, "speaking"), (40, 90, "silent"), (100, 105, "speaking")]


def test_two_tabs_of_one_browser_share_their_waiting_edits_in_order(reused_labeller):
    labeller, server, context = reused_labeller, reused_labeller.server, reused_labeller.page.context
    other = Labeller(context.new_page(), server, labeller.name)
    server.kill()
    labeller.mark(10, 59, "s")
    other.mark(40, 89, "n")
    eventually(lambda: labeller.colour_on_lane(50 / 300) == LABELS["silent"])
    server.start()
    assert labeller.stored() == other.stored() == [(10, 40, "speaking"), (40, 90, "silent")]
    assert query(server.project, "SELECT count(*) FROM changes WHERE video_id = ?", labeller.id) == [(2,)]


def test_waiting_edits_never_reach_another_project_at_the_same_address(labeller, server, page, tmp_path):
    server.kill()
    labeller.mark(0, 4, "s")
    ours, server.project = server.project, shutil.copytree(server.project, tmp_path / "other")
    with closing(sqlite3.connect(server.project / "workbench.sqlite")) as other, other:
        other.execute("UPDATE identity SET key = 'other'")
    server.start()
    page.wait_for_timeout(3000)
    assert stored_segments(server.project, labeller.name) == []
    server.kill()
    server.project = ours
    server.start()
    eventually(lambda: stored_segments(ours, labeller.name) == [(0, 5, "speaking")])


def test_a_rerun_neither_resets_the_player_nor_drops_marks(reused_labeller):
    labeller, page = reused_labeller, reused_labeller.page
    labeller.step_to(60)
    labeller.press("i", "ArrowRight")
    page.locator("#video").evaluate("video => { video.witness = true }")
    page.get_by_role("link", name="Label").click()
    labeller.press("ArrowRight", "ArrowRight")
    page.wait_for_timeout(1000)
    labeller.press("o", "s")
    assert labeller.stored() == [(60, 64, "speaking")]
    assert page.locator("#video").evaluate("video => video.witness")
    labeller.shows(63)


def test_the_keys_stop_when_the_page_is_left(reused_labeller):
    labeller, page = reused_labeller, reused_labeller.page
    page.get_by_role("link", name="Export").click()
    expect(page.get_by_text("Which labels")).to_be_visible()
    labeller.press("r")
    page.get_by_role("link", name="Label").click()
    labeller.shows(0)
    assert labeller.stored() == []


def test_a_deleted_cache_is_rebuilt_on_opening(server, page, without_suggestions):
    shutil.rmtree(server.project / "cache")
    labeller = Labeller(page, server, "s1/clip-1.mp4", frame=30)
    assert labeller.colour_on_lane(0.4) == LABELS["speaking"]
