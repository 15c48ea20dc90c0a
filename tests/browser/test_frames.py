"""The player, the labels and the export name the same frame, however awkward the file."""

import random

import av
import numpy as np
import pytest

from dashboard.workflows.export import export
from dashboard.workflows.project import Project
from tests.support.clips import AWKWARD, beep, face_x, steady, write_clip
from tests.support.labeller import Labeller, in_both_browsers
from tests.support.running import Server, eventually, table, vvad

pytestmark = in_both_browsers

# The middle of what is drawn on the overlay's centre row, as a share of the picture's width.
BOX_PLACE = """overlay => {
  const video = overlay.parentNode.querySelector("video");
  const row = overlay.getContext("2d").getImageData(0, Math.round(overlay.height * 0.56), overlay.width, 1).data;
  const inked = [...Array(overlay.width).keys()].filter((x) => row[4 * x + 3]);
  const width = (overlay.height * video.videoWidth) / video.videoHeight;
  return 0.5 + ((inked[0] + inked.at(-1)) / 2 - overlay.width / 2) / width;
}"""


@pytest.mark.parametrize("name", AWKWARD)
def test_the_player_shows_the_frame_it_names_and_labels_land_on_it(awkward_labeller, work, tmp_path, name):
    labeller, page = awkward_labeller.open(name), awkward_labeller.page
    moves = [
        ("ArrowRight", 1, 18),
        ("ArrowRight", 1, 19),
        ("ArrowRight", 1, 20),
        ("ArrowRight", 9, 29),
        ("ArrowLeft", 1, 28),
    ]
    for key, times, frame in [
        ("ArrowRight", 17, 17),
        *moves,
        ("End", 1, 59),
        ("ArrowLeft", 1, 58),
        ("Home", 1, 0),
    ]:
        labeller.press(*[key] * times)
        labeller.shows(frame)
        assert labeller.number_on_screen() == frame
        assert page.locator("#overlay").evaluate(BOX_PLACE) == pytest.approx(face_x(frame, 1), abs=0.025)

    labeller.press("s", *["ArrowRight"] * 22, "i", *["ArrowRight"] * 9, "o", "n", "End", "s")
    assert labeller.stored() == [(0, 1, "speaking"), (22, 32, "silent"), (59, 60, "speaking")]
    export(Project(labeller.server.project), work, "csv", tmp_path)
    rows = [row for row in table(tmp_path / "segments.csv") if row["video"] == name]
    times = [float(time - AWKWARD[name]["times"][0]) for time in AWKWARD[name]["times"]]
    exported = [float(row[edge]) for row in rows for edge in ("start", "end")]
    assert exported[:5] == pytest.approx([times[n] for n in (0, 1, 22, 32, 59)], abs=0.0011)
    assert 0.03 < exported[5] - exported[4] < 0.07


@pytest.mark.parametrize("name", ["dropped.mp4", "two-rates.mp4"])
def test_stepping_neither_repeats_nor_skips_a_picture(awkward_labeller, name):
    labeller = awkward_labeller.open(name)
    for frame in range(1, 60):
        labeller.press("ArrowRight")
        labeller.shows(frame)
        assert labeller.number_on_screen() == frame


def test_pausing_names_the_picture_that_stays(page, awkward_server, without_suggestions):
    labeller = Labeller(page, awkward_server, "two-rates.mp4", frame=3)
    # A page that has just opened may not be painted yet.
    eventually(lambda: labeller.number_on_screen() == 3, 2)
    for wait in random.Random(0).sample(range(60, 330), 6):
        labeller.press(" ")
        page.wait_for_timeout(wait)
        labeller.press(" ")
        page.wait_for_timeout(400)
        assert labeller.number_on_screen() == labeller.frame > 0


def test_boxes_do_not_run_ahead_of_the_picture_while_scrubbing(page, awkward_server, without_suggestions):
    labeller = Labeller(page, awkward_server, "constant.mp4")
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
    for share in random.Random(1).choices(np.linspace(0.02, 0.98, 50), k=60):
        page.mouse.move(*labeller.on_lane(share, row=-1))
    page.mouse.up()
    times, places = np.array(page.evaluate("seen")).T
    assert len(times) > 10
    assert places == pytest.approx(face_x(np.floor(times * 25 + 0.01), 1), abs=0.025)


def test_the_browser_hears_the_beep_within_a_frame_of_the_flash(page, tmp_path, without_suggestions):
    images = [np.full((96, 96, 3), 255 * (n == 50), np.uint8) for n in range(75)]
    path = write_clip(
        tmp_path / "flash.mpg", images, steady(75), codec="mpeg1video", sound=beep(3, 2), sound_codec="mp2"
    )
    vvad("add", path, "--project", tmp_path / "project")
    with av.open(path) as container:
        assert container.streams.video[0].cctx.name == "mpeg1video"
    with Server(tmp_path / "project") as server:
        labeller = Labeller(page, server, "flash.mpg", frame=50)
        assert labeller.picture().mean() > 200
        heard = page.locator("#video").evaluate(
            """async video => {
              const sound = await new OfflineAudioContext(1, 1, 48000).decodeAudioData(await (await fetch(video.src)).arrayBuffer());
              return sound.getChannelData(0).findIndex((sample) => Math.abs(sample) > 0.3) / 48000;
            }"""
        )
    assert heard == pytest.approx(2, abs=0.02)
