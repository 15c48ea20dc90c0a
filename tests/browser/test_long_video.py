import struct
from fractions import Fraction

import psutil
from playwright.sync_api import expect

from tests.support.clips import numbered, steady, write_clip
from tests.support.gates import held
from tests.support.labeller import Labeller
from tests.support.running import Server, eventually, query

RATE = Fraction(1, 2)
FRAMES = int(600 * RATE)
PADDING = 400 << 20


def test_a_large_ten_minute_upload_is_labelled_while_it_is_prepared_and_stays_out_of_memory(
    page, tmp_path, without_suggestions
):
    face = numbered(0, (192, 144), face=True)[24:]

    def images():
        for n in range(FRAMES):
            # Faces are sought wherever something stirs, so the number stands still until near the end.
            image = numbered(max(n, FRAMES - 10), (192, 144))
            image[24:] = face
            yield image

    path = write_clip(
        tmp_path / "long.mp4",
        images(),
        steady(FRAMES, RATE),
        rate=RATE,
        options={"g": "2", "preset": "ultrafast"},
    )
    with path.open("r+b") as file:  # An empty box that players skip.
        end = file.seek(0, 2)
        file.write(struct.pack(">I4s", PADDING, b"free"))
        file.truncate(end + PADDING)
    with Server(tmp_path / "project") as server:
        page.goto(server.url)
        expect(page.get_by_text("Start with some videos")).to_be_visible()
        process = psutil.Process(server.process.pid)
        sizes = [process.memory_info().rss]

        def watched(condition):
            return eventually(
                lambda: sizes.append(process.memory_info().rss) or page.wait_for_timeout(50) or condition(),
                180,
            )

        with held(server.project / "media/uploads/long.mp4", from_chunk=2):
            page.locator("input[type=file]").set_input_files(path)
            watched(lambda: query(server.project, "SELECT 1 FROM videos WHERE frame_count > 10"))
            labeller = Labeller(page, server, "long.mp4")
            labeller.mark(5, 9, "s")
            assert labeller.stored() == [(5, 10, "speaking")]
            assert query(server.project, "SELECT state FROM videos") == [("preparing",)]
        watched(lambda: page.locator("#time").inner_text().endswith("10:00.00"))
        labeller.shows(9)
        labeller.press("End", "s")
        labeller.shows(FRAMES - 1)
        assert labeller.number_on_screen() == FRAMES - 1
        assert labeller.stored() == [(5, 10, "speaking"), (FRAMES - 1, FRAMES, "speaking")]
        assert query(server.project, "SELECT count(*) FROM tracks") == [(1,)]
        assert max(sizes) - sizes[0] < PADDING / 3
