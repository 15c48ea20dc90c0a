import re

import pytest
from playwright.sync_api import expect

from dashboard.colours import LABELS
from tests.support.labeller import in_both_browsers
from tests.support.running import eventually, query, video_id
from vvad.synthetic.dataset import demo_scripts


@pytest.fixture
def labeller(reused_labeller):
    return reused_labeller


@pytest.fixture
def page(labeller):
    return labeller.page


def test_shift_steps_by_a_second(labeller):
    labeller.press("Shift+ArrowRight", "Shift+ArrowRight", "ArrowRight", "Shift+ArrowLeft")
    labeller.shows(26)


def test_walking_nudging_and_splitting(labeller):
    labeller.mark(10, 19, "s")
    labeller.mark(20, 29, "n")
    labeller.mark(50, 59, "s")
    labeller.press("Home", "Tab", "j", "j", "Shift+K", "Tab", "Tab", "k", "Shift+J")
    labeller.shows(58)
    assert labeller.stored() == [(8, 21, "speaking"), (21, 30, "silent"), (51, 59, "speaking")]
    labeller.press("Shift+Tab", "ArrowRight", "ArrowRight", "c")
    assert labeller.stored()[1:3] == [(21, 23, "silent"), (23, 30, "silent")]
    labeller.press("x", "Home", "u")
    labeller.shows(30)
    assert labeller.stored()[1:3] == [(21, 23, "silent"), (23, 30, "ignore")]


def test_looping_speed_and_the_next_video(labeller, page):
    labeller.step_to(100)
    labeller.press("i", *["ArrowRight"] * 7, "o", "l")
    laps = labeller.evaluate(
        "labeller",
        """root => new Promise(done => {
          const laps = [[]];
          new MutationObserver(() => {
            const frame = Number(root.dataset.frame);
            if (frame < laps.at(-1).at(-1)) laps.push([]);
            laps.at(-1).push(frame);
            if (laps.length === 5) done(laps.slice(1, 4));
          }).observe(root, {attributes: true});
        })""",
    )
    # A busy machine can make one lap overshoot, so the best of three is judged.
    assert min(lap[0] for lap in laps) == 100
    assert min(lap[-1] for lap in laps) <= 108
    assert not labeller.evaluate("video", "video => video.paused")
    labeller.press(*"]]]]]]")
    assert labeller.evaluate("video", "video => video.playbackRate") == 3
    labeller.press(*"[" * 9, "v", "v")
    expect(page.locator("#search")).to_have_attribute("placeholder", "s1/clip-2.mp4")
    labeller.shows(0)
    assert labeller.evaluate("video", "video => video.playbackRate") == 0.25
    labeller.press("/")
    page.keyboard.type("S2 unlab")
    labeller.press("Enter")
    expect(page).to_have_url(re.compile(f"video={video_id(labeller.server.project, 's2/unlabelled.mp4')}&"))


@pytest.mark.parametrize("source", ["luminance", "dt-svm", "lips+sound"])
def test_suggestions_are_accepted_around_a_persons_labels(labeller, source):
    labeller.mark(30, 39, "x")
    labeller.suggest_from(source)
    labeller.press("Home", "ArrowDown", "a")
    ((start, stop, label),) = labeller.stored(face=2)
    assert (start, label) == (0, "silent")
    assert stop == pytest.approx(80, abs=8)
    labeller.press("ArrowUp", "Shift+A")
    by_frame = {frame: label for start, stop, label in labeller.stored() for frame in range(start, stop)}
    turns = demo_scripts()[0].roles[0].turns
    assert [by_frame[frame] for frame in range(30, 40)] == ["ignore"] * 10
    assert (
        sum((by_frame.get(n) == "speaking") == any(a <= n / 25 < b for a, b in turns) for n in range(300))
        > 225
    )
    origins = "SELECT DISTINCT origin, method FROM segments WHERE origin != 'imported' ORDER BY 1"
    assert query(labeller.server.project, origins) == [("accepted", source), ("drawn", None)]


