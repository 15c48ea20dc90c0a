"""From pressing Add on a 1080p recording to its first stored label, for twelve minutes and for two hours."""

import tempfile
import time
from pathlib import Path

import av
import psutil

from benchmarks.labeller import repeated
from benchmarks.measuring import DATA, peak_megabytes, print_table
from tests.support.labeller import chromium
from tests.support.running import VVAD, Server, eventually, query

CLIP_SECONDS = 10


def full_hd(path: Path) -> Path:
    """Write an interview, enlarged to 1080p, with its sound: 8 Mbit/s, with a keyframe every two seconds."""
    interview = DATA / "unlabelled/several-faces/visualvoice-interview.mp4"
    with av.open(interview) as source, av.open(path, "w") as output:
        picture = output.add_stream("libx264", rate=25, options={"preset": "veryfast", "g": "50"})
        picture.cctx.width, picture.cctx.height, picture.cctx.bit_rate = 1920, 1080, 8_000_000
        sound = output.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.stream.type == "video":
                for frame in (frame for frame in packet.decode() if frame.time < CLIP_SECONDS):
                    output.mux(picture.encode(frame.reformat(1920, 1080)))
            elif packet.size and packet.pts * packet.time_base < CLIP_SECONDS:
                packet.stream = sound
                output.mux(packet)
        output.mux(picture.encode())
    return path


def measure(video: Path, project: Path) -> list[str]:
    """Return the video's size, the time to its first label, how busy the cores then are, and the peak memory."""
    with (
        Server(project, program=VVAD) as server,
        chromium() as browser,
        peak_megabytes(server.process.pid) as peak,
    ):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.entrance)
        page.get_by_label("Folder or file on this machine").fill(str(video))
        began = time.perf_counter()
        page.get_by_role("button", name="Add", exact=False).first.click()
        page.get_by_role("button", name="Cancel").wait_for()
        page.get_by_role("link", name="Label").first.click()
        page.locator("#frame:has-text('frame 0')").wait_for(timeout=120_000)
        page.keyboard.press("s")
        eventually(lambda: query(project, "SELECT 1 FROM segments"))
        took = time.perf_counter() - began
        eventually(lambda: query(project, "SELECT 1 FROM videos WHERE frame_count > 1200"), 300)
        busy = psutil.cpu_percent(10)
    return [f"{video.stat().st_size / 1e9:.1f} GB", f"{took:.1f} s", f"{busy:.0f}%", f"{peak[0]:,.0f} MB"]


def main(scratch: Path) -> None:
    """Print the table for both lengths of recording."""
    clip = full_hd(scratch / "clip.mp4")
    rows = (
        [f"{n} min", *measure(repeated(clip, scratch / f"{n}.mp4", 60 * n // CLIP_SECONDS), scratch / str(n))]
        for n in (12, 120)
    )
    print_table(["recording", "size", "to the first label", "cores busy with the rest", "peak memory"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
