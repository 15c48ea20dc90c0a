"""Where to cut a face's lips out of each frame, so that they stay upright, centred and of one size.

A point is the complex number x + iy, so that turning and scaling a face is one multiplication.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from vvad.errors import WorkbenchError
from vvad.faces.choice import face_model
from vvad.faces.yunet import YuNet
from vvad.tracks import Boxes, Span, around, centres
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display

Points = NDArray[np.complex128]
"""Shape (..., 5): the eyes from the picture's left, the tip of the nose, and the mouth's corners."""

MEAN_FACE = np.array([-0.44 - 1j, 0.44 - 1j, -0.47j, -0.38, 0.38])
"""Upright, with the mouth's centre at 0 and the eyes 1 above it."""
LIPS_HEIGHT = 1.5
"""Of the crop, in distances from eyes to mouth."""

_PLACE_SECONDS = 0.06
_POSE_SECONDS = 0.2
"""The widths of the smoothing. A head shifts more quickly than it tilts or comes nearer."""
_MOST_PIXELS = 1920 * 1088

_yunet = cache(YuNet)


@dataclass(frozen=True, eq=False)
class Alignment:
    """For each frame, a box about the mouth's centre, and the radians by which it is turned clockwise about it."""

    boxes: Boxes
    turns: NDArray[np.float64]


def landmark_model() -> Path:
    """Return YuNet's file. The cascades give no landmarks, so without it this raises `WorkbenchError`."""
    if model := face_model():
        return model
    raise WorkbenchError(
        "Lips are aligned by the YuNet face model, which is not at hand. Connect to the network once, "
        "or set VVAD_FACE_MODEL to a copy of it. The region “mouth” needs no model."
    )


def align_lips(
    model: Path, video: IndexedVideo, faces: Sequence[Span], aspect: float
) -> list[Alignment | None]:
    """Align several faces from one pass over their frames. `aspect` is the crop's width over its height.

    A face gets None if its landmarks cannot be found in most of its frames.
    """
    detector, display = _yunet(model), Display(video.source, _MOST_PIXELS)
    landmarks = [np.full((len(face.boxes), len(MEAN_FACE)), np.nan, complex) for face in faces]
    for number, frame in video.frames(min(face.start for face in faces), max(face.stop for face in faces)):
        picture = None
        for face, series in zip(faces, landmarks, strict=True):
            if face.start <= number < face.stop:
                picture = picture or display(frame)
                points = detector.landmarks(picture, face.boxes[number - face.start] * display.scale)
                if points is not None:
                    series[number - face.start] = points / display.scale[:2] @ [1, 1j]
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
    mouth = gaussian_filter1d(points[:, 3:].mean(axis=1), max(_PLACE_SECONDS * rate, 0.01), mode="nearest")
    pose = gaussian_filter1d(_pose(points), max(_POSE_SECONDS * rate, 0.01))
    sizes = LIPS_HEIGHT * np.abs(pose)[:, None] * [aspect, 1]
    return Alignment(around(np.column_stack([mouth.real, mouth.imag]), sizes), np.angle(pose))


def _pose(points: Points) -> NDArray[np.complex128]:
    """The scale and turn that best lay the mean face on the points, by least squares."""
    centred = MEAN_FACE - MEAN_FACE.mean()
    return np.asarray(points @ centred.conj() / np.vdot(centred, centred))
