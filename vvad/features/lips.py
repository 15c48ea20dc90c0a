"""What the pretrained encoders make of each step."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vvad.features.feature_set import Features
from vvad.features.steady import SteadyFace
from vvad.networks import motion, steadying
from vvad.networks.encoders import Encoders, installed
from vvad.networks.motion import Planes
from vvad.video.pictures import Image

_BLOCK = 64
"""Steps at a time: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class LipMotion(SteadyFace):
    name = "lips"

    encoders: Encoders = field(default_factory=installed)

    def extract(self, clip: Image) -> Features:
        """`logits` has shape (steps, encoders), and `embeddings` (steps, encoders, values)."""
        looks = np.concatenate([self.encoders.look(block) for block in _blocks(clip)], axis=1)
        outputs = self.encoders.listen(looks)
        return {"logits": outputs[..., 0], "embeddings": outputs[..., 1:].astype(np.float16)}


@dataclass(frozen=True)
class LipStreams(LipMotion):
    """Two views from the same encoders: one is shown the flow alone, the other the pictures alone."""

    name = "lip-streams"

    def extract(self, clip: Image) -> Features:
        """`streams` has shape (steps, encoders, values): the first half is motion, and the second appearance."""
        masks = motion.STREAMS.values()
        looks = np.concatenate(
            [[self.encoders.look(b * mask) for mask in masks] for b in _blocks(clip)], axis=2
        )
        return {
            "streams": np.dstack([self.encoders.listen(own)[..., 1:] for own in looks]).astype(np.float16)
        }


def _blocks(clip: Image) -> Iterator[Planes]:
    """Before its first step and after its last, the clip goes on as its mirror image."""
    reach = motion.REACH
    clip = np.pad(
        steadying.lower_face(steadying.steadied(clip)), ((reach + 1, reach), (0, 0), (0, 0)), mode="reflect"
    )
    for start in range(0, len(clip) - 2 * reach - 1, _BLOCK):
        yield motion.motion_pictures(clip[start : start + _BLOCK + 2 * reach + 1])[reach:-reach]
