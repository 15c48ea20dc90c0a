"""Variations of a sound's power in mel bands: other throats, rooms, microphones and backgrounds."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from vvad.networks.motion import Planes
from vvad.networks.spectrum import BANDS

_PLACES = np.arange(BANDS)


def varied_sound(power: Planes, background: Planes | None, random: Generator) -> Planes:
    """Return a random variation of `power`, with the same timing. A `background` is mixed in as it is."""
    slices = _with_other_throat(power.reshape(-1, BANDS), random)
    if random.random() < 0.3:
        kept = random.uniform(0.7, 0.95)
        slices = slices + random.uniform(0.05, 0.8) * lfilter([0, 1 - kept], [1, -kept], slices, axis=0)
    if background is not None:
        slices = slices + background.reshape(-1, BANDS)
    if random.random() < 0.6:
        hiss = random.standard_gamma(4, slices.shape, np.float32) / 4 * _colouring(2, random)
        slices = slices + hiss * slices.mean() * 10 ** random.uniform(-4, -0.8)
    slices = slices * _colouring(0.8, random)
    if random.random() < 0.3:  # As a telephone or a low bit rate leaves it.
        slices = slices * np.where(
            (random.integers(6) > _PLACES) | (random.integers(32, 50) < _PLACES), 1e-4, 1
        )
    return slices.astype(np.float32).reshape(power.shape)


def _with_other_throat(slices: Planes, random: Generator) -> Planes:
    places = np.clip(_PLACES * np.exp(random.normal(0, 0.07)) + random.normal(0, 0.5), 0, BANDS - 1.001)
    below, part = places.astype(int), (places % 1).astype(np.float32)
    return slices[:, below] * (1 - part) + slices[:, below + 1] * part


def _colouring(strength: float, random: Generator) -> Planes:
    """A smooth random gain for each band, whose mean is 1."""
    gains = np.exp(np.interp(_PLACES, np.linspace(0, BANDS, 6), random.normal(0, strength, 6)))
    return np.asarray(gains / gains.mean(), np.float32)
