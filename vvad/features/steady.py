"""The crop of feature sets that hold the head still before they measure."""

from dataclasses import dataclass

from vvad.features.feature_set import Features, FeatureSet
from vvad.networks import steadying
from vvad.video.pictures import Image


@dataclass(frozen=True)
class SteadyFace(FeatureSet):
    """The base of feature sets that take the square crop of the head that `steadying.steadied` needs."""

    size: tuple[int, int] = (steadying.SIDE, steadying.SIDE)
    top: float = steadying.TOP
    bottom: float = steadying.BOTTOM


@dataclass(frozen=True)
class RoomyCrops(SteadyFace):
    """The pictures that networks train on: wider and finer than what they see, so that augmentation can move them."""

    name = "crops"

    def extract(self, clip: Image) -> Features:
        """Return `pictures`, which are the crops with the head held still."""
        return {"pictures": steadying.steadied(clip)}
