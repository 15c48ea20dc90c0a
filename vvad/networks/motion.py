"""What the network is shown of each step: how the lower face moves once the head's own motion is taken away."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.video.pictures import Image

SIDE = 48
TOP, BOTTOM = 0.42, 1.10
"""The square crop's edges, in face heights below the hairline."""
CHANNELS = 5
REACH = 4
"""A step's pictures depend on this many steps before and after it."""
STREAMS = {
    "motion": np.array([1, 1, 0, 0, 0], np.float32)[:, None, None],
    "appearance": np.array([0, 0, 1, 1, 1], np.float32)[:, None, None],
}
"""Masks of the channels. Training shows the network each stream alone now and then, so it can read either."""

Planes = NDArray[Any]
"""Of 32-bit floats."""

_NOSE = np.s_[:, 1:7, 4:20]
"""In cells of 2×2 pixels: nose and cheeks, which move with the head and not with the jaw."""
_LEAST_CONTRAST = 3.0
_DAMPING = 0.0005


def motion_pictures(clip: Image) -> Planes:
    """Turn crops shaped (steps + 1, SIDE, SIDE) into the network's input, (steps, CHANNELS, SIDE / 2, SIDE / 2).

    The channels are the flow across and down, the change of brightness, the picture itself, and how it differs
    from the steps around it.
    """
    flow, left, look = _measure(clip)
    usual = cv2.blur(look.reshape(len(look), -1), (1, 2 * REACH + 1), borderType=cv2.BORDER_REPLICATE)
    passing = look - np.asarray(usual, np.float32).reshape(look.shape)
    return np.stack(
        [*(_compress(6 * f) for f in flow), _compress(12 * left), look, _compress(6 * passing)], axis=1
    )


def lip_flow(clip: Image) -> Planes:
    """Return the flow alone, in pixels a step, shaped (steps, 2, SIDE / 2, SIDE / 2)."""
    return np.stack(_measure(clip)[0], axis=1)


def _measure(clip: Image) -> tuple[tuple[Planes, Planes], Planes, Planes]:
    """The flow, the change of brightness that the head's motion leaves unexplained, and the picture."""
    pictures = clip.astype(np.float32)
    pictures -= pictures.mean(axis=(1, 2), keepdims=True)
    pictures /= np.sqrt(np.square(pictures).mean(axis=(1, 2), keepdims=True) + _LEAST_CONTRAST**2)
    middle, change = _tall((pictures[1:] + pictures[:-1]) / 2), _tall(pictures[1:] - pictures[:-1])
    across = cv2.Sobel(middle, -1, 1, 0, scale=1 / 8)
    down = cv2.Sobel(middle, -1, 0, 1, scale=1 / 8)
    change = cv2.GaussianBlur(change, (3, 3), 0)
    xx, xy, yy, xt, yt = (
        _cells(a * b)
        for a, b in ((across, across), (across, down), (down, down), (across, change), (down, change))
    )
    u, v = lucas_kanade((part[_NOSE].mean(axis=(1, 2), keepdims=True) for part in (xx, xy, yy, xt, yt)), 1e-4)
    without_head = (xx, xy, yy, xt + u * xx + v * xy, yt + u * xy + v * yy)
    flow = lucas_kanade(map(_smooth, without_head), _DAMPING)
    left = _cells(change) + u * _cells(across) + v * _cells(down)
    return flow, left, _cells(middle)


def lucas_kanade(products: Iterable[Planes], damping: float) -> tuple[Planes, Planes]:
    """Return the least-squares flow from local means of products of the derivatives along x, y and time."""
    xx, xy, yy, xt, yt = products
    xx, yy = xx + damping, yy + damping
    determinant = xx * yy - xy * xy
    return (xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant


def _tall(planes: Planes) -> Planes:
    """All steps as one picture, for one call of a filter. Two repeated rows keep each step from the next."""
    return np.pad(planes, ((0, 0), (2, 2), (0, 0)), mode="edge").reshape(-1, planes.shape[2])


def _cells(tall: Planes) -> Planes:
    halved = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(halved, np.float32).reshape(-1, SIDE // 2 + 2, SIDE // 2)[:, 1:-1]


def _smooth(planes: Planes) -> Planes:
    blurred = np.asarray(cv2.GaussianBlur(_tall(planes), (3, 3), 0), np.float32)
    return blurred.reshape(len(planes), -1, planes.shape[2])[:, 2:-2]


def _compress(x: Planes) -> Planes:
    """Linear for faint motion and a square root for strong, so that neither drowns the other."""
    return x / np.sqrt(1 + np.abs(x))
