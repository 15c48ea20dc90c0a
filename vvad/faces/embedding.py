"""The face embedder SFace (Zhong and others), or any network with its input and output, run by OpenCV."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadFileError
from vvad.faces.detector import Sighting
from vvad.faces.landmarks import load_finder
from vvad.faces.windows import Window
from vvad.video.pictures import Image, Picture

_SIDE = 112
_TEMPLATE = np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j])
"""Where such networks expect the eyes, the nose and the mouth's corners, as x + iy."""
_MISFITS, _FRONTALITIES = (0.25, 0.5), (1, 0.02)
"""A face turns to its profile as the sine of the angle between its landmarks and the template's grows like this."""


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """A face in BGR, with its eyes, nose and mouth where the network expects them."""

    image: Image
    frontality: float
    """From nearly 0 for a profile, whose embedding says little of who it is, to 1."""


class Embedder:
    """A network that turns faces into vectors, which point the same way for one person."""

    def __init__(self, model: Path) -> None:
        try:
            weights = np.frombuffer(model.read_bytes(), np.uint8)
            self._network = cv2.FaceRecognizerSF.create("onnx", weights, np.zeros(0, np.uint8))
            trial = self._network.feature(np.zeros((_SIDE, _SIDE, 3), np.uint8))
        except OSError as error:
            raise BadFileError(model, f"cannot read the person model ({error.strerror})") from error
        except cv2.error as error:
            raise BadFileError(model, "not a face embedder such as SFace") from error
        if trial.shape != (1, trial.size):
            raise BadFileError(model, "not a face embedder such as SFace")

    def embed(self, face: Image) -> NDArray[np.float32]:
        """Return a vector of length 1 for the image of an `AlignedFace`."""
        vector = self._network.feature(face).ravel()
        return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9), np.float32)


def aligned_face(picture: Picture, sighting: Sighting) -> AlignedFace | None:
    """Cut out the face for the network, if its eyes, nose and mouth are found."""
    if sighting.landmarks is None:
        points = load_finder().find(picture, sighting.box)
    else:
        points = sighting.landmarks @ np.array([1, 1j])
    if points is None:
        return None
    window = Window.near(sighting.box, heights=1.6, pixels=160)
    points = (points[: len(_TEMPLATE)] - complex(*window.box[:2])) / window.step
    # The scale and turn that best lay the points on the template, by least squares.
    centred = points - points.mean()
    pose = complex(np.vdot(centred, _TEMPLATE) / np.vdot(centred, centred))
    shift = _TEMPLATE.mean() - pose * points.mean()
    warp = np.array([[pose.real, -pose.imag, shift.real], [pose.imag, pose.real, shift.imag]])
    image = cv2.warpAffine(picture.bgr_patch(window.box, window.size), warp, (_SIDE, _SIDE))
    misfit = np.linalg.norm(pose * points + shift - _TEMPLATE) / np.linalg.norm(_TEMPLATE - _TEMPLATE.mean())
    return AlignedFace(np.asarray(image), float(np.interp(misfit, _MISFITS, _FRONTALITIES)))
