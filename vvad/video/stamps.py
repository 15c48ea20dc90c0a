"""From a file's time stamps, as flawed as they come, to a frame clock."""

import math

import numpy as np
from numpy.typing import NDArray

from vvad.timeline import FrameClock
from vvad.video.source import Source

RESTART_BACK_SECONDS = 1.0
RESTART_AHEAD_SECONDS = 10.0
"""A step further back than the first, or in a broadcast stream further ahead than the second, is a join."""


def clock_from_stamps(stamps: NDArray[np.float64], source: Source) -> FrameClock:
    """Build a clock that rises strictly, from stamps that may be missing, repeated or out of order.

    `stamps` has one value per decoded frame, in the source's time base; NaN where the file gives none.
    """
    fine = math.ceil(source.time_base * 10_000)  # Room for frames that share one stamp.
    base = source.time_base / fine
    frames = np.flatnonzero(~np.isnan(stamps))
    known = stamps[frames] * fine
    steps = np.diff(np.sort(known))
    steps = steps[steps > 0]
    usual = float(np.median(steps)) if len(steps) else float(1 / source.nominal_rate / base)
    if not len(frames):
        frames, known = np.zeros(1, np.intp), np.zeros(1)

    # AVI stamps its frames in the order they are stored, not shown, hence the sort.
    known = np.sort(_close_joins(known, usual, float(base), source.restarts))
    known, firsts = np.unique(known, return_index=True)
    frames = frames[firsts]
    last = float(np.median(np.diff(known[-6:]) / np.diff(frames[-6:]))) if len(known) > 1 else usual
    count = len(stamps)
    ticks = np.interp(
        np.arange(count + 1),
        [-1, *frames, count],
        [known[0] - (frames[0] + 1) * usual, *known, known[-1] + (count - frames[-1]) * last],
    )
    intervals = np.maximum(np.diff(np.round(ticks).astype(np.int64)), 1)
    return FrameClock(np.concatenate([[0], np.cumsum(intervals)]), base)


def first_stamp(stamps: NDArray[np.float64], source: Source) -> float:
    """Return the time of the first frame on the file's own clock, in seconds. Sound is placed against it."""
    frames = np.flatnonzero(~np.isnan(stamps))
    if not len(frames):
        return 0.0
    return float(stamps[frames[0]] * source.time_base - frames[0] / source.nominal_rate)


def _close_joins(
    known: NDArray[np.float64], usual: float, base: float, restarts: bool
) -> NDArray[np.float64]:
    steps = np.diff(known)
    joins = (steps * base < -RESTART_BACK_SECONDS) | (restarts & (steps * base > RESTART_AHEAD_SECONDS))
    return known + np.concatenate([[0], np.cumsum(np.where(joins, usual - steps, 0))])
