"""What the networks are given of the sound: its power in mel bands, four times a step."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import uniform_filter1d

from vvad.networks.motion import Planes

RATE = 16_000
BANDS = 48
SLICES = 4
"""Of 10 ms each, in a step."""

_HOP, _WINDOW = 160, 512
_LOWEST, _HIGHEST = 60, 7200
_LEVEL_STEPS = 75
_RANGE = 1e-4
"""Power this far below the level around it counts as silence."""
_QUIETEST = 1e-6


def mel_power(samples: NDArray[np.float32]) -> Planes:
    """Turn mono sound at `RATE` into its power, shaped (steps, SLICES, BANDS). A step is 640 samples."""
    padded = np.pad(np.nan_to_num(samples.ravel(), posinf=0, neginf=0).clip(-4, 4), (_WINDOW - _HOP) // 2)
    slices = sliding_window_view(padded, _WINDOW)[::_HOP] * np.hanning(_WINDOW).astype(np.float32)
    return (np.square(np.abs(fft.rfft(slices))) @ mel_filters()).reshape(-1, SLICES, BANDS)


def sound_planes(power: Planes) -> Planes:
    """Return the networks' input, shaped (1, BANDS, slices): log power against the level of the 3 s around it.

    So it does not matter how loud a recording is.
    """
    level = uniform_filter1d(power.mean(axis=(1, 2), dtype=np.float64), _LEVEL_STEPS, mode="reflect")
    relative = power / (level.clip(0) + _QUIETEST).astype(np.float32)[:, None, None]
    return (np.log(relative + np.float32(_RANGE)) / 3 + 1).reshape(1, -1, BANDS).transpose(0, 2, 1)


@cache
def mel_filters() -> Planes:
    """Return the triangular filters, shaped (frequencies, BANDS), evenly spaced on O'Shaughnessy's mel scale."""
    corners = np.geomspace(700 + _LOWEST, 700 + _HIGHEST, BANDS + 2) - 700
    frequencies = fft.rfftfreq(_WINDOW, 1 / RATE)
    triangles = [np.interp(frequencies, corners[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.array(triangles, np.float32).T
