"""The compiled inner loops of dense trajectories."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

CHANNELS = {"hog": (0, 8), "hof": (8, 17), "mbhx": (17, 25), "mbhy": (25, 33)}
"""Where each descriptor's bins lie among a cell's."""
BINS = 33

_PADDED = 40
"""`BINS` rounded up to whole vector registers."""
_STILL_FLOW = 0.4
_EPSILON = 0.05


@njit(cache=True)
def sample_points(quality: Floats, threshold: float, taken: Floats, stride: int) -> Floats:
    """Return the centres of the grid cells that hold no live trajectory and have texture enough to track."""
    rows, columns = quality.shape[0] // stride, quality.shape[1] // stride
    free = np.ones((rows, columns), np.bool_)
    for i in range(len(taken)):
        row, column = int(taken[i, 1]) // stride, int(taken[i, 0]) // stride
        if row < rows and column < columns:
            free[row, column] = False
    points = np.empty((rows * columns, 2), np.float32)
    count = 0
    for row in range(rows):
        for column in range(columns):
            x, y = column * stride + stride // 2, row * stride + stride // 2
            if free[row, column] and quality[y, x] > threshold:
                points[count, 0], points[count, 1] = x, y
                count += 1
    return points[:count]


@njit(cache=True)
def advance(
    paths: Floats, ages: NDArray[np.int64], count: int, flow: Floats, ended: Floats, tips: Floats
) -> tuple[int, int]:
    """Move the first `count` paths one step, in place. Those that are complete go to `ended`.

    Returns how many are still live, with their latest points in `tips`, and how many ended.
    """
    height, width = flow.shape[:2]
    length = paths.shape[1] - 1
    finished = i = 0
    while i < count:
        x, y = paths[i, ages[i], 0], paths[i, ages[i], 1]
        row, column = min(max(round(y), 0), height - 1), min(max(round(x), 0), width - 1)
        x, y = x + flow[row, column, 0], y + flow[row, column, 1]
        ages[i] += 1
        paths[i, ages[i], 0], paths[i, ages[i], 1] = x, y
        inside = 0 < x < width and 0 < y < height
        if inside and ages[i] < length:
            tips[i, 0], tips[i, 1] = x, y
            i += 1
            continue
        count -= 1
        for step in range(length + 1):
            for axis in range(2):
                ended[finished, step, axis] = paths[i, step, axis]
                paths[i, step, axis] = paths[count, step, axis]
        ages[i] = ages[count]
        finished += inside
    return count, finished


@njit(cache=True, fastmath=True)
def summarise(paths: Floats, scale: float) -> Floats:
    """Return each path's mean x and y, their deviations, its length and its largest step, in full-size pixels."""
    summary = np.zeros((len(paths), 6), np.float32)
    points = paths.shape[1]
    for i in range(len(paths)):
        for axis in range(2):
            mean = square = 0.0
            for step in range(points):
                mean += paths[i, step, axis] / points
            for step in range(points):
                square += (paths[i, step, axis] - mean) ** 2 / points
            summary[i, axis], summary[i, 2 + axis] = mean * scale, np.sqrt(square) * scale
        for step in range(1, points):
            dx, dy = paths[i, step, 0] - paths[i, step - 1, 0], paths[i, step, 1] - paths[i, step - 1, 1]
            moved = np.sqrt(dx * dx + dy * dy) * scale
            summary[i, 4] += moved
            summary[i, 5] = max(summary[i, 5], moved)
    return summary


@njit(cache=True, fastmath=True)
def integrate(magnitudes: Floats, angles: Floats, integral: Floats) -> None:
    """Fill `integral` with the integral histograms of four vector fields: gradient, flow, and flow's gradients.

    Each vector shares its magnitude between the two nearest of 8 directions. Flow has a ninth bin for stillness.
    Votes are pooled over blocks of 2×2 pixels, which quarters the memory that each frame must write.

    `magnitudes` and `angles` are shaped (4, height, width), and the angles are in degrees.
    """
    height, width = magnitudes.shape[1] // 2, magnitudes.shape[2] // 2
    votes = np.zeros((width, _PADDED), np.float32)
    flat = votes.reshape(-1)
    running = np.zeros(_PADDED, np.float32)
    lowers, uppers = np.empty(2 * width, np.uint32), np.empty(2 * width, np.uint32)
    lower_shares, upper_shares = np.empty(2 * width, np.float32), np.empty(2 * width, np.float32)
    integral[0, : width + 1] = 0
    for y in range(height):
        for line in range(8):
            field = line // 2
            first, still = np.int32(8 * field + (field > 1)), np.float32(_STILL_FLOW if field == 1 else -1)
            lengths, turns = magnitudes[field, 2 * y + line % 2], angles[field, 2 * y + line % 2]
            # Two loops, because only the first can work on many pixels at once.
            for x in range(2 * width):
                turn, moving = turns[x] * np.float32(8 / 360), lengths[x] > still
                lower, place = np.int32(turn), np.int32(x >> 1) * _PADDED + first
                upper_shares[x] = (turn - np.float32(lower)) * lengths[x] if moving else np.float32(0)
                lower_shares[x] = lengths[x] - upper_shares[x] if moving else np.float32(1)
                lowers[x] = place + (lower & 7 if moving else 8)
                uppers[x] = place + ((lower + 1) & 7)
            for x in range(2 * width):
                flat[lowers[x]] += lower_shares[x]
                flat[uppers[x]] += upper_shares[x]
        running[:] = 0
        integral[y + 1, 0] = 0
        above, below = integral[y], integral[y + 1]
        for x in range(width):
            for b in range(_PADDED):
                running[b] += votes[x, b]
                votes[x, b] = 0
            for b in range(_PADDED):
                below[x + 1, b] = above[x + 1, b] + running[b]


@njit(cache=True, fastmath=True)
def accumulate(integral: Floats, corners: NDArray[np.int32], cell: int, weight: float, sums: Floats) -> None:
    """Add one frame's root-normalised 2×2 cell histograms, at each patch corner, to `sums` (n, 4, BINS)."""
    cells = np.empty((4, _PADDED), np.float32)
    gains = np.zeros(_PADDED, np.float32)
    for i in range(len(corners)):
        gains[:] = 0
        for c in range(4):
            x, y = corners[i, 0] + c // 2 * cell, corners[i, 1] + c % 2 * cell
            for b in range(_PADDED):
                inside = (
                    integral[y + cell, x + cell, b]
                    - integral[y + cell, x, b]
                    - integral[y, x + cell, b]
                    + integral[y, x, b]
                )
                cells[c, b] = max(inside, np.float32(0)) + np.float32(_EPSILON)
                gains[b] += cells[c, b]
        for first, stop in ((0, 8), (8, 17), (17, 25), (25, 33)):
            total = np.float32(0)
            for b in range(first, stop):
                total += gains[b]
            for b in range(first, stop):
                gains[b] = np.float32(weight * weight) / total
        for c in range(4):
            for b in range(BINS):
                sums[i, c, b] += np.sqrt(cells[c, b] * gains[b])


def integral_buffer(width: int, height: int) -> Floats:
    """Return an empty array that `integrate` can fill for a picture of this size in pixels."""
    return np.empty((height // 2 + 1, width // 2 + 1, _PADDED), np.float32)
