"""The YuNet face detector (Wu, Peng and Yu), run by OpenCV."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vvad.errors import BadFileError
from vvad.faces.detector import Sighting
from vvad.faces.windows import Window, same_face
from vvad.tracks import Boxes
from vvad.video.pictures import Picture

_SEARCH_PIXELS = 640 * 360
_THOROUGH_PIXELS = 1280 * 720
_SEARCH_SCORE = 0.6
_START_SCORE = 0.75
_FOLLOW_SCORE = 0.5
_PLAIN_SCORE = 0.8


class YuNet:
    """A face detector that runs the network in this file."""

    name = "yunet"
    patience = 2.0

    def __init__(self, model: Path) -> None:
        try:
            weights = np.frombuffer(model.read_bytes(), np.uint8)
            # One network for each use, because a change of input size makes OpenCV plan it afresh.
            self._wide, self._close = (
                cv2.FaceDetectorYN.create("onnx", weights, np.zeros(0, np.uint8), (96, 96), score)
                for score in (_SEARCH_SCORE, _FOLLOW_SCORE)
            )
            self._close.detect(np.zeros((96, 96, 3), np.uint8))
        except OSError as error:
            raise BadFileError(model, f"cannot read the face model ({error.strerror})") from error
        except cv2.error as error:
            raise BadFileError(model, "not a YuNet face model") from error

    def search(self, picture: Picture, *, thorough: bool, known: Sequence[Boxes] = ()) -> list[Boxes]:
        """Return the faces in the whole picture that a closer look confirms."""
        window = Window.whole(picture, _THOROUGH_PIXELS if thorough else _SEARCH_PIXELS)
        self._wide.setInputSize(window.size)
        candidates = (
            (self._look_closer(picture, face.box), score)
            for face, score in _detect(self._wide, picture, window)
        )
        return [face[0].box for face, score in candidates if face and max(face[1], score) >= _START_SCORE]

    def confirm(self, picture: Picture, box: Boxes) -> Sighting | None:
        """Return the face at about this place and of about this size, if there is one."""
        face = self._look_closer(picture, box)
        return face[0] if face else None

    def _look_closer(self, picture: Picture, box: Boxes) -> tuple[Sighting, float] | None:
        # In a tight crop the face is taller than the picture, and would be lost in a window that is mostly border.
        in_view = min(picture.whole[3] / box[3], 1)
        faces = _detect(self._close, picture, Window.near(box, heights=1.9 * in_view, pixels=96))
        return next(((face, score) for face, score in faces if same_face(face.box, box)), None)


def _detect(network: cv2.FaceDetectorYN, picture: Picture, window: Window) -> list[tuple[Sighting, float]]:
    rows = network.detect(picture.bgr_patch(window.box, window.size))[1]
    faces = []
    for row in () if rows is None else rows:
        if row[2] > 1 < row[3]:
            landmarks, score = row[4:14].reshape(5, 2) * window.step + window.box[:2], float(row[14])
            faces.append((Sighting(window.to_picture(row[:4]), score >= _PLAIN_SCORE, landmarks), score))
    return faces
