"""Which face detector to use: the one named by VVAD_FACE_MODEL, else the hub's, else the cascades."""

import hashlib
import logging
import os
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from threading import Thread, local

from vvad.faces.cascades import Cascades
from vvad.faces.detector import FaceDetector
from vvad.faces.yunet import YuNet

_REPOSITORY = "opencv/face_detection_yunet"
_FILE = "face_detection_yunet_2023mar.onnx"
_REVISION = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"
_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
_HUB_SECONDS = 8
_this_thread = local()

OFFLINE_NOTICE = (
    "The YuNet face model could not be fetched, so OpenCV's bundled cascades find the faces. "
    "To use YuNet without a network, set VVAD_FACE_MODEL to a copy of it."
)


def face_model() -> Path | None:
    """Return YuNet's file, or None for the cascades. A model that was named but is unusable is an error."""
    if named := os.environ.get("VVAD_FACE_MODEL"):
        if named.lower() == Cascades.name:
            return None
        model = Path(named).expanduser().absolute()
        load_detector(model)
        return model
    return _hub_model()


def load_detector(model: Path | None) -> FaceDetector:
    """Return the detector for what `face_model` gave. Each thread loads its own, since two cannot share one."""
    detectors: dict[Path | None, FaceDetector] = vars(_this_thread).setdefault("detectors", {})
    if model not in detectors:
        detectors[model] = Cascades() if model is None else YuNet(model)
    return detectors[model]


@cache
def _hub_model() -> Path | None:
    # The client's own time-outs can be set to hours, and a firewall that drops packets would use them all.
    answer: Future[Path | None] = Future()
    Thread(target=lambda: answer.set_result(_download()), daemon=True).start()
    try:
        model = answer.result(_HUB_SECONDS)
    except TimeoutError:
        model = None
    if model is None:
        logging.getLogger("vvad").warning(OFFLINE_NOTICE)
    return model


def _download() -> Path | None:
    for chatter in ("TELEMETRY", "PROGRESS_BARS", "SYMLINKS_WARNING"):  # Windows would give the last.
        os.environ.setdefault(f"HF_HUB_DISABLE_{chatter}", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    try:
        model = Path(hf_hub_download(_REPOSITORY, _FILE, revision=_REVISION, token=False))
        return model if hashlib.sha256(model.read_bytes()).hexdigest() == _SHA256 else None
    except Exception:  # noqa: BLE001 - Its network faults share no base class, and each means the same here.
        return None
