"""Which face detector to use: the one named by VVAD_FACE_MODEL, else the hub's, else the cascades."""

import os
from pathlib import Path

from vvad.faces.cascades import Cascades
from vvad.faces.detector import FaceDetector
from vvad.faces.hub import HubModel, fetch
from vvad.faces.per_thread import cache_per_thread
from vvad.faces.yunet import YuNet

_YUNET = HubModel(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    notice="The YuNet face model could not be fetched, so OpenCV's bundled cascades find the faces. "
    "To use YuNet without a network, set VVAD_FACE_MODEL to a copy of it.",
)


def face_model() -> Path | None:
    """Return YuNet's file, or None for the cascades. A model that was named but is unusable is an error."""
    if named := os.environ.get("VVAD_FACE_MODEL"):
        if named.lower() == Cascades.name:
            return None
        model = Path(named).expanduser().absolute()
        load_detector(model)
        return model
    return fetch(_YUNET)


@cache_per_thread
def load_detector(model: Path | None) -> FaceDetector:
    """Return the detector for what `face_model` gave. Each thread loads it once."""
    return Cascades() if model is None else YuNet(model)
