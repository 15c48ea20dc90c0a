"""The player, the labels and the export name the same frame, however awkward the file."""

import random

import numpy as np
import pytest

from dashboard.workflows.export import export
from dashboard.workflows.project import Project
from tests.support.clips import AWKWARD, display_size, face_x
from tests.support.labeller import in_both_browsers
from tests.support.running import eventually, table

pytestmark = in_both_browsers

# The middle of what is drawn on the overlay's centre row, as a share of the picture's width.
BOX_PLACE = """overlay => {
  const video = overlay.parentNode.querySelector("video");
  const row = overlay.getContext("2d").getImageData(0, Math.round(overlay.height * 0.56), overlay.width, 1).data;
  const inked = [...Array(overlay.width).keys()].filter((x) => row[4 * x + 3]);
  const width = (overlay.height * video.videoWidth) / video.videoHeight;
  return 0.5 + ((inked[0] + inked.at(-1)) / 2 - overlay.width / 2) / width;
}"""


# A browser gets only the playback copy, and tests/vvad/video checks that of every awkward file. What is left to differ
# is the times, the size and the sound, so one file stands for those that are alike in these.
UNLIKE = {
    (tuple(clip["times"]), display_size(name), "sound" in clip): name
    for name, clip in reversed(AWKWARD.items())
}


@pytest.mark.parametrize("name", sorted({*UNLIKE.values(), "turned-90.mp4"}))
def test_the_player_shows_the_frame_it_names_and_labels_land_on_it(
    awkward_labeller, browser, work, tmp_path, name
):
    labeller = awkward_labeller.open(name)
    moves = [
        (19, 19),
        ("ArrowRight", 20),
        (9, 29),
        ("ArrowLeft", 28),
        ("End", 59),
        ("ArrowLeft", 58),
        ("Home", 0),
    ]
    for move, frame in moves:
        labeller.press(move) if isinstance(move, str) else labeller.step(move)
        labeller.shows(frame)
        assert labeller.number_decoded() == frame
        if frame == 59:
            assert labeller.number_on_screen() == frame
        assert labeller.evaluate("overlay", BOX_PLACE) == pytest.approx(face_x(frame, 1), abs=0.025)

    # A label takes the frame that is named, so from here on the browser makes no difference.
    if browser.browser_type.name == "chromium":
        labels_land_on_their_frames(labeller, work, tmp_path)


def labels_land_on_their_frames(labeller, work, tmp_path):
    name = labeller.name
    labeller.press("s")
    labeller.mark(22, 31, "n")
    labeller.press("End", "s")
    assert labeller.stored() == [(0, 1, "speaking"), (22, 32, "silent"), (59, 60, "speaking")]
    export(Project(labeller.server.project), work, "csv", tmp_path)
    rows = [row for row in table(tmp_path / "segments.csv") if row["video"] == name]
    times = [float(time - AWKWARD[name]["times"][0]) for time in AWKWARD[name]["times"]]
    exported = [float(row[edge]) for row in rows for edge in ("start", "end")]
    assert exported[:5] == pytest.approx([times[n] for n in (0, 1, 22, 32, 59)], abs=0.0011)
    assert 0.03 < exported[5] - exported[4] < 0.07


@pytest.mark.parametrize("name", ["dropped.mp4", "two-rates.mp4"])
def test_stepping_neither_repeats_nor_skips_a_picture(awkward_labeller, name):
    """Past the change of rate at frame 20, and the long gap after frame 27."""
    labeller = awkward_labeller.open(name)
    for frame in range(1, 36):
        labeller.press("ArrowRight")
        labeller.shows(frame)
        assert labeller.number_decoded() == frame
        if frame % 10 == 9:
            assert labeller.number_on_screen() == frame
    labeller.press("ArrowLeft")
    labeller.shows(34)
    assert labeller.number_on_screen() == 34


def test_pausing_names_the_picture_that_stays(awkward_labeller):
    labeller, page = awkward_labeller.open("two-rates.mp4"), awkward_labeller.page
    paused_at = set()
    for wait in random.Random(0).sample(range(60, 330), 6):
        labeller.press(" ")
        page.wait_for_timeout(wait)
        labeller.press(" ")
        page.wait_for_timeout(400)
        eventually(lambda: labeller.number_on_screen() == labeller.frame, 5)
        paused_at.add(labeller.frame)
    assert len(paused_at) > 1


def test_boxes_do_not_run_ahead_of_the_picture_while_scrubbing(awkward_labeller):
    labeller, page = awkward_labeller.open("constant.mp4"), awkward_labeller.page
    page.locator("#video").evaluate(
        f"""video => {{
          window.seen = [];
          const note = (_, frame) => {{
            video.requestVideoFrameCallback(note);
            seen.push([frame.mediaTime, ({BOX_PLACE})(video.parentNode.querySelector("#overlay"))]);
          }};
          video.requestVideoFrameCallback(note);
        }}"""
    )
    page.mouse.move(*labeller.on_lane(0.01, row=-1))
    page.mouse.down()
    (left, y), (right, _) = labeller.on_lane(0.02, row=-1), labeller.on_lane(0.98, row=-1)
    dice = random.Random(1)

    def scrub():
        for _ in range(10):
            page.mouse.move(dice.uniform(left, right), y)
        return page.evaluate("seen.length") > 20  # A busy browser shows fewer pictures.

    eventually(scrub)
    page.mouse.up()
    times, places = np.array(page.evaluate("seen")).T
    assert places == pytest.approx(face_x(np.floor(times * 25 + 0.01), 1), abs=0.025)


def test_the_browser_hears_the_beep_within_a_frame_of_the_flash(awkward_labeller):
    labeller = awkward_labeller.open("flash.mpg")
    labeller.step_to(50)
    assert labeller.picture().mean() > 200
    heard = labeller.page.locator("#video").evaluate(
        """async video => {
          const sound = await new OfflineAudioContext(1, 1, 48000).decodeAudioData(await (await fetch(video.src)).arrayBuffer());
          return sound.getChannelData(0).findIndex((sample) => Math.abs(sample) > 0.3) / 48000;
        }"""
    )
    assert heard == pytest.approx(2, abs=0.02)
