"""From any method's scores to segments that a person would draw."""

import numpy as np

from vvad.methods.method import DECISION
from vvad.timeline import FrameClock, Label, Segment, runs
from vvad.tracks import Curve

SHORTEST_PAUSE_SECONDS = 0.25
SHORTEST_SPEECH_SECONDS = 0.15


def segments_from_scores(curve: Curve, clock: FrameClock) -> list[Segment]:
    """Close short pauses, then drop short bursts. A frame without a score gets no label."""
    edges = clock.edges[curve.start :]
    speaking, present = curve.values >= DECISION, ~np.isnan(curve.values)
    for value, shortest in ((False, SHORTEST_PAUSE_SECONDS), (True, SHORTEST_SPEECH_SECONDS)):
        for start, stop in runs(present & (speaking == value)):
            enclosed = start > 0 and stop < len(present) and present[start - 1] and present[stop]
            if enclosed and edges[stop] - edges[start] < shortest:
                speaking[start:stop] = not value
    return sorted(
        Segment(curve.start + start, curve.start + stop, label)
        for label, mask in ((Label.SPEAKING, speaking), (Label.SILENT, present & ~speaking))
        for start, stop in runs(mask)
    )
