"""The labeller on a one-hour, two-person video with 5,000 segments, beside a bare video element.

Give a folder to keep the video and its project between runs; making them takes a few minutes.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil
from playwright.sync_api import Page

from benchmarks.measuring import peak_megabytes, print_table, seconds
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from tests.support.labeller import Labeller, chromium
from tests.support.running import VVAD, Server, query, video_id, vvad_process
from vvad.synthetic.dataset import demo_scripts, film

# From the key's own time stamp to the end of the frame that shows the stroke, and to the presented picture.
PROBES = """video => {
  window.paints = []; window.handled = []; window.steps = [];
  const afterFrame = (then) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = then;
    channel.port2.postMessage(0);
  });
  window.pressed = (event) => {
    const since = () => performance.now() - event.timeStamp;
    if (event.key.startsWith("Arrow")) video.requestVideoFrameCallback(() => steps.push(since()));
    else if ("sn".includes(event.key)) {
      const drawn = () => handled.push(since());
      window.drawnLast = drawn;
      afterFrame(() => paints.push(since()));
    }
  };
}"""
# The last thing that a redraw of the timeline does is to place the playhead.
LAST_DRAWN = """playhead => Object.defineProperty(playhead, "style", {get() {
  queueMicrotask(() => { window.drawnLast?.(); window.drawnLast = null; });
  return Object.getOwnPropertyDescriptor(HTMLElement.prototype, "style").get.call(this);
}})"""
DROPPED = """async video => {
  const before = video.getVideoPlaybackQuality();
  await new Promise((resolve) => setTimeout(resolve, 15000));
  const after = video.getVideoPlaybackQuality();
  return [after.droppedVideoFrames - before.droppedVideoFrames, after.totalVideoFrames - before.totalVideoFrames];
}"""


def repeated(clip: Path, path: Path, times: int) -> Path:
    """Write the clip this many times over to `path`, without encoding it again, and return that path."""
    with av.open(clip) as source, av.open(path, "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        length = source.streams.video[0].duration * source.streams.video[0].time_base
        for turn in range(times):
            source.seek(0)
            for packet in source.demux():
                if packet.size and 0 <= packet.pts * packet.time_base < length:
                    shift = round(turn * length / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream_index]
                    output.mux(packet)
    return path


def prepare(folder: Path) -> list[list[object]]:
    """Make the project with its hour of video and its segments, and return rows on how fast adding was."""
    clip, rows = film(demo_scripts()[0], folder), []
    for name, times in (("six-minutes.mp4", 30), ("hour.mp4", 300)):
        path = repeated(clip, folder / name, times)
        with peak_megabytes() as peak:
            took = seconds(
                lambda path=path: vvad_process("add", path, "--project", folder / "project", timeout=3600)
            )
        rows.append(
            [
                f"`vvad add` of {name}",
                f"{12 * times / took:.0f}× real time",
                f"largest process {peak[0]:.0f} MB",
            ]
        )
    video = video_id(folder / "project", "hour.mp4")
    strokes = [(36 * n, 36 * n + 30, ("speaking", "silent")[n % 2]) for n in range(2500)]
    tracks = query(folder / "project", "SELECT id FROM tracks WHERE video_id = ? LIMIT 2", video)
    edits = [
        {"type": "paint", "key": f"k{track}", "video": video, "track": track, "strokes": strokes}
        for (track,) in tracks
    ]
    assert [answer["saved"] for answer in apply_edits(Project(folder / "project"), edits)] == [True, True]
    return rows


def bare_video(page: Page, address: str) -> tuple[list[float], list[int]]:
    """Return a bare video element's milliseconds for each frame step, and its dropped and total frames."""
    page.goto(address.split("/api/")[0] + "/_stcore/health")
    page.set_content(f'<video src="{address}" style="height: 400px" muted></video>')
    video = page.locator("video")
    steps = video.evaluate(
        """async video => {
          const shown = () => new Promise((resolve) => video.requestVideoFrameCallback(resolve));
          await new Promise((resolve) => setTimeout(resolve, 2000));
          const steps = [];
          for (let frame = 45001; frame <= 45200; frame++) {
            const began = performance.now();
            video.currentTime = (frame + 0.5) / 25;
            await shown();
            steps.push(performance.now() - began);
            await new Promise((resolve) => setTimeout(resolve, 30 + 30 * Math.random()));
          }
          await video.play();
          return steps;
        }"""
    )
    return steps, video.evaluate(DROPPED)


