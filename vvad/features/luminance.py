"""How dark the mouth region is, step by step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.features.feature_set import Features, FeatureSet
from vvad.video.pictures import Image

LEVELS = np.linspace(0.05, 1, 20)
"""Thresholds for "dark", as shares of the region's median, which makes them follow the lighting."""


@dataclass(frozen=True)
class MouthLuminance(FeatureSet):
    """The share of dark pixels around the mouth.

    The region is 0.69 to 0.89 of the way from hairline to chin, and a quarter of a face's height wide.
    """

    name = "luminance"

    size: tuple[int, int] = (40, 32)
    top: float = 0.69
    bottom: float = 0.89

    def extract(self, clip: Image) -> Features:
        """Return `dark`, shaped (steps, levels): the share of pixels under each of `LEVELS`."""
        pixels = np.sort(clip.reshape(len(clip), -1), axis=1)
        limits = pixels[:, pixels.shape[1] // 2, None] * LEVELS
        counts = [np.searchsorted(row, limit) for row, limit in zip(pixels, limits, strict=True)]
        return {"dark": np.array(counts, np.float32) / pixels.shape[1]}


def dark_share(features: Features, level: float) -> NDArray[np.float64]:
    """Return the thesis's x[n]: for each step, the share of the region that is darker than `level` of its median."""
    return features["dark"][:, np.abs(LEVELS - level).argmin()].astype(np.float64)
