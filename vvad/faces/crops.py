"""Cutting a face out of a picture, framed the same way whatever its pose."""

import numpy as np

from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture


def framing(box: Boxes, size: tuple[int, int], *, top: float = 0.0, bottom: float = 1.05) -> Boxes:
    """The region from `top` to `bottom`, in face heights below the hairline, in the shape of `size`.

    The box's width is not used, because it shrinks as the head turns.
    """
    x, y, width, height = box.tolist()
    tall = (bottom - top) * height
    wide = tall * size[0] / size[1]
    return np.array([x + (width - wide) / 2, y + top * height, wide, tall], np.float32)


def portrait(picture: Picture, box: Boxes, side: int) -> Image:
    """A square colour picture of the head."""
    return picture.bgr_patch(framing(box, (side, side), top=-0.25, bottom=1.2), (side, side))
