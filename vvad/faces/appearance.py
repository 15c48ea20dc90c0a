"""Telling one person from another within a shot, by the colours of face, hair and clothes."""

import numpy as np
from numpy.typing import NDArray

from vvad.tracks import Boxes
from vvad.video.pictures import Picture

Look = NDArray[np.float32]
"""Shape (3, 256): colour histograms of the face, of what is above it and of what is below it."""

_BANDS = (slice(8, 24), slice(2, 8), slice(28, 40))


def look_at(picture: Picture, box: Boxes) -> Look:
    """Count the colours in and around a face box."""
    x, y, width, height = box.tolist()
    column = np.array([x + 0.1 * width, y - 0.45 * height, 0.8 * width, 2.4 * height])
    pixels = picture.yuv_patch(column, (16, 40)).astype(np.intp)
    chroma = np.clip((pixels[..., 1:] - 100) // 8, 0, 7)
    bins = pixels[..., 0] // 64 * 64 + chroma[..., 0] * 8 + chroma[..., 1]
    counts = np.array([np.bincount(bins[band].ravel(), minlength=256) for band in _BANDS], np.float32)
    return counts / counts.sum(axis=1, keepdims=True)


def face_distance(a: Look, b: Look) -> float:
    """Return 0 for the same colours within the face box, and 1 for none in common."""
    return float(_hellinger(a, b)[0])


def person_distance(a: Look, b: Look) -> float:
    """Return the same distance over face, hair and clothes."""
    return float(_hellinger(a, b).mean())


def _hellinger(a: Look, b: Look) -> NDArray[np.float32]:
    return np.sqrt(np.maximum(1 - np.sqrt(a * b).sum(axis=1), 0))
