"""The compiled inner loops of space-time interest points."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

HOG_BINS = 4
HOF_BINS = 5

_STILL_FLOW = 0.1


@njit(cache=True, fastmath=True)
def second_moments(smooth: Floats, change: Floats, gain: float, moments: Floats, gradients: Floats) -> None:
    """Fill `moments` with the products xx, yy, tt, xy, xt, yt of the derivatives, averaged over 2×2 pixels.

    `smooth` has a border of one pixel. `gradients` gets each block's mean x and y derivative.
    """
    rows, columns = moments.shape[1:]
    across, down = np.empty((2, 2 * columns), np.float32), np.empty((2, 2 * columns), np.float32)
    scale, quarter = np.float32(gain), np.float32(0.25)
    for row in range(rows):
        for i in range(2):
            a, b, c = smooth[2 * row + i], smooth[2 * row + i + 1], smooth[2 * row + i + 2]
            for x in range(2 * columns):
                middle = b[x + 2] - b[x]
                across[i, x] = scale * (a[x + 2] - a[x] + middle + middle + c[x + 2] - c[x])
                middle = c[x + 1] - a[x + 1]
                down[i, x] = scale * (c[x] - a[x] + middle + middle + c[x + 2] - a[x + 2])
        upper, lower = change[2 * row], change[2 * row + 1]
        for column in range(columns):
            x = 2 * column
            x0, x1, x2, x3 = across[0, x], across[0, x + 1], across[1, x], across[1, x + 1]
            y0, y1, y2, y3 = down[0, x], down[0, x + 1], down[1, x], down[1, x + 1]
            t0, t1, t2, t3 = upper[x], upper[x + 1], lower[x], lower[x + 1]
            moments[0, row, column] = quarter * (x0 * x0 + x1 * x1 + x2 * x2 + x3 * x3)
            moments[1, row, column] = quarter * (y0 * y0 + y1 * y1 + y2 * y2 + y3 * y3)
            moments[2, row, column] = quarter * (t0 * t0 + t1 * t1 + t2 * t2 + t3 * t3)
            moments[3, row, column] = quarter * (x0 * y0 + x1 * y1 + x2 * y2 + x3 * y3)
            moments[4, row, column] = quarter * (x0 * t0 + x1 * t1 + x2 * t2 + x3 * t3)
            moments[5, row, column] = quarter * (y0 * t0 + y1 * t1 + y2 * t2 + y3 * t3)
            gradients[0, row, column] = quarter * (x0 + x1 + x2 + x3)
            gradients[1, row, column] = quarter * (y0 + y1 + y2 + y3)


@njit(cache=True, fastmath=True)
def harris3d(moments: Floats, k: float, response: Floats) -> None:
    """Compute det − k · trace³ of each second-moment matrix, into `response`."""
    for row in range(moments.shape[1]):
        for column in range(moments.shape[2]):
            xx, yy, tt = moments[0, row, column], moments[1, row, column], moments[2, row, column]
            xy, xt, yt = moments[3, row, column], moments[4, row, column], moments[5, row, column]
            determinant = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
            trace = xx + yy + tt
            response[row, column] = determinant - np.float32(k) * trace * trace * trace


@njit(cache=True)
def maxima(responses: Floats, middle: int, threshold: float, border: int) -> Floats:
    """Return rows of x, y and response for the strict maxima over 26 neighbours.

    `responses` holds three frames, and the one at `middle` is searched. A parabola places each maximum between blocks.
    """
    now, peaks = responses[middle], []
    for y in range(border, now.shape[0] - border):
        for x in range(border, now.shape[1] - border):
            value = now[y, x]
            likely = (
                value > threshold
                and value > now[y, x - 1]
                and value > now[y, x + 1]
                and value > now[y - 1, x]
            )
            if likely and (responses[:, y - 1 : y + 2, x - 1 : x + 2] >= value).sum() == 1:
                dx = (now[y, x + 1] - now[y, x - 1]) / (
                    2 * (value - now[y, x - 1]) + 2 * (value - now[y, x + 1])
                )
                dy = (now[y + 1, x] - now[y - 1, x]) / (
                    2 * (value - now[y - 1, x]) + 2 * (value - now[y + 1, x])
                )
                peaks.append((x + dx, y + dy, np.float64(value)))
    rows = np.empty((len(peaks), 3), np.float32)
    for i, (x, y, value) in enumerate(peaks):
        rows[i, 0], rows[i, 1], rows[i, 2] = x, y, value
    return rows


@njit(cache=True, fastmath=True, error_model="numpy")
def bin_maps(
    gradients: Floats, moments: Floats, flow_gain: float, magnitudes: Floats, bins: NDArray[np.uint8]
) -> None:
    """Write each block's gradient magnitude, and in one byte its gradient's axis and its Lucas-Kanade flow's way."""
    still, slope = np.float32(_STILL_FLOW / flow_gain), np.float32(0.41421356)
    for row in range(moments.shape[1]):
        for column in range(moments.shape[2]):
            gx, gy = gradients[0, row, column], gradients[1, row, column]
            magnitudes[row, column] = np.sqrt(gx * gx + gy * gy)
            axis = (
                0
                if abs(gy) <= slope * abs(gx)
                else 2
                if abs(gx) <= slope * abs(gy)
                else 1
                if gx * gy > 0
                else 3
            )
            xx, yy = moments[0, row, column] + np.float32(1e-4), moments[1, row, column] + np.float32(1e-4)
            xy, xt, yt = moments[3, row, column], moments[4, row, column], moments[5, row, column]
            u, v, limit = xy * yt - yy * xt, xy * xt - xx * yt, still * (xx * yy - xy * xy)
            moving = max(abs(u), abs(v)) > limit
            way = (0 if u > 0 else 2) if abs(u) > abs(v) else (1 if v > 0 else 3)
            bins[row, column] = axis + HOG_BINS * (way if moving else 4)


@njit(cache=True, fastmath=True)
def describe(
    points: Floats, magnitudes: Floats, bins: NDArray[np.uint8], slots: NDArray[np.int64], side: float
) -> tuple[Floats, Floats]:
    """Return HOG and HOF in 2×3×3 cells (time, y, x) of a patch about each point. `slots` are the patch's frames."""
    hog = np.zeros((len(points), 2, 3, 3, HOG_BINS), np.float32)
    hof = np.zeros((len(points), 2, 3, 3, HOF_BINS), np.float32)
    rows, columns = bins.shape[1:]
    for i in range(len(points)):
        xs = [min(max(round(points[i, 0] + 0.5 + side * (edge / 3 - 0.5)), 0), columns) for edge in range(4)]
        ys = [min(max(round(points[i, 1] + 0.5 + side * (edge / 3 - 0.5)), 0), rows) for edge in range(4)]
        for frame, slot in enumerate(slots):
            half = 2 * frame // len(slots)
            for down in range(3):
                for across in range(3):
                    edges, ways = hog[i, half, down, across], hof[i, half, down, across]
                    for y in range(ys[down], ys[down + 1]):
                        for x in range(xs[across], xs[across + 1]):
                            code = bins[slot, y, x]
                            edges[code & 3] += magnitudes[slot, y, x]
                            ways[code >> 2] += 1
    return hog, hof
