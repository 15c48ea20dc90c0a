"""The parts of a picture that detectors look at."""

from dataclasses import dataclass

import numpy as np

from vvad.tracks import Boxes, around, centres, overlap
from vvad.video.pictures import Picture


@dataclass(frozen=True, eq=False)
class Window:
    """A box of the picture, and the size in pixels at which it is looked at."""

    box: Boxes
    size: tuple[int, int]

    @classmethod
    def whole(cls, picture: Picture, max_pixels: int) -> Window:
        """Return the picture with a border, without which a face that fills it is missed."""
        width, height = picture.whole[2:].tolist()
        side = min(width, height)
        border = side * (0.2 if max(width, height) < 1.2 * side else 0.04)
        size = np.array([width, height]) + 2 * border
        scale = min((max_pixels / (width * height)) ** 0.5, 1)
        pixels = np.maximum(np.round(size * scale), 32)
        return cls(around(centres(picture.whole), pixels / scale), (int(pixels[0]), int(pixels[1])))

    @classmethod
    def near(cls, face: Boxes, *, heights: float, pixels: int) -> Window:
        """Return a square about the face, its side a multiple of the face's height."""
        return cls(around(centres(face), np.full(2, heights * face[3])), (pixels, pixels))

    @property
    def step(self) -> float:
        """This many of the picture's pixels make one of the window's."""
        return float(self.box[2]) / self.size[0]

    def to_picture(self, boxes: Boxes) -> Boxes:
        """Convert boxes from the window's pixels to the picture's."""
        return (boxes * self.step + [self.box[0], self.box[1], 0, 0]).astype(np.float32)


def same_face(detected: Boxes, expected: Boxes) -> bool:
    """Say whether two boxes are near enough in place and size to be one face."""
    return overlap(detected, expected) > 0.4 and 0.6 < detected[3] / expected[3] < 1.6
