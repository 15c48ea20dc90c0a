"""The speed of `lips` alone, and of `vvad detect` with `lips` and with `lips+sound`.

Give a command that prints the frames a second of LR-ASD's visual network on one core, to time it in the same run.
Without one, that is taken as 225.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.signal import resample_poly
from threadpoolctl import threadpool_limits

from benchmarks.measuring import DATA, YUNET, print_table, seconds
from benchmarks.voice_peers import samples_of_file
from tests.support.clips import SOUND_RATE, steady, write_clip
from tests.support.running import vvad_process
from vvad.methods.registry import create
from vvad.networks.spectrum import RATE
from vvad.tracked import TrackedVideo

DETECTORS = {"cascades": {}, "YuNet": {"VVAD_FACE_MODEL": str(YUNET)}}
METHODS = ("lips", "lips+sound")


def there_and_back(sources: list[Path], path: Path, frames: int) -> Path:
    """Write a long video that plays the sources forwards and backwards, so that no repeat makes a cut.

    Their sound is only repeated, which costs as much to listen to.
    """
    images, sounds = [], []
    for source in sources:
        with av.open(source) as container:
            images += [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
        sounds.append(resample_poly(samples_of_file(source), SOUND_RATE, RATE))
    order = np.pad(np.arange(len(images)), (0, frames), mode="reflect")[:frames]
    sound = np.resize(np.concatenate(sounds), frames * SOUND_RATE // 25)
    options = {"crf": "23", "preset": "veryfast"}
    return (
        path
        if path.exists()
        else write_clip(path, (images[n] for n in order), steady(frames), options=options, sound=sound)
    )


def detecting(video: Path, environment: dict[str, str], method: str) -> float:
    """Return the seconds that `vvad detect` takes on the video, with these environment variables."""
    return seconds(
        lambda: vvad_process(
            "detect", video, "--method", method, "--out", video.with_suffix(".csv"), env=environment
        ).check_returncode()
    )


def rows(scratch: Path, peer_command: list[str]) -> Iterator[list[str]]:
    """Yield each measurement's title, its frames a second, and its ratio to real time or to the peer."""
    small = there_and_back(sorted(DATA.glob("grid/s1/*.mpg")), scratch / "small.mp4", 7500)
    large = there_and_back(
        [DATA / "unlabelled/several-faces/visualvoice-interview.mp4"], scratch / "large.mp4", 4500
    )
    for (name, environment), method in product(DETECTORS.items(), METHODS):
        took = detecting(large, environment, method)
        yield [
            f"`detect`, `{method}`, 3 min of two people at 720p, two cores, {name}",
            f"{4500 / took:,.0f}",
            f"{180 / took:.1f}× real time",
        ]
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    threadpool_limits(1)
    peer = float(subprocess.check_output(peer_command)) if peer_command else 225

    def row(title: str, rate: float) -> list[str]:
        return [title, f"{rate:,.0f}", f"{rate / peer:.1f}×"]

    yield row("LR-ASD's visual network" + ("" if peer_command else ", assumed"), peer)
    tracked, method = TrackedVideo.track(small, YUNET), create("lips")
    began = time.perf_counter()
    scored = sum(len(curve.values) for curve in tracked.score(method).values())
    yield row(
        "`lips` on a tracked face: decoding, crop, flow and all five encoders",
        scored / (time.perf_counter() - began),
    )
    for (name, environment), kind in product(DETECTORS.items(), METHODS):
        title = f"`detect`, `{kind}`, 5 min at 360×288, one core, {name}"
        yield row(title, 7500 / detecting(small, environment, kind))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["what", "frames a second", "ratio"], rows(Path(folder), sys.argv[1:]))
