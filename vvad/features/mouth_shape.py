"""The silhouette of the mouth's opening: where it is, how large, and of what shape."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.features.feature_set import Features
from vvad.features.steady import SteadyFace
from vvad.networks import steadying
from vvad.video.pictures import Image

MOMENTS = 4

_RAYS = 32
_DARKNESS = 0.72
"""Of the region's median."""
_ROWS = slice(*(round((edge - steadying.TOP) * steadying.FACE_PIXELS) for edge in (0.68, 0.95)))
_COLUMNS = slice(*(round(steadying.SIDE / 2 + edge * steadying.FACE_PIXELS) for edge in (-0.16, 0.16)))


@dataclass(frozen=True)
class MouthShape(SteadyFace):
    """The position, size and outline of the dark opening between the lips."""

    name = "mouth-shape"

    def extract(self, clip: Image) -> Features:
        """Return `place` and `contour`, each with a row for each step.

        `place` holds the box's centre across and down, the root of the area, and the height, all in pixels. `contour`
        is the outline's `contour_descriptor`.
        """
        rows = np.array(
            [_measure(mouth) for mouth in steadying.steadied(clip)[:, _ROWS, _COLUMNS]], np.float32
        )
        return {"place": rows[:, :4], "contour": rows[:, 4:]}


def contour_descriptor(outline: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the Haar wavelet moments of the Fourier factors of an outline's distances from its centre.

    Shifting, scaling or turning the outline, or starting elsewhere on it, changes nothing.
    """
    closed = np.append(outline, outline[:1], axis=0) @ [1, 1j]
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    points = np.interp(np.linspace(0, along[-1], _RAYS, endpoint=False), along, closed)
    spectrum = np.abs(np.fft.rfft(np.abs(points - points.mean())))
    factors, moments = spectrum[1:] / max(spectrum[0], 1e-9), []
    for _ in range(MOMENTS):
        moments.append(np.linalg.norm(factors[::2] - factors[1::2]))
        factors = (factors[::2] + factors[1::2]) / 2
    return np.array(moments)


def _measure(mouth: Image) -> list[float]:
    """The box is that of the darkness's spread, which moves smoothly where a threshold's would jump."""
    limit = _DARKNESS * float(np.median(mouth))
    darkness = np.clip((limit - mouth) / max(0.3 * limit, 1) + 0.5, 0, 1).astype(np.float32)
    moments = cv2.moments(darkness + np.float32(0.003))
    area = moments["m00"]
    place = [moments["m10"] / area, moments["m01"] / area, area**0.5, (12 * moments["mu02"] / area) ** 0.5]
    outlines, _ = cv2.findContours(
        (darkness > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    largest = max(outlines, key=cv2.contourArea, default=np.zeros((1, 1, 2)))
    return [*place, *contour_descriptor(largest[:, 0].astype(np.float64))]
