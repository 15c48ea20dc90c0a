"""The face embedder SFace (Zhong and others), or any network with its input and output, run by OpenCV."""

from dataclasses import dataclass
from functools import cached_property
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
_FEATURES = np.s_[36:104, 28:84]
"""From the brows to the chin."""

# Clarity falls from 1 to nearly nothing over these ranges, in which strangers come to look alike to an embedder.
_MISFITS = (0.25, 0.5)
_DETAILS = (1.0, 3.0)
_LEAST_CLARITY = 0.02


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """A face in BGR, with its eyes, nose and mouth where the network expects them."""

    image: Image
    misfit: float
    """How far its landmarks stay from those places, against their spread. It grows as the face turns away."""

    @cached_property
    def clarity(self) -> float:
        """Return how much its embedding says of who it is: nearly 0 for a profile or a dark blur, and at most 1."""
        gray = cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY).astype(np.float32)
        detail = (cv2.GaussianBlur(gray, (0, 0), 1) - cv2.GaussianBlur(gray, (0, 0), 3))[_FEATURES].std()
        clarity = np.interp(self.misfit, _MISFITS, (1, 0)) * np.interp(detail, _DETAILS, (0, 1))
        return max(float(clarity), _LEAST_CLARITY)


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
    return AlignedFace(np.asarray(image), float(misfit))
