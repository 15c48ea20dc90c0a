"""A fixed grid of points on the lower face, carried by the flow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from vvad.features.feature_set import Features
from vvad.features.steady import SteadyFace
from vvad.networks import motion, steadying
from vvad.video.pictures import Image

ACROSS, DOWN = 3, 4
POINTS = np.array([(x, y) for y in np.linspace(3.9, 8.4, DOWN) for x in np.linspace(3.8, 7.2, ACROSS)])
"""In cells of the stored flow, which are 4 pixels of the lower face's crop."""
EDGES = [
    (a, b)
    for a in range(len(POINTS))
    for b in (a + 1, a + ACROSS)
    if b < len(POINTS) and (b - a > 1 or b % ACROSS)
]

_CELL = 4
_BLOCK = 64


@dataclass(frozen=True)
class PointGrid(SteadyFace):
    """A coarse flow over the lower face, from which `trajectories` follows the grid's points."""

    name = "point-grid"

    def extract(self, clip: Image) -> Features:
        """Return `flow`, shaped (steps, 2, cells, cells), in pixels a step."""
        face = np.pad(
            steadying.lower_face(steadying.steadied(clip)), ((1, 0), (0, 0), (0, 0)), mode="reflect"
        )
        flow = np.concatenate(
            [motion.lip_flow(face[n : n + _BLOCK + 1]) for n in range(0, len(clip), _BLOCK)]
        )
        cells = motion.SIDE // _CELL
        return {"flow": flow.reshape(len(clip), 2, cells, 2, cells, 2).mean(axis=(3, 5)).astype(np.float16)}


def trajectories(features: Features, spans: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return each point's path through each row of steps in `spans`, in pixels about its mean.

    The result is shaped (spans, steps, points, 2).
    """
    flow = features["flow"].astype(np.float32)
    paths = np.zeros((*spans.shape, *POINTS.shape), np.float32)
    for step in range(1, spans.shape[1]):
        x, y = (POINTS + paths[:, step - 1] / _CELL).transpose(2, 0, 1)
        where = [np.broadcast_to(spans[:, step, None], x.shape), y, x]
        moved = [map_coordinates(flow[:, axis], where, order=1, mode="nearest") for axis in (0, 1)]
        paths[:, step] = paths[:, step - 1] + np.stack(moved, axis=2)
    return np.asarray(paths - paths.mean(axis=1, keepdims=True), np.float32)
