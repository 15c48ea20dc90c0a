"""Where to cut a face's lips out of each frame, so that they stay upright, centred and of one size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from vvad.faces.landmarks import MEAN_FACE, MOUTH, LandmarkFinder, Points, pose_of
from vvad.tracks import Boxes, Span, around, centres
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display

LIPS_HEIGHT = 1.5
"""Of the crop, in distances from eyes to mouth."""

_PLACE_SECONDS = 0.02
_POSE_SECONDS = 0.2
"""The widths of the smoothing. A head shifts more quickly than it tilts or comes nearer."""
_MOST_PIXELS = 1920 * 1088


@dataclass(frozen=True, eq=False)
class Alignment:
    """For each frame, a box about the mouth's centre, and the radians by which it is turned clockwise about it."""

    boxes: Boxes
    turns: NDArray[np.float64]


def align_lips(video: IndexedVideo, faces: Sequence[Span], aspect: float) -> list[Alignment | None]:
    """Align several faces from one pass over their frames. `aspect` is the crop's width over its height.

    A face gets None if its landmarks cannot be found in most of its frames.
    """
    finder, display = LandmarkFinder(), Display(video.source, _MOST_PIXELS)
    landmarks = [np.full((len(face.boxes), len(MEAN_FACE)), np.nan, complex) for face in faces]
    across, down = display.scale[:2]
    for number, frame in video.frames(min(face.start for face in faces), max(face.stop for face in faces)):
        picture = None
        for face, series in zip(faces, landmarks, strict=True):
            if face.start <= number < face.stop:
                picture = picture or display(frame)
                points = finder.find(picture, face.boxes[number - face.start] * display.scale)
                if points is not None:
                    series[number - face.start] = points.real / across + 1j * points.imag / down
    return [
        smooth_alignment(series, face.boxes, video.clock.middles[face.start : face.stop], aspect)
        for face, series in zip(faces, landmarks, strict=True)
    ]


def smooth_alignment(
    landmarks: Points, boxes: Boxes, times: NDArray[np.float64], aspect: float
) -> Alignment | None:
    """Align one face, given its landmarks, its box and the time of each frame.

    Where the landmarks are NaN, they keep their place in the box. If that is so in most frames, this gives None.
    """
    known = ~np.isnan(landmarks[:, 0])
    if known.mean() < 0.5:
        return None
    middles, heights = (centres(boxes) @ [1, 1j])[:, None], boxes[:, 3:]
    in_box = ((landmarks - middles) / heights)[known]
    points = middles + heights * np.column_stack([np.interp(times, times[known], one) for one in in_box.T])
    rate = (len(times) - 1) / max(times[-1] - times[0], 1e-3)
    mouth = gaussian_filter1d(points[:, MOUTH], max(_PLACE_SECONDS * rate, 0.01), mode="nearest")
    pose = gaussian_filter1d(pose_of(points), max(_POSE_SECONDS * rate, 0.01))
    sizes = LIPS_HEIGHT * np.abs(pose)[:, None] * [aspect, 1]
    return Alignment(around(np.column_stack([mouth.real, mouth.imag]), sizes), np.angle(pose))