def test_faces_are_split_merged_removed_and_brought_back(labeller, page):
    heads, menu = page.locator(".head b"), page.locator("#face-menu")
    labeller.mark(90, 109, "s")
    labeller.step_to(100)
    menu.select_option("split-face")
    expect(heads).to_have_text(["Person 1", "Person 2", "Person 3"])
    assert labeller.stored(face=3) == [(100, 110, "speaking")]
    labeller.press("3")
    menu.select_option(label="Merge face 3 into face 1")
    expect(heads).to_have_text(["Person 1", "Person 2"])
    menu.select_option("remove")
    expect(heads).to_have_text(["Person 2"])
    page.reload()
    labeller.shows(100)
    menu.select_option(label="Bring back face 1")
    assert labeller.stored() == [(90, 110, "speaking")]
    menu.select_option("off-screen")
    labeller.mark(0, 4, "s")
    assert labeller.stored(face=4) == [(0, 5, "speaking")]


def test_a_box_is_corrected_and_a_missed_face_is_drawn_and_followed(labeller, page):
    def boxes(frame):
        spans = labeller.server.http.get(
            f"/api/videos/{labeller.id}/boxes?start={frame}&stop={frame + 1}"
        ).json()
        return [span["boxes"][0] for span in spans]

    before, missed = boxes(0)[0], boxes(200)[1]
    labeller.press("b")
    labeller.drag(labeller.on_picture(0.25, 0.45), labeller.on_picture(0.3, 0.45))
    eventually(lambda: boxes(0)[0][0] == pytest.approx(before[0] + 32, abs=1.5))

    labeller.press("2")
    page.locator("#face-menu").select_option("remove")
    labeller.press("d")
    labeller.drag(labeller.on_picture(0.66, 0.25), labeller.on_picture(0.84, 0.67))
    expect(page.locator("#notice")).to_have_text(
        re.compile(r"Followed for 300 frames.*Trained in \d+ ms; accuracy \d+% .* \d+%")
    )
    expect(page.locator("#face")).to_have_text("Person 3")
    followed = boxes(200)[1]
    assert followed[0] + followed[2] / 2 == pytest.approx(missed[0] + missed[2] / 2, abs=12)
    labeller.press("Control+z")
    expect(page.locator(".head b")).to_have_text(["Person 1"])


def test_a_click_while_playing_only_seeks(labeller, page):
    labeller.press("r", " ")
    page.mouse.click(*labeller.on_lane(0.3))
    labeller.press("s", " ")
    ((start, stop),) = [(start, stop) for start, stop, label in labeller.stored() if label == "speaking"]
    assert 80 <= start < stop < 200


def test_after_a_split_the_half_in_view_is_chosen_and_strokes_stop_at_its_edge(labeller, page):
    face, menu = page.locator("#face"), page.locator("#face-menu")
    labeller.press("2")
    labeller.step_to(100)
    menu.select_option("split-face")
    expect(face).to_have_text("Person 3")
    menu.select_option(label="Merge face 3 into face 1")
    expect(page.locator("#notice")).to_contain_text("in view at the same time")
    expect(face).to_have_text("Person 3")
    labeller.mark(95, 104, "s")
    assert (labeller.stored(face=2), labeller.stored(face=3)) == ([], [(100, 105, "speaking")])
    labeller.mark(0, 4, "s")
    expect(page.locator("#notice")).to_contain_text("Person 3 is not in view there")
    labeller.press("Control+z", "Control+z")
    expect(face).to_have_text("Person 2")
    expect(menu).not_to_contain_text("Bring back")


def test_a_cut_moves_and_stays_a_cut(labeller):
    labeller.mark(10, 29, "s")
    labeller.step_to(20)
    labeller.press("c", "k", "k", "j")
    assert labeller.stored() == [(10, 21, "speaking"), (21, 30, "speaking")]


