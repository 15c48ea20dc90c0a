"""A person's colours, measured against their face's brightness, so that they stay the same from shot to shot."""

import numpy as np
from numpy.typing import NDArray

from vvad.faces.crops import framing
from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture

_SIZE = (32, 50)
"""Of a bust, at 20 pixels to the face's height."""
_FACE = np.s_[12:28, 10:22]
_HAIR = np.s_[6:12, 9:23]
_CLOTHES = np.s_[35:48, 2:30]
_SHARES = ((_FACE, 0.2), (_HAIR, 0.4), (_CLOTHES, 0.4))

_NOISE_LEVELS = 8
"""Added to each channel, since the ratios of darker levels are noise."""
# From the logarithms of blue, green and red to lightness, redness and blueness, and then to the bins of each.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -1, 0]], np.float32)
_BIN_WIDTHS = np.array([0.22, 0.15, 0.15], np.float32)
_USUAL_TINT = np.array([-0.2, -0.08, 0.28], np.float32)
_LIGHT_SHARE = 0.5
"""Of a face's departure from the usual tint, so much is put down to the light and taken out of the whole bust."""
_BINS = (8, 7, 7)
_BIN_OF_GREY = np.array([5.5, 1.8, 3.7], np.float32)


def bust(picture: Picture, box: Boxes) -> Image:
    """Return a small BGR picture of the head and the chest."""
    return picture.bgr_patch(framing(box, _SIZE, top=-0.5, bottom=2), _SIZE)


def palette_of(bust: Image) -> NDArray[np.float32]:
    """Return the square roots of colour histograms of face, hair and clothes, as a vector of length 1.

    The product of two palettes is then a weighted mean Bhattacharyya coefficient of their histograms.
    """
    levels = np.log(bust.astype(np.float32) + _NOISE_LEVELS)
    skin = np.median(levels[_FACE].reshape(-1, 3), axis=0)
    light = np.median(levels[_FACE].mean(axis=-1)) + _LIGHT_SHARE * (skin - skin.mean() - _USUAL_TINT)
    positions = (levels - light) @ _OPPONENTS.T / _BIN_WIDTHS + _BIN_OF_GREY
    regions = [share * _histogram(positions[region].reshape(-1, 3)) for region, share in _SHARES]
    return np.sqrt(np.concatenate(regions), dtype=np.float32)


def _histogram(positions: NDArray[np.floating]) -> NDArray[np.float32]:
    """Share each pixel among the nearest bins, so that a small change of colour is a small change of the counts."""
    light, red, blue = (
        np.maximum(1 - np.abs(along.clip(0, bins - 1)[:, None] - np.arange(bins, dtype=np.float32)), 0)
        for along, bins in zip(positions.T, _BINS, strict=True)
    )
    counts = (light[:, :, None] * red[:, None]).reshape(len(positions), -1).T @ blue
    return np.asarray(counts.ravel() / len(positions), np.float32)
