"""Scatter plots of more points than a browser draws fluidly: which to draw, and which lie within a lasso."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_MARKERS = 8_000

Groups = dict[str, NDArray[np.intp]]
"""Row numbers by legend entry."""

_CELLS = {2: 90, 3: 30}


def thinned(coordinates: NDArray[np.floating], groups: Groups) -> Groups:
    """Return the rows of each group to draw, at most `MOST_MARKERS` in all.

    The most crowded places give up theirs first, so outliers and rare groups stay.
    """
    if len(coordinates) <= MOST_MARKERS:
        return groups
    side = _CELLS[coordinates.shape[1]]
    scaled = (coordinates - coordinates.min(axis=0)) / np.maximum(np.ptp(coordinates, axis=0), 1e-12)
    cell = np.ravel_multi_index(tuple((scaled * side).astype(np.intp).T), [side + 1] * scaled.shape[1])
    for index, rows in enumerate(groups.values()):
        cell[rows] = cell[rows] * len(groups) + index
    order = np.random.default_rng(0).permutation(len(cell))
    ahead = pd.Series(order).groupby(cell[order], sort=False).cumcount().to_numpy()
    drawn = np.zeros(len(cell), bool)
    drawn[order[np.argsort(ahead, kind="stable")[:MOST_MARKERS]]] = True
    return {name: rows[drawn[rows]] for name, rows in groups.items()}


def within(coordinates: NDArray[np.floating], outline: Mapping[str, Sequence[float]]) -> NDArray[np.bool_]:
    """Mark the points that lie inside an outline, by the even-odd rule.

    `outline` has Plotly's `x` and `y`: a lasso's corners, or a box's two.
    """
    xs, ys = np.array(outline["x"]), np.array(outline["y"])
    if len(xs) == 2:
        xs, ys = xs[[0, 1, 1, 0]], ys[[0, 0, 1, 1]]
    x, y = np.ascontiguousarray(coordinates.T)
    inside = np.zeros(len(x), bool)
    for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
        level = np.flatnonzero((y0 > y) != (y1 > y))
        inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / ((y1 - y0) or 1)
    return inside