def test_moved_edges_are_the_persons_and_the_rest_stays_the_methods(labeller, page):
    def stored():
        labeller.state("saved")
        sql = "SELECT start, stop, label, origin FROM segments WHERE origin != 'imported' ORDER BY start"
        return query(labeller.server.project, sql)

    labeller.suggest_from("luminance")
    labeller.press("2", "Tab", "Tab")
    start, last = map(int, re.findall(r"\d+", page.locator("#selection").inner_text()))
    labeller.press("j", "j", "a")
    accepted = (start, last + 1, "speaking", "accepted")
    assert stored() == [(start - 2, start, "speaking", "drawn"), accepted]
    labeller.press("Shift+Tab", "Shift+K")
    expect(page.locator("#selection")).to_have_text(f"selected {start - 2}–{last + 1}")
    assert stored()[1:] == [accepted, (last + 1, last + 2, "speaking", "drawn")]


@in_both_browsers
def test_every_label_key_erase_and_the_rest_silent(labeller):
    for first, key in zip((10, 30, 50, 70), "snmx", strict=True):
        labeller.mark(first, first + 9, key)
    labeller.mark(15, 16, "e")
    assert labeller.colour_on_lane(12 / 300) == LABELS["speaking"]
    labeller.press("r")
    assert labeller.stored() == [
        (0, 10, "silent"), (10, 15, "speaking"), (15, 17, "silent"), (17, 20, "speaking"), (20, 50, "silent"),
        (50, 60, "inaudible"), (60, 70, "silent"), (70, 80, "ignore"), (80, 300, "silent"),
    ]  # fmt: skip
    assert labeller.stored(face=2) == []


@in_both_browsers
@pytest.mark.parametrize(("reaction", "frames"), [(0, 0), (400, 10)])
def test_holding_a_key_paints_while_it_plays_less_the_reaction_time(labeller, page, reaction, frames):
    page.locator("#reaction").click()
    labeller.press("Control+a", *str(reaction), "Enter")
    expect(page.locator("#reaction")).to_have_value(str(reaction))
    # The keys are pressed from within the page, so that the frame at each moment is known exactly.
    page.locator("#labeller").evaluate(
        """root => {
          const plan = [[20, "keydown", "s"], [40, "keydown", "n"], [42, "keyup", "s"], [60, "keyup", "n"]];
          window.at = [];
          new MutationObserver(() => {
            if (plan.length && Number(root.dataset.frame) >= plan[0][0]) {
              const [, type, key] = plan.shift();
              at.push(Number(root.dataset.frame));
              document.body.dispatchEvent(new KeyboardEvent(type, {key, code: `Key${key.toUpperCase()}`, bubbles: true}));
            }
          }).observe(root, {attributes: true});
        }"""
    )
    labeller.press(" ")
    page.wait_for_function("at.length === 4")
    start, roll, _, end = (frame - frames for frame in page.evaluate("at"))
    assert labeller.stored() == [(start, roll + 1, "speaking"), (roll + 1, end + 1, "silent")]


@in_both_browsers
def test_undo_redo_and_the_place_survive_a_reload(labeller, page):
    labeller.press("ArrowDown")
    labeller.mark(10, 19, "s")
    labeller.mark(15, 34, "n")
    expect(page).to_have_url(re.compile(f"video={labeller.id}&face=2&frame=34$"))
    labeller.state("saved")
    labeller.press("ArrowLeft")
    page.reload()  # Before the address has caught up.
    labeller.shows(33)
    labeller.press("ArrowRight", "Control+z")
    expect(page).to_have_url(re.compile("frame=34$"))
    assert labeller.stored(face=2) == [(10, 20, "speaking")]
    page.goto(f"{labeller.server.url}/label")
    labeller.shows(34)
    expect(page.locator("#face")).to_have_text("Person 2")
    labeller.press("Meta+Shift+z")
    assert labeller.stored(face=2) == [(10, 15, "speaking"), (15, 35, "silent")]


