"""Endless variations of a few examples. Any face is also shown silent, so that who it is tells nothing."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from vvad.networks import steadying
from vvad.networks.examples import Example
from vvad.networks.motion import SIDE, Planes
from vvad.networks.spectrum import BANDS, SLICES
from vvad.networks.steadying import FACE_PIXELS, lower_face
from vvad.video.pictures import Image

_SHORT_STEPS = 50


class Variation(NamedTuple):
    """Some steps of an example, as it might also have been filmed."""

    pictures: Image
    """One more than there are steps, since each step's motion is measured from the picture before."""
    targets: NDArray[np.float32]
    power: Planes
    """The sound of each step, which is silence if the example has none."""
    own: NDArray[np.bool_]
    """The steps at which these lips made that sound."""


def variation(example: Example, steps: int, random: Generator) -> Variation:
    """Draw a random variation of the example."""
    positions, stilled = _path(len(example.pictures), steps + 1, random)
    pictures = _at(example.pictures, positions)
    nearest = np.round(positions).astype(int)
    if random.random() < 0.06:
        pictures, stilled = _with_frozen_mouth(pictures, random), np.ones_like(stilled)
    if random.random() < 0.4:
        pictures = _cut_off(pictures, random)
    pictures = _degraded(_at_lower_rate(_reframed(pictures, random), random), random)
    power, own = np.zeros((steps + 1, SLICES, BANDS), np.float32), np.zeros(steps + 1, bool)
    if example.hearing:
        power, own = _sound_at(example.hearing.power, positions), example.hearing.own[nearest] & ~stilled
    targets = np.where(stilled, 0, example.targets[nearest]).astype(np.float32)
    return Variation(pictures, targets[1:], power[1:], own[1:])


def _path(length: int, count: int, random: Generator) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Where in the example each step is taken, and the steps at which it is slowed far below speech."""
    speeds = np.full(count, np.exp(random.normal(0, 0.15)) if random.random() < 0.65 else 1.0)
    stilled = np.zeros(count, bool)
    if random.random() < 0.2:
        start = random.integers(-count // 2, count - 8)
        stilled[max(start, 0) : max(start + random.integers(12, 2 * count), 0)] = True
        speeds[stilled] = random.uniform(0, 0.15) * random.integers(2)
    positions = random.integers(length) + np.cumsum(speeds)
    if length > _SHORT_STEPS and random.random() < 0.75:
        return np.minimum(positions % length, length - 1), stilled  # Past the end there is a jump cut.
    # A short clip goes to and fro. So does a part of a long one at times, or that would tell the two apart.
    part = length if length <= _SHORT_STEPS else random.integers(15, _SHORT_STEPS)
    last = max(part - 1, 1e-3)
    within = np.minimum(last - np.abs(positions % (2 * last) - last), part - 1)
    return random.integers(length - part + 1) + within, stilled


def _at(pictures: Image, positions: NDArray[np.float64]) -> Image:
    pairs = zip(np.floor(positions).astype(int), np.ceil(positions).astype(int), positions % 1, strict=True)
    return np.array([cv2.addWeighted(pictures[a], 1 - part, pictures[b], part, 0) for a, b, part in pairs])


def _sound_at(power: Planes, positions: NDArray[np.float64]) -> Planes:
    """The sound is hurried or slowed along with the pictures."""
    speeds, within = np.gradient(positions).clip(-1.5, 1.5), np.arange(SLICES) - (SLICES - 1) / 2
    slices = np.round(SLICES * positions[:, None] + (SLICES - 1) / 2 + speeds[:, None] * within)
    return power.reshape(-1, BANDS).take(slices.astype(int), axis=0, mode="clip")


def _with_frozen_mouth(pictures: Image, random: Generator) -> Image:
    """One step's mouth and jaw, under the real motion of the rest of the head."""
    y, x = np.mgrid[: pictures.shape[1], : pictures.shape[2]] / FACE_PIXELS
    distance = np.hypot((x - steadying.SIDE / 2 / FACE_PIXELS) / 0.42, (y + steadying.TOP - 0.93) / 0.36)
    mask = np.clip((1.1 - distance) * 4, 0, 1).astype(np.float32)
    frozen = pictures[random.integers(len(pictures))]
    return np.array([cv2.blendLinear(frozen, picture, mask, 1 - mask) for picture in pictures])


