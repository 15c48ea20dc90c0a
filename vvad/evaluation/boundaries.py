"""How well a method finds where speech begins and ends."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.methods.decisions import decide
from vvad.methods.method import DECISION
from vvad.results import SegmentFigures
from vvad.timeline import UNSCORED, runs

TOLERANCE_SECONDS = 0.2

_LEAST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class ScoredStretch:
    """A stretch's truth, with one method's scores for it.

    Parameters
    ----------
    video, track : int
        The ids of its video and its track.
    start : int
        The number of its first frame.
    edges : array of shape (frames + 1,)
        Each frame's start and the last one's end, in seconds.
    truth, scores : array of shape (frames,)
        The truth is 1 for speaking, 0 for silent and −1 for unlabelled. Scores run from 0 to 1.
    group, fold : int, default 0
        The group of speakers and videos that it belongs to, and the fold in which it was tested.
    speaker : str, optional
        The speaker's name.
    assisted : bool, default False
        Whether the method's own suggestions were in view while the video was labelled.
    seen : bool, default False
        Whether the video is among those that the method's shipped weights were trained on.
    """

    video: int
    track: int
    start: int
    edges: NDArray[np.float64]
    truth: NDArray[np.int8]
    scores: NDArray[np.floating]
    group: int = 0
    fold: int = 0
    speaker: str | None = None
    assisted: bool = False
    seen: bool = False


def outside_collar(truth: NDArray[np.int8], edges: NDArray[np.float64], collar: float) -> NDArray[np.int8]:
    """Return the truth, less the frames within half a collar of a change between speaking and silent."""
    changes = edges[1:-1][(truth[:-1] + truth[1:] == 1) & (truth[:-1] >= 0) & (truth[1:] >= 0)]
    middles = (edges[:-1] + edges[1:]) / 2
    near = np.searchsorted(changes, middles + collar / 2 - 1e-9) > np.searchsorted(
        changes, middles - collar / 2 + 1e-9
    )
    return np.where(near, np.int8(UNSCORED), truth)


def boundary_f1(scored: Iterable[ScoredStretch]) -> float | None:
    """Compute F1 over the moments at which speech begins or ends, after smoothing.

    It is None if the labels have no such moment.

    An onset is found by a predicted onset within `TOLERANCE_SECONDS`, and an offset by an offset; each prediction
    finds one at most. A method that never changes its answer gets 0, however short the clips are.
    """
    true = predicted = matched = 0
    for part in scored:
        speaking, labelled = decide(part.scores, part.edges), part.truth != UNSCORED
        inside, times = labelled[:-1] & labelled[1:], part.edges[1:-1]
        for direction in (1, -1):
            wanted, called = (
                times[inside & (np.diff(answers) == direction)].tolist()
                for answers in (part.truth, speaking.astype(np.int8))
            )
            true, predicted, matched = (
                true + len(wanted),
                predicted + len(called),
                matched + _pairs(wanted, called),
            )
    return 2 * matched / (true + predicted) if true else None


def _pairs(wanted: list[float], called: list[float]) -> int:
    """The most pairs within the tolerance. Both lists are in order, so pairing the earliest first is best."""
    pairs = place = 0
    reach = TOLERANCE_SECONDS + 1e-9
    for time in wanted:
        place = bisect_left(called, time - reach, place)
        if place < len(called) and called[place] <= time + reach:
            pairs, place = pairs + 1, place + 1
    return pairs


def boundary_figures(scored: Iterable[ScoredStretch], *, smoothed: bool = True) -> SegmentFigures:
    """Measure how well whole speaking segments are found.

    One is found if a predicted one shares over half of their union.

    Onset and offset errors are mean distances in seconds over the found segments. An end that only marks where
    the labels or the track stop is no onset or offset, and is not counted.

    Parameters
    ----------
    scored : iterable of ScoredStretch
        The truth and the scores of each stretch's frames.
    smoothed : bool, default True
        Whether short pauses are closed, and short bursts dropped, before the segments are compared.

    Returns
    -------
    dict
        "segment_f1", "onset_error" and "offset_error". A figure that is undefined is None.
    """
    true = predicted = matched = 0
    errors: tuple[list[float], list[float]] = ([], [])
    for part in scored:
        labelled = part.truth != UNSCORED
        speaking = decide(part.scores, part.edges) if smoothed else part.scores >= DECISION
        wanted = runs(part.truth == 1)
        called = np.array(runs(speaking & labelled), int).reshape(-1, 2)
        true, predicted = true + len(wanted), predicted + len(called)
        for start, stop in wanted:
            begin, end = part.edges[start], part.edges[stop]
            near = part.edges[
                called[np.searchsorted(called[:, 1], start, "right") : np.searchsorted(called[:, 0], stop)]
            ]
            for a, b in near:
                if min(b, end) - max(a, begin) > _LEAST_OVERLAP * (max(b, end) - min(a, begin)):
                    matched += 1
                    if start > 0 and labelled[start - 1]:
                        errors[0].append(abs(a - begin))
                    if stop < len(labelled) and labelled[stop]:
                        errors[1].append(abs(b - end))
    onset, offset = (float(np.mean(side)) if side else None for side in errors)
    return {
        "segment_f1": 2 * matched / (true + predicted) if true + predicted else None,
        "onset_error": onset,
        "offset_error": offset,
    }
