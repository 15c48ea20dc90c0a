"""The trained networks, run by OpenCV. There is one for each fold of the training data, which it never saw."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Self, TypedDict

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadFileError
from vvad.networks.motion import Planes

SHIPPED = Path(__file__).parent / "weights" / "lips"
MANIFEST = "folds.json"
VERSION = 1

_TURN = Lock()
"""A network of OpenCV's holds its input, so two threads cannot share it."""


class Manifest(TypedDict):
    """What `MANIFEST` says of the encoders beside it."""

    version: int
    folds: int
    context: int
    """The steps on either side that a step's score looks at."""
    batches: int
    seed: int
    videos: dict[str, int]
    """By fingerprint, the fold that each training video was held out of."""


def file_name(fold: int, part: str) -> str:
    """Return the name of a fold's ONNX file.

    `part` is "frames", which sees one step, or "time", which reads along them.
    """
    return f"fold-{fold}-{part}.onnx"


@dataclass(frozen=True, eq=False, repr=False)
class Encoders:
    """The pretrained encoders, one for each fold.

    They are held as plain bytes by file name, so that they can go to a worker or into a model file.
    """

    files: Mapping[str, bytes]

    @classmethod
    @cache
    def read(cls, folder: Path) -> Self:
        """Load and check the encoders in a folder that `vvad pretrain` wrote. Each folder is read only once."""
        try:
            encoders = cls(
                {path.name: path.read_bytes() for path in (folder / MANIFEST, *folder.glob("*.onnx"))}
            )
            if encoders._manifest["version"] > VERSION:
                raise BadFileError(
                    folder, "a newer VVAD Workbench trained these weights. Upgrade to use them"
                )
            _networks(encoders)
        except (OSError, ValueError, KeyError, TypeError, cv2.error) as error:
            raise BadFileError(folder, "not a folder written by “vvad pretrain”, or damaged") from error
        return encoders

    @cached_property
    def digest(self) -> str:
        """Return a hash of the weights alone, without the manifest."""
        weights = b"".join(self.files[name] for name in sorted(self.files) if name != MANIFEST)
        return hashlib.blake2b(weights, digest_size=8).hexdigest()

    @property
    def count(self) -> int:
        """Return the number of encoders, which is that of the folds."""
        return self._manifest["folds"]

    @property
    def fold_of(self) -> Mapping[str, int]:
        """Return, by fingerprint, the videos that they were trained on, each with the one encoder that was not."""
        return self._manifest["videos"]

    def encode_steps(self, pictures: Planes) -> Planes:
        """Encode each step of `motion_pictures` by itself, giving codes shaped (encoders, steps, values)."""
        return np.array([_forward(frames, pictures)[:, :, 0, 0] for frames, _ in _networks(self)])

    def read_in_context(self, codes: Planes) -> Planes:
        """Read each step's code among its neighbours, giving the logit and then the values that it is read from.

        Past either end the clip goes on as its mirror image, so an end looks like any other place.

        The result is shaped (steps, encoders, 1 + values).
        """
        margin = self._manifest["context"]
        padded = np.pad(codes, ((0, 0), (margin, margin), (0, 0)), mode="symmetric")
        pairs = zip(_networks(self), padded, strict=True)
        return np.stack(
            [
                _forward(time, series.T[None, :, None])[0, :, 0, margin:-margin].T
                for (_, time), series in pairs
            ],
            axis=1,
        )

    @cached_property
    def _manifest(self) -> Manifest:
        return json.loads(self.files[MANIFEST])

    def __repr__(self) -> str:
        return f"Encoders({self.digest})"

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoders) and other.digest == self.digest


def installed_encoders() -> Encoders:
    """Return the encoders in the folder named by VVAD_LIPS_MODEL, or else the shipped ones."""
    return Encoders.read(Path(os.environ.get("VVAD_LIPS_MODEL") or SHIPPED).expanduser())


@lru_cache(4)
def _networks(encoders: Encoders) -> list[tuple[cv2.dnn.Net, cv2.dnn.Net]]:
    def load(fold: int, part: str) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(np.frombuffer(encoders.files[file_name(fold, part)], np.uint8))

    return [(load(fold, "frames"), load(fold, "time")) for fold in range(encoders.count)]


def _forward(network: cv2.dnn.Net, batch: NDArray[np.float32]) -> Planes:
    with _TURN:
        network.setInput(np.ascontiguousarray(batch))
        return np.asarray(network.forward(), np.float32)
