"""The RBF tracker with and without adaptation, beside OpenCV's MIL, under the paper's disturbances.

Each tracker starts from YuNet's box in the first frame, and is judged against YuNet's track
on the clean video: the share of frames in which the centres are within a quarter of a face's height.
Say `cascades` to have those take YuNet's place.
"""

import sys
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from benchmarks.measuring import DATA, YUNET, print_table
from vvad.faces.detector_loading import load_detector
from vvad.faces.rbf_tracker import RbfTracker
from vvad.faces.tracking import track_faces
from vvad.tracks import Boxes, centres
from vvad.video.decoding import decode_chunk
from vvad.video.pictures import Display, Image, Picture
from vvad.video.source import probe

CLIPS = (
    "several-faces/clearervoice-studio-001.avi",
    "several-faces/vovit-comedy.mp4",
    "several-faces/visualvoice-interview.mp4",
    "expressive/py-feat-single_face.mp4",
    "expressive/py-feat-WolfgangLanger_Pexels.mp4",
    "talking/lrs3-cuttedTestvid.mp4",
)
FRAMES = 120
RANDOM = np.random.default_rng(0)

Disturbance = Callable[[Image, Boxes, int], Image]


def noisy(image: Image, box: Boxes, frame: int) -> Image:
    """Add Gaussian noise with a variance of 0.025, on intensities from 0 to 1."""
    return np.clip(image + RANDOM.standard_normal(image.shape, np.float32) * 255 * 0.025**0.5, 0, 255).astype(
        np.uint8
    )


def blurred(image: Image, box: Boxes, frame: int) -> Image:
    """Add that noise, and then blur the picture over 10 pixels."""
    kernel = cv2.getGaussianKernel(10, 10)
    return cv2.sepFilter2D(noisy(image, box, frame), -1, kernel, kernel)


def barred(share: float) -> Disturbance:
    """Return a disturbance that sweeps a black bar, this share of the face's width, across it in mid-clip.

    The sweep takes the middle half of the clip.
    """

    def disturb(image: Image, box: Boxes, frame: int) -> Image:
        progress, hidden = (frame - FRAMES / 4) / (FRAMES / 2), image.copy()
        if 0 <= progress <= 1:
            left = box[0] + box[2] * (progress * (1 + share) - share)
            hidden[:, max(round(left), 0) : max(round(left + share * box[2]), 0)] = 0
        return hidden

    return disturb


def rbf(adaptive: bool) -> Callable[[list[Image], Boxes], tuple[Boxes, float]]:
    """Return a function that follows a box with the RBF tracker, and gives its boxes and the seconds taken."""

    def follow(images: list[Image], box: Boxes) -> tuple[Boxes, float]:
        pictures = [Picture.from_bgr(image) for image in images]
        began, tracker = time.perf_counter(), RbfTracker(pictures[0], box, adaptive=adaptive)
        return np.array([tracker.advance(picture) for picture in pictures]), time.perf_counter() - began

    return follow


def mil(images: list[Image], box: Boxes) -> tuple[Boxes, float]:
    """Follow a box with OpenCV's MIL, and return its boxes and the seconds taken."""
    began, tracker = time.perf_counter(), cv2.TrackerMIL.create()
    tracker.init(images[0], np.maximum(box, 1).astype(int).tolist())
    return np.array([tracker.update(image)[1] for image in images], np.float32), time.perf_counter() - began


def faces() -> Iterator[tuple[list[Image], Boxes]]:
    """Yield a clip's pictures and a face's boxes, for each face that is tracked through all of them."""
    for name in CLIPS:
        source = probe(DATA / "unlabelled" / name)
        pictures = list(map(Display(source, 640 * 360), decode_chunk(source, 0)))[:FRAMES]
        images = [picture.frame.to_ndarray(format="bgr24") for picture in pictures]
        for tracklet in track_faces(
            ((n / 25, p) for n, p in enumerate(pictures)),
            load_detector(None if "cascades" in sys.argv else YUNET),
        ).tracklets:
            if len(tracklet.span.boxes) == len(images):
                yield images, tracklet.span.boxes


def main(trackers: dict[str, Callable[[list[Image], Boxes], tuple[Boxes, float]]]) -> None:
    """Print how often each tracker stays on the face under each disturbance, and how fast it is."""
    cv2.setNumThreads(1)
    cases = list(faces())
    conditions: dict[str, Disturbance] = {
        "clean": lambda image, box, frame: image,
        "noise": noisy,
        "noise and blur": blurred,
        "bar over 30%": barred(0.3),
        "bar over 55%": barred(0.55),
    }
    spent = dict.fromkeys(trackers, 0.0)

    def row(condition: str) -> list[object]:
        hits: dict[str, list[bool]] = {name: [] for name in trackers}
        for images, truth in cases:
            shown = [conditions[condition](image, truth[n], n) for n, image in enumerate(images)]
            for name, follow in trackers.items():
                boxes, took = follow(shown, truth[0])
                hits[name] += list(np.linalg.norm(centres(boxes) - centres(truth), axis=1) < truth[:, 3] / 4)
                spent[name] += took
        return [condition, *(f"{np.mean(on_target):.0%}" for on_target in hits.values())]

    print_table([f"{len(cases)} faces", *trackers], map(row, conditions))
    print(
        "| speed, against the last |",
        " | ".join(f"{[*spent.values()][-1] / took:.1f}×" for took in spent.values()),
        "|",
    )


if __name__ == "__main__":
    main({"RBF, static": rbf(adaptive=False), "RBF, adaptive": rbf(adaptive=True), "OpenCV MIL": mil})
