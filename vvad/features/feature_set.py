"""What every kind of feature has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import NDArray

from vvad.video.pictures import Image

STEP_RATE = 25
"""Features see every video at this many steps a second, so that its frame rate does not matter."""

Features = dict[str, NDArray[Any]]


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
