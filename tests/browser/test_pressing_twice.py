"""Every button that changes data, pressed twice, does what one press does."""

import ast
import re
import sqlite3
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from playwright.sync_api import expect

import dashboard.pages
from dashboard.server.credentials import still_works
from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import cache_limit
from tests.support.editor import Editor
from tests.support.gates import jobs_held
from tests.support.labeller import Labeller
from tests.support.plots import draw_lasso
from tests.support.reruns import Reruns
from tests.support.running import Server, eventually, query
from vvad.methods.registry import METHODS

CHANGE_NOTHING = {
    "Back to the videos", "Import labels", "Label the next one", "Open in the labeller", "Dismiss", "Try again",
    "Remove these…", "Undo…", "Export",
}  # fmt: skip
"""These open, show or download something."""
UNAVAILABLE = set() if find_spec("torch") else {"Train and generate", "Generate again"}
"""These need the torch extra."""


def named_buttons():
    """The fixed titles of the pages' buttons, read from the source."""
    trees = (ast.parse(path.read_bytes()) for path in Path(dashboard.pages.__path__[0]).rglob("*.py"))
    return {
        title.value
        for call in (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
        if getattr(call.func, "attr", "") in {"button", "form_submit_button", "confirm"}
        for title in ast.walk(call.args[0])
        if isinstance(title, ast.Constant) and isinstance(title.value, str)
    }


class Hasty:
    """Someone who double-clicks, and then clicks the same spot again once the page has answered."""

    def __init__(self, page, server):
        self.page, self.server, self.pressed = page, server, set()
        self.reruns = Reruns(page)

    def rows(self, sql):
        return query(self.server.project, sql)

    def settle(self):
        """Until the page has answered, and has shown the end of any job that this started."""
        self.reruns.wait()
        while self.page.locator(".job").count() or self.server.busy():
            self.server.idle()
            expect(self.page.locator(".job")).to_have_count(0)
            self.reruns.wait()

    def button(self, title):
        self.settle()
        return self.page.get_by_role(
            "button", name=re.compile(rf"(^|\s){re.escape(title)}(:.*| ?[A-Z]| ?Enter| ?expand_more)?$")
        ).last

    def press(self, title, sql, expected, *, again=True, stands_for=()):
        """Without `again`, a later press is a new wish, as a second Undo is."""
        assert self.rows(sql) != expected, title
        spot = self.double_click(self.button(title))
        eventually(lambda: self.rows(sql) == expected, 30)
        self.settle()
        if again:
            self.page.mouse.click(*spot)
            self.settle()
        assert self.rows(sql) == expected, title
        assert self.page.get_by_test_id("stAlertContentError").all_inner_texts() == [], title
        self.pressed |= {title, *stands_for}

    def start(self, title, *, stands_for=()):
        """For a button that starts long work. That is held, since it could end before a bar shows, and cancelled."""
        button = self.button(title)
        ((last,),) = self.rows("SELECT coalesce(max(id), 0) FROM jobs")
        with jobs_held(self.server.project):
            self.double_click(button)
            expect(self.page.locator(".job").first).to_be_visible()
            self.reruns.wait()
            ((job,),) = self.rows(f"SELECT id FROM jobs WHERE id > {last}")
            self.server.http.post(f"/api/jobs/{job}/cancel", json={}).raise_for_status()
            self.settle()
        assert self.rows("SELECT max(id) FROM jobs") == [(job,)], title
        self.pressed |= {title, *stands_for}

    def double_click(self, button):
        expect(button).to_be_enabled()
        button.hover()
        area = button.bounding_box()
        spot = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        self.page.mouse.dblclick(*spot, delay=40)
        return spot

    def choose(self, box, option):
        self.settle()
        self.page.get_by_role("combobox", name=box).first.click()
        self.page.get_by_role("option", name=option).click()
        self.page.mouse.click(5, 300)  # A list of several choices stays open.

    def go(self, name, role="link"):
        self.settle()
        self.page.get_by_role(role, name=name).first.click()


def test_every_button_is_harmless_when_pressed_twice(demo, page, without_suggestions, tmp_path):
    with Server(demo) as server:
        user = Hasty(page, server)
        for visit in (label, review, compare, features, team, import_labels):
            visit(user)
        library(user, tmp_path)
    assert named_buttons() - CHANGE_NOTHING - UNAVAILABLE - user.pressed == set()


CONVERSATION = (
    "SELECT s.start, s.stop, s.label FROM segments s JOIN tracks t ON t.id = s.track_id JOIN videos v ON v.id = t.video_id "
    "WHERE v.name = 'conversation.mp4' ORDER BY 1"
)


def label(user):
    labeller = Labeller(user.page, user.server, "conversation.mp4")
    labeller.mark(0, 4, "n")
    first, second = (0, 5, "silent"), (5, 10, "speaking")
    labeller.press("ArrowRight", "i", *["ArrowRight"] * 4, "o")
    user.press("Speaking", CONVERSATION, [first, second])
    labeller.step_to(5)
    labeller.press("i", *["ArrowRight"] * 4, "o")
    user.press("Erase", CONVERSATION, [first], again=False)
    user.press("Undo", CONVERSATION, [first, second], again=False)
    user.press("Redo", CONVERSATION, [first])
    labeller.press("Control+z", "Control+z", "Control+z", "Escape", "Home")
    assert labeller.stored() == []
    labeller.suggest_from("luminance")
    user.press("Accept", "SELECT count(*) FROM segments WHERE method = 'luminance'", [(1,)], again=False)
    labeller.press("Control+z")
    assert labeller.stored() == []


def review(user):
    editor = Editor(user.server.project)
    editor.paint(editor.right, (0, 300, "speaking"))
    user.go("Review")
    user.choose("Methods", "Mouth luminance")
    user.press(
        "Find what is worth a look", "SELECT count(*) FROM jobs WHERE kind = 'review'", [(1,)], again=False
    )
    for count, title in enumerate(("Ignore", "Leave as it is"), 1):
        expect(user.page.locator("#reviewer")).to_have_attribute("data-showing", "true")
        user.press(title, "SELECT count(*) FROM reviews", [(count,)], again=False)
    user.press("Undo", "SELECT count(*) FROM reviews", [(1,)], again=False)
    user.pressed.add("Order again")  # It is the first button, under its later title.
    user.button("Accept suggestions").click()
    user.page.get_by_role("combobox", name="Suggestions of").click()
    user.page.get_by_role("option", name="Mouth luminance").click()
    batches = "SELECT count(DISTINCT substr(key, 1, instr(key, '/'))) FROM changes WHERE key LIKE 'accept%'"
    user.press("Accept them", batches, [(1,)], again=False)
    user.press("Undo accepting", "SELECT count(*) FROM segments WHERE origin = 'accepted'", [(0,)])


def compare(user):
    user.go("Compare")
    for method in ("Dense trajectories", "Lips, pretrained"):
        user.settle()
        user.page.get_by_role("button", name=f"Remove {method}").click()
    user.press("Run comparison", "SELECT count(DISTINCT comparison) FROM runs", [(1,)], again=False)
    editor = Editor(user.server.project)
    editor.paint(editor.right, (0, 300, None))
    user.page.reload()
    user.press("Run this again", "SELECT count(DISTINCT comparison) FROM runs", [(2,)], again=False)
    user.go("Learning curve", "radio")
    user.start("Draw the curves")


def features(user):
    user.go("Features")
    chart = user.page.locator(".js-plotly-plot").last
    expect(user.page.locator(".js-plotly-plot")).to_have_count(2, timeout=90_000)
    user.settle()
    labels = "SELECT track_id, start, stop, label FROM segments ORDER BY 1, 2"
    before = user.rows(labels)
    chosen = draw_lasso(user.page, chart)
    user.page.get_by_text("Replace existing labels").click()
    user.press("Inaudible", "SELECT sum(stop - start) FROM segments WHERE label = 'inaudible'", [(chosen,)])
    user.page.reload()
    user.press("Undo the last labelling", labels, before)
    if not UNAVAILABLE:
        user.choose("Features", METHODS["expansion"].space)
        user.start("Train and generate", stands_for=["Generate again"])


def team(user):
    user.go("Team")
    for count, name in enumerate(("first", "second"), 2):
        user.settle()
        user.page.get_by_role("textbox", name="New annotator's name").fill(name)
        user.press("Invite", "SELECT count(*) FROM layers", [(count,)])
    user.choose("Change an annotator's access", "first")
    user.press("Show suggestions", "SELECT blind FROM layers WHERE name = 'first'", [(False,)])
    user.press("Hide suggestions", "SELECT blind FROM layers WHERE name = 'first'", [(True,)])
    locked_out = "SELECT name FROM layers WHERE id > 1 AND secret_hash IS NULL"
    user.button("Revoke link").click()
    user.press("Revoke the link of first", locked_out, [("first",)], stands_for=["Revoke link"])
    user.button("Renew link").click()
    user.press("Make a new link for first", locked_out, [], stands_for=["Renew link"])
    links = user.page.get_by_text(re.compile("/join/")).all_inner_texts()
    assert [still_works(Project(user.server.project), link.strip()) for link in links] == [True, True]

    user.go("Videos", "radio")
    for name in ("first", "second"):
        user.choose("Annotators", name)
    user.page.get_by_role("spinbutton", name="People a video").fill("1")
    user.press("Assign the videos", "SELECT count(*) FROM assignments", [(11,)])
    user.press("Withdraw the videos", "SELECT count(*) FROM assignments", [(0,)])

    for name in ("first", "second"):
        editor = Editor(user.server.project)
        editor.project = editor.project.on_layer(name)
        editor.paint(editor.left, (10, 20, "speaking"))
    user.go("Agreement", "radio")
    copies = "SELECT start, stop FROM segments WHERE origin = 'adopted'"
    user.press("Copy undisputed labels to the reference", copies, [(10, 20)])
    user.button("Remove the copies").click()
    user.press("Remove them", copies, [], stands_for=["Remove the copies"])


def upload(user, name, text):
    user.settle()
    user.page.get_by_test_id("stFileUploaderDropzoneInput").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def import_labels(user):
    user.page.goto(f"{user.server.url}/?import=labels")
    standing = "SELECT s.start FROM segments s WHERE origin = 'imported' AND label = 'inaudible' ORDER BY 1"
    for second, expected in ((8, [(200,)]), (10, [(200,), (250,)])):
        sheet = f"video,face,start,end,label\nconversation.mp4,2,{second},{second + 1},inaudible"
        upload(user, f"{second}.csv", sheet)
        expect(user.page.get_by_text("25 frames labelled").first).to_be_visible()
        user.press("Import", standing, expected)
    assert user.rows("SELECT count(*) FROM imports") == [(2,)]
    user.page.get_by_role("button", name="Undo…").first.dblclick()
    user.press("Undo the import", standing, [(200,)])
    turns = "SPEAKER conversation 1 0.6 2.2 <NA> <NA> A <NA> <NA>\nSPEAKER conversation 1 3.2 2.8 <NA> <NA> B <NA> <NA>"
    upload(user, "conversation.rttm", turns)
    user.press("Confirm and import", "SELECT count(*) FROM imports", [(3,)])


def library(user, folder):
    page, videos = user.page, "SELECT count(*) FROM videos"
    page.goto(user.server.url)
    (folder / "new").mkdir()
    (folder / "new/bad.mp4").write_text("not a video")
    page.get_by_label("Folder or file").fill(str(folder / "new"))
    user.press("Add", videos, [(12,)])
    user.press("Forget unreadable files", videos, [(11,)])

    page.reload()  # The last click met the button that took the place of that one.
    page.get_by_placeholder("Search by video").fill("s2/unlabelled")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 of 11 videos")).to_be_visible()
    user.press(
        "Check sound", "SELECT count(*), min(state) FROM jobs WHERE kind = 'sync'", [(1, "done")], again=False
    )
    assert user.rows("SELECT abs(sound_offset) < 0.1 FROM videos WHERE name = 's2/unlabelled.mp4'") == [(1,)]

    with closing(sqlite3.connect(user.server.project / "workbench.sqlite")) as database, database:
        database.execute("UPDATE videos SET state = 'preparing' WHERE name = 's1/clip-1.mp4'")
    page.reload()
    tracks = user.rows("SELECT count(*) FROM tracks")
    user.press("Resume", "SELECT DISTINCT state FROM videos", [("ready",)])
    assert user.rows("SELECT count(*) FROM tracks") == tracks

    page.goto(user.server.url)  # The last click met the button that took the place of Resume.
    user.button("Cache").click()
    page.get_by_role("spinbutton", name="Limit, in GB").fill("7")
    user.double_click(user.button("Apply and measure"))
    eventually(lambda: cache_limit(Project(user.server.project)) == 7)
    user.pressed.add("Apply and measure")
    page.keyboard.press("Escape")

    for words, left in (("s1/", 8), ("", 0)):
        page.get_by_placeholder("Search by video").fill(words)
        page.keyboard.press("Enter")
        user.button("Remove these…").click()
        page.get_by_text("Also delete the labels").click()
        user.press("Remove", videos, [(left,)], again=bool(left))
    user.start("Try the demo")
