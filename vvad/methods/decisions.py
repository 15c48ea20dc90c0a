"""From any method's scores to segments that a person would draw."""

import numpy as np
from numpy.typing import NDArray

from vvad.methods.method import DECISION
from vvad.timeline import Label, Origin, Segment, runs

SHORTEST_PAUSE_SECONDS = 0.2
SHORTEST_SPEECH_SECONDS = 0.15


def segments_from_scores(
    scores: NDArray[np.floating], edges: NDArray[np.float64], method: str
) -> list[Segment]:
    """Close short pauses, then drop short bursts. `scores` is NaN where the face is absent; `edges` is the clock's."""
    speaking, present = scores >= DECISION, ~np.isnan(scores)
    for value, shortest in ((False, SHORTEST_PAUSE_SECONDS), (True, SHORTEST_SPEECH_SECONDS)):
        for start, stop in runs(present & (speaking == value)):
            enclosed = start > 0 and stop < len(scores) and present[start - 1] and present[stop]
            if enclosed and edges[stop] - edges[start] < shortest - 1e-9:
                speaking[start:stop] = not value
    return sorted(
        Segment(start, stop, label, origin=Origin.ACCEPTED, method=method)
        for label, mask in ((Label.SPEAKING, speaking), (Label.SILENT, present & ~speaking))
        for start, stop in runs(mask)
    )
