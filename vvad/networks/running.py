"""Running an ONNX network through OpenCV, from any thread."""

from threading import Lock

import cv2
import numpy as np

from vvad.networks.motion import Planes

_TURN = Lock()
"""A network of OpenCV's holds its input, so two threads cannot share it."""


def load(file: bytes) -> cv2.dnn.Net:
    """Return the network in these bytes."""
    return cv2.dnn.readNetFromONNX(np.frombuffer(file, np.uint8))


def forward(network: cv2.dnn.Net, batch: Planes) -> Planes:
    """Return the network's output for a batch."""
    with _TURN:
        network.setInput(np.ascontiguousarray(batch))
        return np.asarray(network.forward(), np.float32)