def _cut_off(pictures: Image, random: Generator) -> Image:
    """As at the edge of a tightly cropped video, past which the last pixels repeat."""
    count, side = len(pictures), pictures.shape[1]
    sway = gaussian_filter1d(random.normal(0, 0.05, (3, count)), random.uniform(0.3, 2), axis=1)
    left, right, bottom = (
        random.uniform([-0.55, 0.25, 0.9], [-0.25, 0.55, 1.15])[:, None] + sway
    ) * FACE_PIXELS
    pixels = np.arange(side)
    columns = np.clip(pixels, (left + side / 2).astype(int)[:, None], (right + side / 2).astype(int)[:, None])
    rows = np.minimum(pixels, (bottom - steadying.TOP * FACE_PIXELS).astype(int)[:, None])
    return np.array([p.take(r, 0).take(c, 1) for p, r, c in zip(pictures, rows, columns, strict=True)])


def _reframed(pictures: Image, random: Generator) -> Image:
    """As another detector, a shaky track or a nodding head would frame the face."""
    count = len(pictures)
    wander = gaussian_filter1d(random.normal(size=(5, count)), random.uniform(1.5, 6), axis=1, mode="wrap")
    wander *= random.random() ** 2 * 0.5 / wander.std()
    wander += random.normal(size=wander.shape) * 0.12 * random.random() ** 3
    # Across and down in face heights, turn in radians, and the logarithms of zoom and of width.
    x, y, turn, zoom, width = (
        random.normal(size=(5, 1)) * np.array([[0.05, 0.045, 0.14, 0.1, 0.09]]).T
        + wander * np.array([[0.025, 0.025, 0.05, 0.02, 0.025]]).T
    )
    return lower_face(
        pictures, np.column_stack([x, y]), turn, np.exp(zoom), np.exp(zoom + width) * random.choice([-1, 1])
    )


def _at_lower_rate(pictures: Image, random: Generator) -> Image:
    """Down to 5 frames a second: blended as `cut_clips` does, or repeated as a converted file has them."""
    if random.random() > 0.2:
        return pictures
    kept = np.unique(np.arange(0, len(pictures), random.uniform(1.1, 2.35) ** 2).astype(int))
    positions = np.interp(np.arange(len(pictures)), kept, np.arange(len(kept)))
    return _at(pictures[kept], positions if random.random() < 0.7 else np.round(positions))


def _degraded(pictures: Image, random: Generator) -> Image:
    """Smaller, darker, noisier and compressed, each by chance."""
    side = int(random.choice([24, 32, 40, SIDE], p=[0.1, 0.15, 0.15, 0.6]))
    tall = cv2.resize(pictures.reshape(-1, SIDE), (side, side * len(pictures)), interpolation=cv2.INTER_AREA)
    contrast = random.uniform(0.2, 1) if random.random() < 0.3 else 1
    tall = cv2.LUT(
        tall, (255 * contrast * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.3))).astype(np.uint8)
    )
    if random.random() < 0.5:
        noise = np.asarray(random.standard_normal(tall.shape, np.float32)) * (3 * random.random() ** 2)
        tall = cv2.add(tall, noise, dtype=cv2.CV_8U)
    if random.random() < 0.15:
        packed = cv2.imencode(".jpg", tall, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))])[1]
        tall = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return np.asarray(cv2.resize(tall, (SIDE, SIDE * len(pictures))), np.uint8).reshape(pictures.shape)
