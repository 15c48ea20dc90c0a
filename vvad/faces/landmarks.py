"""Six landmarks in a face box, from a small network that draws a heat map for each.

A point is the complex number x + iy, so that turning and scaling a face is one multiplication.
"""

from importlib.resources import files

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from vvad.faces.per_thread import cache_per_thread
from vvad.faces.windows import Window
from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture

Points = NDArray[np.complex128]
"""Shape (..., 6): the two eyes from the picture's left, the base of the nose, the mouth's corners and its centre."""

MOUTH = 5
MIRRORED = [1, 0, 2, 4, 3, 5]
"""What each landmark becomes in a mirror."""
MEAN_FACE: Points = np.array([-0.422 - 1j, 0.422 - 1j, -0.331j, -0.341 - 0.025j, 0.341 - 0.025j, 0])
"""Upright, with the mouth's centre at 0 and the eyes 1 above it."""

LOOK_PIXELS = 64
LOOK_REACH = 1.4
"""The network looks at a square that reaches so many distances from eyes to mouth to either side."""

_FIRST_GUESS = 0.29j + 0.41 * MEAN_FACE
"""From the centre of the face's box, in its heights."""
_MOST_SPREAD = 0.3
"""Of the mouth's heat, in a look's coordinates. If it is more scattered, there is no mouth."""


def grid(side: int) -> NDArray[np.complex64]:
    """Return the centres of a square's cells in a look's coordinates, which run from -1 to 1."""
    steps = (2 * np.arange(side) + 1) / side - 1
    return (steps + 1j * steps[:, None]).astype(np.complex64)


CELLS = grid(LOOK_PIXELS // 4).ravel()
"""Those of a heat map."""


class LandmarkFinder:
    """Runs the network that comes with the package. Two threads cannot share one."""

    def __init__(self) -> None:
        weights = (files(__package__) / "landmarks.onnx").read_bytes()
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))

    def find(self, picture: Picture, box: Boxes) -> Points | None:
        """Return the landmarks in the picture's pixels, or None if the box shows no mouth."""
        window = face_window(box)
        image = picture.yuv_patch(window.box, window.size)
        points = complex(*window.size) / 2 + _FIRST_GUESS * box[3] / window.step
        for _ in range(2):
            points, spread = self._look(image, points)
        return points * window.step + complex(*window.box[:2]) if spread < _MOST_SPREAD else None

    def _look(self, image: Image, guess: Points) -> tuple[Points, float]:
        centre, reach = guess.mean(), LOOK_REACH * pose_of(guess)
        places = (centre - 0.5 - 0.5j + reach * grid(LOOK_PIXELS)).astype(np.complex64)
        look = cv2.remap(image, places.real, places.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        self._network.setInput(standardised(look.transpose(2, 0, 1)[None].astype(np.float32, order="C")))
        heat = softmax(self._network.forward().reshape(len(guess), -1), axis=1)
        points = heat @ CELLS
        return centre + reach * points, float(heat[MOUTH] @ np.abs(CELLS - points[MOUTH]))


@cache_per_thread
def load_finder() -> LandmarkFinder:
    """Return this thread's finder."""
    return LandmarkFinder()


def face_window(box: Boxes) -> Window:
    """Return the square in which a box's landmarks are sought."""
    return Window.near(box, heights=1.9, pixels=128)


def standardised(looks: NDArray[np.float32]) -> NDArray[np.float32]:
    """Take the brightness, tint and contrast out of YUV looks of shape (looks, 3, side, side)."""
    centred = looks - looks.mean(axis=(2, 3), keepdims=True)
    return np.asarray(centred / (centred[:, :1].std(axis=(2, 3), keepdims=True) + 2))


def pose_of(points: Points) -> NDArray[np.complex128]:
    """Return the scale and turn that best lay the mean face on the points, by least squares."""
    centred = MEAN_FACE - MEAN_FACE.mean()
    return np.asarray(points @ centred.conj() / np.vdot(centred, centred))
