"""Six landmarks in a face box, by supervised descent (Xiong and De la Torre): regressions that refine a first guess.

A point is the complex number x + iy, so that turning and scaling a face is one multiplication.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.faces.windows import Window
from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture

Points = NDArray[np.complex128]
"""Shape (..., 6): the two eyes from the picture's left, the base of the nose, the mouth's corners and its centre."""

MOUTH = 5
REACHES = (2.2, 1.7, 1.3, 1.0, 0.9)
"""For each stage, the side of the square that is looked at around a point, in distances from eyes to mouth."""

_LOOK_PIXELS = 32


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    """The mean face, and the regressions that fit it to a picture."""

    mean_face: Points
    """Upright, with the mouth's centre at 0 and the eyes 1 above it."""
    first_guess: Points
    """In the pixels of a `face_window`."""
    stages: NDArray[np.float32]
    """Shape (stages, features, 12): from `features` to each point's move, in the mean face's units."""
    judge: NDArray[np.float32]
    """From the last `features` to a number that is positive if the points are on a face."""

    def find(self, picture: Picture, box: Boxes) -> tuple[Points, bool]:
        """Return the landmarks in the picture's pixels, and whether they lie on a face."""
        window = face_window(box)
        image, points = face_image(picture, window), self.first_guess
        for reach, stage in zip(REACHES, self.stages, strict=True):
            pose = pose_of(points, self.mean_face)
            seen = features(image, points, pose * reach)
            points = points + pose * (seen @ stage).view(np.complex64)
        return points * window.step + complex(*window.box[:2]), bool(seen @ self.judge > 0)


@cache
def bundled_model() -> LandmarkModel:
    """Return the model that comes with the package."""
    with (files(__package__) / "landmarks.npz").open("rb") as file, np.load(file) as stored:
        stages, judge = (stored[name].astype(np.float32) for name in ("stages", "judge"))
        return LandmarkModel(stored["mean_face"], stored["first_guess"], stages, judge)


def face_window(box: Boxes) -> Window:
    """Return the square in which a box's landmarks are sought."""
    return Window.near(box, heights=1.7, pixels=160)


def face_image(picture: Picture, window: Window) -> Image:
    """Return the window's pixels, a little blurred, because `features` samples them sparsely."""
    return np.asarray(cv2.GaussianBlur(picture.gray_patch(window.box, window.size), (0, 0), 0.8))


def pose_of(points: Points, mean_face: Points) -> NDArray[np.complex128]:
    """Return the scale and turn that best lay the mean face on the points, by least squares."""
    centred = mean_face - mean_face.mean()
    return np.asarray(points @ centred.conj() / np.vdot(centred, centred))


def features(image: Image, points: Points, square: complex | NDArray[np.complex128]) -> NDArray[np.float32]:
    """Return histograms of gradients around each point, and then a 1. `square` is the side and turn of each look."""
    step = complex(square) / _LOOK_PIXELS
    histograms = []
    for corner in (points - 0.5 - 0.5j - step * (1 + 1j) * (_LOOK_PIXELS - 1) / 2).tolist():
        look = cv2.warpAffine(
            image,
            np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]),
            (_LOOK_PIXELS, _LOOK_PIXELS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        histograms.append(np.asarray(_histograms().compute(look)))
    return np.concatenate([*histograms, [1]], dtype=np.float32)


@cache
def _histograms() -> cv2.HOGDescriptor:
    return cv2.HOGDescriptor((_LOOK_PIXELS, _LOOK_PIXELS), (16, 16), (8, 8), (8, 8), 9)
