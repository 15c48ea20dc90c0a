"""The network that says when a voice is heard. Music, applause and laughter are not one."""

from functools import cache
from pathlib import Path

import cv2
from scipy.special import expit

from vvad.networks.motion import Planes
from vvad.networks.running import forward, load
from vvad.networks.spectrum import sound_planes

WEIGHTS = Path(__file__).parent / "weights" / "voice.onnx"


def voice_chances(power: Planes) -> Planes:
    """Return the chance of a voice at each step of `mel_power`."""
    return expit(forward(_network(), sound_planes(power)[None]).ravel())


@cache
def _network() -> cv2.dnn.Net:
    return load(WEIGHTS.read_bytes())
