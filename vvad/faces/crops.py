"""Cutting a face out of a picture, framed the same way whatever its pose."""

import math

import cv2
import numpy as np

from vvad.tracks import Boxes, around, centres
from vvad.video.pictures import Image, Picture


def framing(box: Boxes, size: tuple[int, int], *, top: float = 0.0, bottom: float = 1.05) -> Boxes:
    """Return the region from `top` to `bottom`, in face heights below the hairline, in the shape of `size`.

    The box's width is not used, because it shrinks as the head turns.
    """
    x, y, width, height = box.tolist()
    tall = (bottom - top) * height
    wide = tall * size[0] / size[1]
    return np.array([x + (width - wide) / 2, y + top * height, wide, tall], np.float32)


def portrait(picture: Picture, box: Boxes, side: int) -> Image:
    """Return a square BGR picture of the head, of `side` pixels."""
    return picture.bgr_patch(framing(box, (side, side), top=-0.25, bottom=1.2), (side, side))


def turned_patch(picture: Picture, box: Boxes, turn: float, size: tuple[int, int]) -> Image:
    """Return the YUV pixels of a box that is turned clockwise about its centre by `turn` radians, set upright."""
    # A square that holds the box at any turn is sampled twice as finely, so that turning it blurs little.
    side = 2 * math.ceil(math.hypot(*size)) + 4
    square = picture.yuv_patch(around(centres(box), box[2:] / size * side / 2), (side, side))
    middle = (side - 1) / 2
    upright = cv2.getRotationMatrix2D((middle, middle), math.degrees(turn), 1)
    upright[:, 2] += np.array(size) - side / 2
    fine = cv2.warpAffine(square, upright, (2 * size[0], 2 * size[1]))
    return np.asarray(cv2.resize(fine, size, interpolation=cv2.INTER_AREA))
