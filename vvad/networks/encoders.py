"""The trained networks, run by OpenCV. There is one for each fold of the training data, which it never saw."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self, TypedDict

import cv2
import numpy as np

from vvad.errors import BadFileError
from vvad.networks.motion import Planes
from vvad.networks.running import forward, load
from vvad.networks.spectrum import sound_planes

SHIPPED = Path(__file__).parent / "weights" / "lips"
MANIFEST = "folds.json"
VERSION = 1

SEEING_PARTS = ("frames", "time")
"""The first sees one step, and the second reads along the steps."""
HEARING_PARTS = ("mouth", "sound")
"""They put lips and sound in the same terms. A folder lacks them if it was trained without sound."""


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
    """Return the name of the ONNX file with one part of a fold's encoder."""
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

    @property
    def parts(self) -> tuple[str, ...]:
        """Return the names of the networks that each encoder is made of."""
        return SEEING_PARTS + HEARING_PARTS * (file_name(0, HEARING_PARTS[0]) in self.files)

    def files_of(self, fold: int) -> dict[str, bytes]:
        """Return one encoder's ONNX files, by part."""
        return {part: self.files[file_name(fold, part)] for part in self.parts}

    def folds_for(self, fingerprint: str) -> list[int]:
        """Return the encoders that were not trained on this video."""
        return [self.fold_of[fingerprint]] if fingerprint in self.fold_of else list(range(self.count))

    def encode_steps(self, pictures: Planes) -> Planes:
        """Encode each step of `motion_pictures` by itself, giving codes shaped (encoders, steps, values)."""
        return np.array([forward(frames, pictures)[:, :, 0, 0] for frames in _networks(self)["frames"]])

    def read_in_context(self, codes: Planes) -> Planes:
        """Read each step's code among its neighbours, giving the logit and then the values that it is read from.

        Past either end the clip goes on as its mirror image, so an end looks like any other place.

        The result is shaped (steps, encoders, 1 + values).
        """
        margin = self._manifest["context"]
        padded = np.pad(codes, ((0, 0), (margin, margin), (0, 0)), mode="symmetric")
        return self._along_time("time", padded)[margin:-margin]

    def mouth_vectors(self, codes: Planes) -> Planes:
        """Turn the steps' codes into vectors to compare with the sound's, shaped (steps, encoders, values)."""
        return self._along_time("mouth", codes)

    def sound_vectors(self, power: Planes) -> Planes:
        """Turn `mel_power` into vectors to compare with a mouth's, shaped (steps, encoders, values)."""
        planes = sound_planes(power)[None]
        return np.stack([forward(network, planes)[0, :, 0].T for network in _networks(self)["sound"]], axis=1)

    def _along_time(self, part: str, codes: Planes) -> Planes:
        pairs = zip(_networks(self)[part], codes, strict=True)
        return np.stack(
            [forward(network, series.T[None, :, None])[0, :, 0].T for network, series in pairs], axis=1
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


def hearing_encoders() -> Encoders:
    """Return the installed encoders if they were trained with sound, and else the shipped ones."""
    installed = installed_encoders()
    return Encoders.read(SHIPPED) if installed.parts == SEEING_PARTS else installed


@lru_cache(4)
def _networks(encoders: Encoders) -> dict[str, list[cv2.dnn.Net]]:
    folds = range(encoders.count)
    return {part: [load(encoders.files[file_name(fold, part)]) for fold in folds] for part in encoders.parts}