@in_both_browsers
def test_keys_do_nothing_while_someone_types_and_names_stay_text(labeller, page):
    name = "sn rx<img src=x onerror=fail()>"
    labeller.press("f")
    page.keyboard.type(name)
    labeller.press("Enter")
    expect(page.locator(".head.chosen small")).to_have_text(name)
    assert labeller.stored() == []
    assert (name,) in query(labeller.server.project, "SELECT name FROM speakers")
    labeller.press("?")
    expect(page.locator("#help")).to_contain_text("The rest of this person is silent")
    labeller.press("r", "Escape")
    expect(page.locator("#help")).to_be_hidden()
    assert labeller.stored() == []


@in_both_browsers
def test_the_mouse_creates_snaps_and_chooses(labeller, page):
    labeller.drag(labeller.on_lane(30 / 300), labeller.on_lane(60 / 300))
    labeller.drag(labeller.on_lane(120 / 300, row=1), labeller.on_lane(150 / 300, row=1))
    labeller.press("n")
    labeller.drag(labeller.on_lane(60 / 300), labeller.on_lane(119 / 300))
    assert (labeller.stored(), labeller.stored(face=2)) == ([(30, 120, "speaking")], [(120, 150, "silent")])
    page.mouse.click(*labeller.on_picture(0.75, 0.45))
    expect(page.locator("#face")).to_have_text("Person 2")

    for _ in range(2):  # A second click on the same segment seeks again.
        page.mouse.click(*labeller.on_lane(80.5 / 300))
        labeller.shows(80)
        labeller.press("Home")
        labeller.shows(0)

    page.mouse.move(*labeller.on_lane(0.5))
    page.mouse.wheel(0, -3000)
    eventually(lambda: labeller.evaluate("window", "view => view.style.width") != "100%", 15)
    page.mouse.click(*labeller.on_lane(0.95, row=-1))
    labeller.shows(153)
    overview = page.locator("#overview").bounding_box()
    page.mouse.click(overview["x"] + overview["width"] * 250.5 / 300, overview["y"] + 9)
    labeller.shows(250)


@in_both_browsers
def test_the_enlarged_mouth_is_of_the_frame_shown(labeller, page):
    dark = """canvas => {
      const { data } = canvas.getContext("2d").getImageData(0, canvas.height * 0.42, canvas.width, canvas.height * 0.3);
      return data.filter((value, i) => i % 4 === 0 && value < 70).length;
    }"""
    labeller.press("ArrowDown")
    eventually(
        lambda: labeller.evaluate("mouth", "c => c.getContext('2d').getImageData(9, 9, 1, 1).data[3]"), 15
    )
    shut = labeller.evaluate("mouth", dark) + 200
    for _ in range(4):
        labeller.step_to(107)  # Her mouth is open here, and shut in frames 0 and 50.
        eventually(lambda: labeller.evaluate("mouth", dark) > shut, 15)
        labeller.step_to(50)
        eventually(lambda: labeller.evaluate("mouth", dark) < shut, 15)


@in_both_browsers
def test_everything_fits_the_window(labeller, page):
    assert page.locator("footer #notice").bounding_box()["y"] < 768 - 12
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")


@in_both_browsers
def test_stepping_keeps_the_number_the_close_up_and_the_label_on_the_picture(labeller, page):
    close_ups = set()
    labeller.step_to(20)
    for frame in range(21, 31):
        labeller.press("ArrowRight")
        labeller.shows(frame)
        close_ups.add(labeller.evaluate("mouth", "canvas => canvas.toDataURL()"))
    labeller.press("x")
    assert labeller.stored() == [(30, 31, "ignore")]
    assert len(close_ups) > 5


@in_both_browsers
def test_a_name_typed_without_enter_is_not_called_saved_and_outlasts_a_reload(labeller, page):
    labeller.press("f")
    page.keyboard.type("host")
    expect(page.locator("#saved")).to_have_text("Enter saves the name")
    page.reload()
    expect(page.locator(".head.chosen small")).to_have_text("host")
    labeller.state("saved")
