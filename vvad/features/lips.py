"""What the pretrained encoders make of each step."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vvad.features.feature_set import Features
from vvad.features.steady import SteadyFace
from vvad.networks import motion, steadying
from vvad.networks.encoders import Encoders, hearing_encoders, installed_encoders
from vvad.networks.motion import Planes
from vvad.networks.spectrum import mel_power
from vvad.networks.voice import voice_chances
from vvad.sync.matching import OFFSETS, REACH
from vvad.video.pictures import Image

_BLOCK = 64
"""Steps at a time: few enough to stay in the processor's cache."""
_SOUND_CONTEXT = 5
"""The vectors this near to an end of the sound have met padding, and would favour the widest offsets."""


@dataclass(frozen=True)
class LipMotion(SteadyFace):
    """The pretrained encoders' answer for each step, and the embedding that it is read from."""

    name = "lips"

    encoders: Encoders = field(default_factory=installed_encoders)

    def extract(self, clip: Image) -> Features:
        """Return `logits`, shaped (steps, encoders), and `embeddings`, shaped (steps, encoders, values)."""
        outputs = self.encoders.read_in_context(self._codes(clip))
        return {"logits": outputs[..., 0], "embeddings": outputs[..., 1:].astype(np.float16)}

    def _codes(self, clip: Image) -> Planes:
        return np.concatenate([self.encoders.encode_steps(block) for block in _blocks(clip)], axis=1)


@dataclass(frozen=True)
class LipsWithSound(LipMotion):
    """The encoders' answer for each step, and how well the lips agree with the sound at each offset."""

    name, uses_sound, sound_margin, needs_company = "lips-with-sound", True, REACH, True

    encoders: Encoders = field(default_factory=hearing_encoders)

    def extract(self, clip: Image, sound: NDArray[np.float32]) -> Features:  # type: ignore[override]
        """Return the parts of a `Match`. `logits` and `agreement` have the encoders as their second axis."""
        codes, power = self._codes(clip), mel_power(sound)
        mouths, sounds = self.encoders.mouth_vectors(codes), self.encoders.sound_vectors(power)
        sounds[~sound.any(axis=1)] = sounds[:_SOUND_CONTEXT] = sounds[-_SOUND_CONTEXT:] = np.nan
        products = np.einsum("sev,sevo->seo", mouths, sliding_window_view(sounds, len(OFFSETS), axis=0))
        return {
            "logits": self.encoders.read_in_context(codes)[..., 0],
            "voice": voice_chances(power),
            "agreement": (products / mouths.shape[2] ** 0.5).astype(np.float16),
        }


@dataclass(frozen=True)
class LipStreams(LipMotion):
    """Two views from the same encoders: one is shown the flow alone, the other the pictures alone."""

    name = "lip-streams"

    def extract(self, clip: Image) -> Features:
        """Return `streams`, shaped (steps, encoders, values): the first half is motion, and the second appearance."""
        masks = motion.STREAMS.values()
        codes = np.concatenate(
            [[self.encoders.encode_steps(b * mask) for mask in masks] for b in _blocks(clip)], axis=2
        )
        return {
            "streams": np.dstack([self.encoders.read_in_context(stream)[..., 1:] for stream in codes]).astype(
                np.float16
            )
        }


def _blocks(clip: Image) -> Iterator[Planes]:
    """Before its first step and after its last, the clip goes on as its mirror image."""
    reach = motion.REACH
    clip = np.pad(
        steadying.lower_face(steadying.steadied(clip)), ((reach + 1, reach), (0, 0), (0, 0)), mode="reflect"
    )
    for start in range(0, len(clip) - 2 * reach - 1, _BLOCK):
        yield motion.motion_pictures(clip[start : start + _BLOCK + 2 * reach + 1])[reach:-reach]
