"""Holding the head still in its crops. A box follows its position; this also undoes quick turns and zooms."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from vvad.networks import motion
from vvad.video.pictures import Image

Series = NDArray[np.float64] | float
"""A value for each step, or one for all."""

SIDE = 104
TOP, BOTTOM = 0.21, 1.31
"""The square crop's edges, in face heights below the hairline."""
FACE_PIXELS = SIDE / (BOTTOM - TOP)

# Brow, eyes, nose and cheeks, in face heights. The jaw moves with speech, so it has no say.
_FACE_GRID = np.array([(x, y) for x in (-0.24, -0.12, 0, 0.12, 0.24) for y in (0.3, 0.41, 0.52, 0.62)])
_POINTS = ((_FACE_GRID - [0, TOP]) * FACE_PIXELS + [SIDE / 2, 0]).astype(np.float32)
_CENTRE = _POINTS.mean(axis=0)
_DESIGN = np.column_stack([(_POINTS - _CENTRE) / FACE_PIXELS, np.ones(len(_POINTS))])
_STIFFNESS = np.diag([0.03, 0.03, 1e-6])
_SMOOTHING_STEPS = 4


def steadied(clip: Image) -> Image:
    """Hold the head still in crops shaped (steps, SIDE, SIDE). Slow motion stays, so that errors cannot add up."""
    path = np.concatenate([np.zeros((1, 3, 2)), np.cumsum(_head_motion(clip), axis=0)])
    shake = path - gaussian_filter1d(path, _SMOOTHING_STEPS, axis=0, mode="reflect")
    linear = shake[:, :2].transpose(0, 2, 1) / FACE_PIXELS
    warps = np.dstack([np.eye(2) + linear, shake[:, 2] - linear @ _CENTRE])
    return _warped(clip, warps, SIDE)


def lower_face(clip: Image, shift: Series = 0, turn: Series = 0, tall: Series = 1, wide: Series = 1) -> Image:
    """Return the part of steadied crops that the network sees.

    Augmentation may move it, in face heights and radians.
    """
    pixel = np.full(len(clip), (motion.BOTTOM - motion.TOP) * FACE_PIXELS / motion.SIDE)
    cos, sin = np.cos(turn) * pixel, np.sin(turn) * pixel
    linear = np.array([[wide * cos, -tall * sin], [wide * sin, tall * cos]]).transpose(2, 0, 1)
    centre = (
        np.array([SIDE / 2, ((motion.TOP + motion.BOTTOM) / 2 - TOP) * FACE_PIXELS])
        - 0.5
        + shift * FACE_PIXELS
    )
    return _warped(
        clip, np.dstack([linear, centre - linear.sum(axis=2) * (motion.SIDE - 1) / 2]), motion.SIDE
    )


def _warped(clip: Image, warps: NDArray[np.float64], side: int) -> Image:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.array(
        [
            cv2.warpAffine(picture, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for picture, warp in zip(clip, warps, strict=True)
        ]
    )


def _head_motion(clip: Image) -> NDArray[np.float64]:
    """From each step to the next, the affine map from `_DESIGN` to motion, by reweighted least squares."""
    moves, followed = np.zeros((len(clip) - 1, *_POINTS.shape)), np.zeros((len(clip) - 1, len(_POINTS), 1))
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)
    for step, (before, after) in enumerate(pairwise(clip)):
        moved, followed[step], _ = cv2.calcOpticalFlowPyrLK(
            before, after, _POINTS, _POINTS.copy(), winSize=(12, 12), maxLevel=1, criteria=until
        )
        moves[step] = moved - _POINTS
    misfit = moves - np.median(moves, axis=1, keepdims=True)
    for tolerance in (1.5, 0.8, 0.4, 0.25):
        weights = followed / (1 + np.square(misfit / tolerance).sum(axis=2, keepdims=True))
        weighted = (weights * _DESIGN).transpose(0, 2, 1)
        maps = np.linalg.solve(weighted @ _DESIGN + _STIFFNESS, weighted @ moves)
        misfit = moves - _DESIGN @ maps
    # Where the points do not agree, as at a cut or behind a hand, nothing is known of the head.
    return maps * (weights.mean(axis=1, keepdims=True) > 0.1)
