"""The crop of feature sets that hold the head still before they measure."""

from dataclasses import dataclass

from vvad.features.feature_set import FeatureSet
from vvad.lips import steadying


@dataclass(frozen=True)
class SteadyFace(FeatureSet):
    size: tuple[int, int] = (steadying.SIDE, steadying.SIDE)
    top: float = steadying.TOP
    bottom: float = steadying.BOTTOM
