"""`vvad describe` on one core, on 750 frames of GRID faces at 195×315.

Give the path of a build of Dense Trajectories 1.2 that writes rows of 436 binary floats, to time it in the same
run. Without one, its time is taken as 3.1 single-level Farnebäck calls a frame.
"""

import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import DATA, print_table, seconds
from tests.support.clips import steady, write_clip
from tests.support.running import vvad_process
from vvad.faces.crops import framing
from vvad.faces.scanning import scan_chunk
from vvad.video.decoding import decode_chunk
from vvad.video.pictures import Image, Picture
from vvad.video.source import probe

SIZE = (195, 315)


def face_frames() -> list[Image]:
    """Return the BGR crops of the face in each frame of ten GRID clips."""
    images = []
    for path in sorted(DATA.glob("grid/*/*.mpg"))[-10:]:
        source = probe(path)
        boxes = scan_chunk(source, 0, None).faces.tracklets[0].span.boxes
        for frame, box in zip(decode_chunk(source, 0), boxes, strict=True):
            images.append(Picture.of(frame).bgr_patch(framing(box, SIZE, top=-0.15, bottom=1.15), SIZE))
    return images


def main(folder: Path, peer: str | None) -> None:
    """Print the speed of each kind of descriptor, beside that of the `peer` program or its estimate."""
    images = face_frames()
    video = write_clip(folder / "faces.avi", images, steady(len(images)), codec="rawvideo", pixels="bgr24")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    if peer:
        with (folder / "rows").open("wb") as rows:
            theirs = seconds(lambda: subprocess.run([peer, video], stdout=rows, check=True))
        first = ["Dense Trajectories 1.2", (folder / "rows").stat().st_size // (4 * 436)]
    else:
        pairs = list(pairwise(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images))
        flags = cv2.OPTFLOW_FARNEBACK_GAUSSIAN
        theirs = 3.1 * seconds(
            lambda: [
                cv2.calcOpticalFlowFarneback(*pair, None, 0.5, 0, 10, 2, 7, 1.5, flags) for pair in pairs
            ]
        )
        first = ["Dense Trajectories 1.2, estimated", ""]

    def row(*options: str) -> list[object]:
        # The first of the two runs may have to compile the kernels.
        took = min(
            seconds(
                lambda: vvad_process(
                    "describe", video, *options, "--out", folder / "d.npz"
                ).check_returncode()
            )
            for _ in range(2)
        )
        count = len(np.load(folder / "d.npz")["points"])
        return [
            f"`vvad describe {' '.join(options)}`",
            count,
            f"{len(images) / took:.0f}",
            f"{theirs / took:.1f}×" if "dt" in options else "",
        ]

    ours = [row("--kind", "dt"), row("--kind", "dt", "--flow", "farneback"), row("--kind", "stip")]
    print_table(
        ["program", "descriptors", "frames a second", "ratio"],
        [[*first, f"{len(images) / theirs:.0f}", "1×"], *ours],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1] if len(sys.argv) > 1 else None)