def measure(project: Path, name: str) -> list[list[object]]:
    """Return rows on the labeller's opening, keys, dropped frames and memory, and on the bare element."""
    rows: list[list[object]] = []
    with Server(project, program=VVAD) as server, chromium() as browser:
        page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
        server.let_in(page.context)
        page.add_init_script('addEventListener("keydown", (event) => window.pressed?.(event), true)')
        process = psutil.Process(server.process.pid)
        labeller = Labeller(page, server, name, frame=45_000)
        page.wait_for_timeout(500)
        server.idle(1800)

        def open_page() -> None:
            page.goto(f"{server.url}/label?video={labeller.id}&frame=45000", wait_until="commit")
            page.locator('#labeller[data-frame="45000"]').element_handle()

        ready = [page.goto("about:blank") or seconds(open_page) for _ in range(5)]
        rows.append(["page ready, median of 5", f"{np.median(ready):.2f} s", ""])
        memory = [process.memory_info().rss / 1e6]
        video = page.locator("#video")
        for view, keys in (("30 s in view", ""), ("whole hour in view", "0")):
            open_page()
            page.wait_for_timeout(1500)
            labeller.press(*keys)
            video.evaluate(PROBES)
            page.locator("#playhead").evaluate(LAST_DRAWN)
            for n in range(150):
                # Every other stroke marks a selection, which commits on the way down; the rest are taps.
                for key in (*"i" * (n % 2), "sn"[n // 2 % 2], "ArrowRight" if n % 100 < 55 else "ArrowLeft"):
                    page.keyboard.press(key, delay=60)
                    time.sleep(random.uniform(0.03, 0.06))
            for title, probe in (
                ("key to drawn stroke", "handled"),
                ("key to end of that screen frame", "paints"),
                ("frame step", "steps"),
            ):
                median, worst = np.percentile(page.evaluate(probe), [50, 95])
                rows.append([f"{title}, {view}", f"{worst:.1f} ms", f"median {median:.1f} ms"])
            labeller.press(" ")
            page.keyboard.down("s")
            rows.append(
                [f"dropped frames while painting, {view}", "{} of {}".format(*video.evaluate(DROPPED)), ""]
            )
            page.keyboard.up("s")
            labeller.press(" ")
        for _ in range(2):
            for _ in range(150):
                page.mouse.click(*labeller.on_lane(random.random(), row=-1))
                page.wait_for_timeout(30)
            memory.append(process.memory_info().rss / 1e6)
        rows.append(
            [
                "server memory: at first, after the edits and 150 jumps, after 150 more",
                " / ".join(f"{size:.0f}" for size in memory) + " MB",
                "",
            ]
        )
        steps, dropped = bare_video(page, f"{server.url}/api/videos/{labeller.id}/playback")
        rows.append(
            [
                "bare video element: frame step",
                f"{np.percentile(steps, 95):.1f} ms",
                f"median {np.median(steps):.1f} ms",
            ]
        )
        rows.append(["bare video element: dropped frames", "{} of {}".format(*dropped), ""])
    return rows


def main(folder: Path) -> None:
    """Print the table, after making the project unless the folder has it."""
    folder.mkdir(exist_ok=True)
    rows = [] if (folder / "project").exists() else prepare(folder)
    print_table(
        ["what", "result (times: 95th percentile)", ""], rows + measure(folder / "project", "hour.mp4")
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve())
