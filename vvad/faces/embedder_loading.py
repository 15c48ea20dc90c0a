"""Which face embedder to use: the one named by VVAD_PERSON_MODEL, else the hub's, else none."""

import hashlib
import os
from functools import cache
from pathlib import Path

from vvad.faces.embedding import Embedder
from vvad.faces.hub import HubModel, fetch
from vvad.faces.per_thread import cache_per_thread

_SFACE = HubModel(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "main",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    notice="The SFace model could not be fetched, so people are told apart by their colours alone. "
    "To use SFace without a network, set VVAD_PERSON_MODEL to a copy of it.",
)

COLOURS = "colours"


def person_model(face_model: Path | None) -> Path | None:
    """Return the embedder's file, or None for colours alone. A model that was named but is unusable is an error.

    Without a `face_model` the hub is out of reach or is not wanted, so it is not asked.
    """
    if named := os.environ.get("VVAD_PERSON_MODEL"):
        if named.lower() in {COLOURS, "colors"}:
            return None
        model = Path(named).expanduser().absolute()
        load_embedder(model)
        return model
    return face_model and fetch(_SFACE)


@cache_per_thread
def load_embedder(model: Path | None) -> Embedder | None:
    """Return the embedder for what `person_model` gave. Each thread loads it once."""
    return None if model is None else Embedder(model)


@cache
def embedder_tag(model: Path | None) -> str:
    """Return a word that differs from one embedder to another, wherever its file lies. Without one it is `COLOURS`."""
    if model is None:
        return COLOURS
    with model.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
