"""What every kind of feature has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vvad.video.pictures import Image

STEP_RATE = 25
"""Features see every video at this many steps a second, so that its frame rate does not matter."""

Features = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Marks:
    """Where local descriptors were taken, for drawing: a path of one or more points each, in the crop's pixels."""

    steps: NDArray[np.int32]
    paths: NDArray[np.float32]
    """Shape (marks, points, 2)."""
    radii: NDArray[np.float32]
    strengths: NDArray[np.float32]


@dataclass(frozen=True)
class FeatureSet(ABC):
    """A crop and what to measure on it. The `repr` keys the cache, so every setting is a field."""

    name: ClassVar[str]

    size: tuple[int, int] = (96, 128)
    """Of the crop, in pixels: width, height."""
    top: float = 0.0
    bottom: float = 1.05
    """The crop's edges, in face heights below the hairline."""
    version: int = 1
    """Raise it when the same settings start to give other numbers."""

    @abstractmethod
    def extract(self, clip: Image) -> Features:
        """`clip` has shape (steps, height, width)."""

    def marks(self, features: Features) -> Marks | None:
        return None

    @staticmethod
    def located(batches: Iterable[Features], steps: int, *, shift: int) -> Features:
        """Local descriptors as a bag of words takes them: each with its step, which is its frame less `shift`."""
        parts = []
        for batch in batches:
            step = batch["points"][:, 0].astype(np.int32) - shift
            inside = (step >= 0) & (step < steps)
            halved = {
                name: values[inside].astype(np.float16) for name, values in batch.items() if name != "points"
            }
            parts.append(halved | {"points": batch["points"][inside], "steps": step[inside]})
        return gather(parts)


def gather(batches: Iterable[Features]) -> Features:
    """Batches of local descriptors as one."""
    parts = list(batches)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
