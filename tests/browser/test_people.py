"""One lane for each person, and the People view."""

import pytest
from playwright.sync_api import expect

from tests.support.editor import Editor


@pytest.fixture
def labeller(reused_labeller):
    """The left face is in three tracks, numbered 1, 3 and 4, of a hundred frames each. Each is a person."""
    editor = Editor(reused_labeller.server.project)
    editor.do("split-face", track=editor.left, frame=100)
    editor.do("split-face", track=editor.lanes()[2].id, frame=200)
    expect(reused_labeller.page.locator(".head")).to_have_count(4)
    return reused_labeller


def shows_rows(page, *rows):
    """Each row is given as the numbers of its faces."""
    page.wait_for_function(
        """([list, rows]) => [...list.children].map(
          row => [...row.querySelectorAll("img")].map(image => image.alt.slice(5)).join("")).join() === rows""",
        arg=[page.locator("#people-rows").element_handle(), ",".join(rows)],
    )


def test_a_name_joins_two_shots_and_strokes_go_to_whichever_is_in_view(labeller):
    page = labeller.page
    labeller.press("p", *"host", "Enter", *"sx", "Enter", "Enter", *"Host", "Enter")
    shows_rows(page, "14", "2", "3")
    labeller.press("Escape")
    expect(page.locator(".head small")).to_have_text(["host", "sx", ""])
    labeller.mark(90, 209, "s")
    assert [labeller.stored(face) for face in (1, 2, 3, 4)] == [
        [(90, 100, "speaking")],
        [],
        [],
        [(200, 210, "speaking")],
    ]

    page.locator("#face-menu").select_option("off-screen")
    labeller.mark(95, 149, "s")
    assert labeller.stored(face=5) == [(95, 150, "speaking")]
    labeller.press("Home", "Tab", "1", "Shift+S")
    assert (labeller.stored(face=5), labeller.stored(face=6)) == ([], [(100, 150, "speaking")])
    labeller.press("Home", "Tab")
    expect(page.locator("#selection")).to_have_text("selected 90–149")
    labeller.press("e")
    assert (labeller.stored(face=1), labeller.stored(face=6)) == ([], [])


def test_the_confident_suggestions_and_then_the_rest_are_each_accepted_as_one_step(labeller):
    held = []
    labeller.suggest_from("luminance")
    labeller.page.route("**/api/edits", lambda route: held.append(route), times=1)
    labeller.mark(0, 9, "x")
    labeller.page.wait_for_timeout(500)  # A slow server is waited for, and the edit stays the earlier step.
    labeller.page.get_by_role("button", name="Accept the confident").dblclick(delay=40)
    held[0].continue_()
    expect(labeller.page.locator("#notice")).to_contain_text("for review")
    assert labeller.stored()[0] == (0, 10, "ignore")
    confident = labeller.stored(face=2)
    assert 0 < sum(stop - start for start, stop, _ in confident) < 300
    labeller.press("Control+Enter")
    expect(labeller.page.locator("#notice")).to_contain_text("and left none")
    assert sum(stop - start for start, stop, _ in labeller.stored(face=2)) == 300
    labeller.press("Control+z")
    assert labeller.stored(face=2) == confident
    labeller.press("Control+z")
    assert [labeller.stored(face) for face in (1, 2, 3, 4)] == [[(0, 10, "ignore")], [], [], []]


def test_faces_are_moved_by_key_and_by_mouse_and_a_double_press_does_no_more(labeller):
    page = labeller.page
    labeller.press("p", "Escape", "ArrowDown", "ArrowDown", " ", "ArrowUp", "j")
    expect(page.locator("#people-notice")).to_contain_text("in view at the same time")
    labeller.press("ArrowDown", " ", "ArrowUp", "ArrowUp", "j")
    shows_rows(page, "13", "2", "4")
    page.get_by_role("button", name="Face 4").drag_to(page.locator(".person").first)
    shows_rows(page, "134", "2")

    for button, rows in (("New person", ("14", "2", "3")), ("Not a face", ("14", "2"))):
        page.get_by_role("button", name="Face 3").click()
        page.get_by_role("button", name=button).dblclick(delay=40)
        shows_rows(page, *rows)
    page.get_by_role("button", name="Not a face").click()
    expect(page.locator("#people-notice")).to_have_text("First pick some pictures.")
    labeller.press("Control+z")
    shows_rows(page, "14", "2", "3")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#people-saved")).to_have_attribute("data-state", "offline")
    page.get_by_role("button", name="Face 3").click()
    labeller.press("x")
    expect(page.locator("#people-notice")).to_contain_text("Nothing was changed")
    page.unroute_all()
    labeller.state("saved")
    page.get_by_role("button", name="Group again").click()
    expect(page.locator("#people-notice")).to_contain_text("4 tracks")
    shows_rows(page, "14", "2", "3")
    page.get_by_role("button", name="Face 4").dblclick()
    labeller.shows(200)
    expect(page.locator("#face")).to_have_text("Person 1")
