"""The Review page, and importing through the Library."""

import json
import re
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.editor import Editor
from tests.support.running import eventually, query, stored_segments, vvad


def decide(page, key):
    """As a person does: once the stretch is on screen."""
    expect(page.locator("#reviewer")).to_have_attribute("data-showing", "true")
    page.keyboard.press(key)


def test_the_queue_takes_no_keys_without_a_picture_and_recovers_with_the_server(server, page):
    faces = query(server.project, "SELECT video_id, min(id) FROM tracks GROUP BY video_id ORDER BY video_id")
    entries = [
        {"video": video, "track": track, "start": 5, "stop": 15, "from": 0, "to": 20, "truth": -1}
        | {"reason": "uncertain", "scores": [[0.5] * 20]}
        for video, track in faces
        if not query(server.project, "SELECT 1 FROM segments WHERE track_id = ?", track)
    ]
    queue = {"key": "queue", "methods": ["lips"], "entries": entries}
    (server.project / "cache/review.json").write_text(json.dumps(queue))
    page.goto(f"{server.url}/review")
    expect(page.locator("#count")).to_have_text("1 of 3")
    expect(page.locator("#reviewer")).to_have_attribute("data-showing", "true")
    server.kill()
    page.keyboard.press("s")
    expect(page.locator("#trouble")).to_have_text("The server cannot be reached.")
    page.keyboard.press("n")
    expect(page.locator("#refusal")).to_contain_text("Nothing was decided")
    server.start()
    expect(page.locator("#viewer #play")).to_have_text("Pause")
    expect(page.locator("#place")).to_contain_text(
        query(server.project, "SELECT name FROM videos WHERE id = ?", entries[1]["video"])[0][0]
    )
    expect(page.locator("[data-test-connection-state=CONNECTED]")).to_be_attached()
    decide(page, "m")
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+Shift+z")
    expect(page.locator("#saved")).to_have_text("Saved")
    drawn = "SELECT track_id, label FROM segments WHERE origin = 'drawn' ORDER BY track_id"
    assert query(server.project, drawn) == sorted(
        [(entries[0]["track"], "speaking"), (entries[1]["track"], "inaudible")]
    )


def test_a_wrong_label_comes_first_and_one_key_mends_it(server, page, tmp_path):
    (tmp_path / "wrong.csv").write_text(
        "video,start,end,label\ns1/clip-1.mp4,0.4,2,silent\ns2/clip-1.mp4,0,4,speaking"
    )
    vvad("import", tmp_path / "wrong.csv", "--replace", "--project", server.project).check_returncode()
    page.goto(f"{server.url}/review")
    page.get_by_role("button", name="Find what is worth a look").click()
    expect(page.locator("#reason")).to_have_text("The scores contradict this label.", timeout=60_000)
    place, total = page.locator("#place"), int(page.locator("#count").inner_text().split()[-1])
    while "s1/clip-1" not in place.inner_text():
        expect(place).to_contain_text("Labelled speaking · s2/clip-1.mp4")
        decide(page, "Enter")
    expect(page.locator("#viewer #play")).to_have_text("Pause")

    def spoken():
        return sum(
            stop - start
            for start, stop, label in stored_segments(server.project, "s1/clip-1.mp4")
            if label == "speaking"
        )

    for key, mended in (("s", True), ("z", False), ("s", True)):
        page.keyboard.press(key) if key == "z" else decide(page, key)
        eventually(lambda mended=mended: (30 < spoken() <= 42) == mended)
    assert query(server.project, "SELECT assisted_by FROM videos WHERE name = 's1/clip-1.mp4'") == [
        ('["lips"]',)
    ]
    ((decided,),) = query(server.project, "SELECT count(*) FROM reviews")
    page.reload()
    expect(page.locator("#count")).to_have_text(
        f"1 of {total - decided}" if total > decided else re.compile("Nothing more")
    )

    # The same page takes up what a command accepts, with a listener who is wrongly said to speak.
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    editor = Editor(server.project)
    editor.do("speaker", track=editor.left, name="<b>Ann</b>")
    vvad("accept", "--confidence", 0, "--project", server.project).check_returncode()
    turns = [s for s in editor.lanes()[0].segments if s.label == "speaking"]
    start = max(turns, key=lambda s: s.stop - s.start).start + 10
    editor.paint(editor.right, (start, start + 20, "speaking"))
    page.get_by_role("button", name="Videos").click()
    page.get_by_role("combobox", name="Only this video").click()
    page.get_by_role("option", name="conversation.mp4").click()
    expect(page.get_by_text("Suggestions were last accepted in 3 videos.")).to_be_visible()
    expect(place).to_contain_text("Person 2 · Labelled speaking · conversation.mp4", timeout=60_000)
    page.keyboard.press("Escape")
    page.locator("#count").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#reason")).to_contain_text("somebody else is labelled speaking")
    expect(place).to_contain_text("Person 1 (<b>Ann</b>)")
    page.keyboard.press("ArrowLeft")
    decide(page, "n")
    expect(place).not_to_contain_text("Person 2 · Labelled speaking")
    expect(page.locator("#reason")).not_to_contain_text("somebody else")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.get_by_role("button", name="Undo accepting").click()
    expect(page.get_by_text("Took back the suggestions")).to_be_visible()
    assert editor.labels() == {1: [], 2: [(start, start + 20, "silent")]}


def test_an_upload_is_previewed_asked_about_imported_exported_and_undone(server, page):
    page.goto(server.url)
    page.get_by_role("button", name="Import labels").click()
    upload = {"name": "conversation.txt", "mimeType": "text/plain", "buffer": b"1\t2\t**chat** <b>\n"}
    page.get_by_test_id("stFileUploaderDropzoneInput").set_input_files(upload)
    confirm = page.get_by_role("button", name="Import", exact=True).first
    expect(confirm).to_be_disabled()
    portraits = page.locator("img[src*='thumbnail?track=']")
    expect(portraits).to_have_count(2)
    expect(portraits.last).to_have_js_property("naturalWidth", 96)
    for question, answer in (("which person", "Person 2"), ("means", "Speaking")):
        page.get_by_role("combobox", name=question).click()
        page.get_by_role("option", name=answer).click()
    expect(page.get_by_text("“**chat** <b>” means")).to_be_visible()
    expect(page.get_by_text("25 frames labelled")).to_be_visible()
    assert stored_segments(server.project, "conversation.mp4", 2) == []
    confirm.click()
    eventually(lambda: stored_segments(server.project, "conversation.mp4", 2) == [(25, 50, "speaking")])

    other = page.context.new_page()
    other.goto(f"{server.url}/export")
    other.get_by_role("combobox", name="Format").click()
    other.get_by_role("option", name="ELAN").click()
    expect(other.get_by_text("--format eaf")).to_be_visible()
    with other.expect_download() as download:
        other.get_by_role("button", name="Export").click()
    assert {"conversation.eaf", "s1/clip-1.eaf"} < set(ZipFile(download.value.path()).namelist())

    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Undo the import").click()
    eventually(lambda: stored_segments(server.project, "conversation.mp4", 2) == [])
