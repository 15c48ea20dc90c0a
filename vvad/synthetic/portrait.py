"""Drawing a head and shoulders that real face detectors take for a person."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.video.pictures import Image

Colour = tuple[int, int, int]
"""Blue, green, red."""

_CANVAS = (480, 600)
_CENTRE = (240, 230)
_FACE_HEIGHT = 250
_MOUTH = (240, 296)


@dataclass(frozen=True)
class Person:
    """How a drawn person looks and sounds."""

    name: str
    skin: Colour
    hair: Colour
    shirt: Colour
    iris: Colour
    long_hair: bool
    pitch: float
    """Of the voice, in hertz."""


@dataclass(frozen=True)
class Pose:
    """Where a drawn face is in one frame, how many degrees it is tilted, and what its mouth and eyes do."""

    x: float
    y: float
    """The centre of the face, in the scene's pixels."""
    height: float
    """From hairline to chin."""
    tilt: float = 0
    mouth_open: float = 0
    mouth_wide: float = 0
    blink: bool = False


def draw_person(scene: Image, person: Person, pose: Pose) -> None:
    """Draw the person's head and shoulders into the BGR scene, in place."""
    picture, outline = _bust(person, pose.blink)
    picture = picture.copy()
    _mouth(picture, person, pose.mouth_open, pose.mouth_wide)
    scale = pose.height / _FACE_HEIGHT
    place = np.asarray(cv2.getRotationMatrix2D(_CENTRE, pose.tilt, scale), np.float64)
    place[:, 2] += (pose.x - _CENTRE[0], pose.y - _CENTRE[1])
    size = scene.shape[1::-1]
    layer = cv2.warpAffine(
        cv2.GaussianBlur(picture, (0, 0), 0.45 / scale), place, size, borderMode=cv2.BORDER_REPLICATE
    )
    cover = cv2.warpAffine(outline, place, size)
    scene[:] = cv2.blendLinear(layer, scene, cover, 1 - cover)


@cache
def _bust(person: Person, blink: bool) -> tuple[Image, NDArray[np.float32]]:
    """Everything but the mouth, and how much of each pixel it covers."""
    picture = np.full((*_CANVAS[::-1], 3), person.hair, np.float32)
    outline = np.zeros(_CANVAS[::-1], np.float32)
    skin, hair = np.array(person.skin), np.array(person.hair)

    def oval(
        x: float,
        y: float,
        across: float,
        down: float,
        colour: NDArray[np.floating] | Colour,
        *,
        blur: float = 0.8,
        opacity: float = 1,
        angle: float = 0,
        solid: bool = False,
    ) -> None:
        """At `x` pixels from the middle, and mirrored."""
        mask = np.zeros(_CANVAS[::-1], np.float32)
        for side in (1, -1):
            cv2.ellipse(mask, ((_CENTRE[0] + side * x, y), (2 * across, 2 * down), side * angle), (1,), -1)
        mask = np.asarray(cv2.GaussianBlur(mask, (0, 0), blur), np.float32)
        np.maximum(outline, mask * solid, out=outline)
        left, top, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
        inked = np.s_[top : top + height, left : left + width]
        picture[inked] += opacity * mask[inked][..., None] * (np.array(colour) - picture[inked])

    if person.long_hair:
        oval(0, 270, 128, 190, hair * 0.8, solid=True)
    oval(0, 590, 235, 195, person.shirt, solid=True)
    oval(0, 385, 50, 62, skin * 0.86, solid=True)
    oval(0, 345, 50, 30, skin * 0.55, blur=9, opacity=0.8)
    oval(0, 178, 110, 112, hair * 1.0, solid=True)
    oval(96, 235, 13, 27, skin * 0.85, solid=True)
    oval(0, 232, 93, 124, skin * 0.8, solid=True)
    oval(0, 226, 76, 110, skin * 1.0, blur=9)
    oval(0, 150, 50, 24, skin * 1.1, blur=12, opacity=0.8)
    oval(50, 252, 22, 16, skin * [1.0, 1.02, 1.14], blur=10)
    oval(44, 106, 66, 27, hair * 1.0, blur=2, angle=27)
    oval(40, 203, 29, 17, skin * 0.58, blur=7, opacity=0.8)
    oval(43, 181, 26, 4.5, hair * 0.7, blur=1.6, angle=-1)
    oval(40, 204, 20, 9, skin * 0.25, blur=1.2)
    if blink:
        oval(40, 201, 20, 9, skin * 0.75)
    else:
        oval(40, 206, 17, 7, (200, 205, 212))
        oval(40, 205, 8.5, 8.5, person.iris)
        oval(40, 205, 4, 4, (12, 10, 10))
        oval(40, 202, 1.5, 1.5, (255, 255, 255))
    oval(15, 238, 5, 24, skin * 0.75, blur=5, opacity=0.7, angle=-10)
    oval(0, 228, 6, 30, skin * 1.14, blur=4)
    oval(0, 263, 21, 7, skin * 0.6, blur=3.5, opacity=0.85)
    oval(10, 261, 5, 3, skin * 0.25, blur=1.3)
    oval(0, 253, 9, 7, skin * 1.12, blur=3)
    oval(0, 321, 20, 4, skin * 0.72, blur=4, opacity=0.7)
    grain = np.random.default_rng(0).normal(1, 0.09, _CANVAS[::-1])
    picture *= cv2.GaussianBlur(grain, (0, 0), 1.6)[..., None]
    return np.clip(picture, 0, 255).astype(np.uint8), outline


def _mouth(picture: Image, person: Person, opening: float, wide: float) -> None:
    across, gap = 33 + 6 * wide - 4 * opening, 1.2 + 13 * opening
    x, y = _MOUTH[0], _MOUTH[1] + 0.6 * gap
    lips = (np.array(person.skin) * [0.72, 0.62, 0.86]).tolist()
    cv2.ellipse(picture, ((x, y), (2 * across, 2 * gap + 17), 0), lips, -1, cv2.LINE_AA)
    cv2.ellipse(picture, ((x, y), (2 * across - 8, 2 * gap), 0), (24, 18, 40), -1, cv2.LINE_AA)
    if opening > 0.25:
        cv2.ellipse(picture, ((x, y - gap + 3.5), (across, 6), 0), (205, 212, 218), -1, cv2.LINE_AA)
