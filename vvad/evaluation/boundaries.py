"""How well a method finds where speech begins and ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vvad.methods.decisions import decide
from vvad.methods.method import DECISION
from vvad.timeline import UNSCORED, runs

_LEAST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class Judged:
    """Truth and scores for consecutive frames of a track."""

    video: int
    track: int
    start: int
    edges: NDArray[np.float64]
    """Each frame's start and the last one's end, in seconds."""
    truth: NDArray[np.int8]
    scores: NDArray[np.float32]
    group: int = 0
    speaker: str | None = None
    assisted: bool = False
    """Whether the method's own suggestions were in view while the video was labelled."""
    seen: bool = False
    """Whether the video is among those that the method's shipped weights were trained on."""


def outside_collar(truth: NDArray[np.int8], edges: NDArray[np.float64], collar: float) -> NDArray[np.int8]:
    """The truth, less the frames within half a collar of a change between speaking and silent."""
    changes = edges[1:-1][(truth[:-1] + truth[1:] == 1) & (truth[:-1] >= 0) & (truth[1:] >= 0)]
    middles = (edges[:-1] + edges[1:]) / 2
    near = np.searchsorted(changes, middles + collar / 2 - 1e-9) > np.searchsorted(
        changes, middles - collar / 2 + 1e-9
    )
    return np.where(near, np.int8(UNSCORED), truth)


def boundary_figures(judged: Iterable[Judged], *, smoothed: bool = True) -> dict[str, Any]:
    """A speaking segment is found if a predicted one shares over half of their union.

    Onset and offset errors are mean distances in seconds over the found segments. An end that only marks where
    the labels or the track stop is no onset or offset, and is not counted.
    """
    true = predicted = found = 0
    errors: tuple[list[float], list[float]] = ([], [])
    for part in judged:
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
                    found += 1
                    if start > 0 and labelled[start - 1]:
                        errors[0].append(abs(a - begin))
                    if stop < len(labelled) and labelled[stop]:
                        errors[1].append(abs(b - end))
    onset, offset = (float(np.mean(side)) if side else None for side in errors)
    return {
        "segment_f1": 2 * found / (true + predicted) if true + predicted else None,
        "onset_error": onset,
        "offset_error": offset,
    }
