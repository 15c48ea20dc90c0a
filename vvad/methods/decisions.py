"""From any method's scores to segments that a person would draw."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vvad.methods.method import DECISION
from vvad.timeline import FrameClock, Label, Segment, inside, runs
from vvad.tracks import Curve

SHORTEST_PAUSE_SECONDS = 0.25
SHORTEST_SPEECH_SECONDS = 0.15


def decide(scores: NDArray[np.floating], edges: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Say whether each frame is speaking, once short pauses are closed and then short bursts dropped.

    `edges` holds each frame's start and the last one's end, in seconds.
    """
    speaking, present = scores >= DECISION, ~np.isnan(scores)
    for value, shortest in ((False, SHORTEST_PAUSE_SECONDS), (True, SHORTEST_SPEECH_SECONDS)):
        for start, stop in runs(present & (speaking == value)):
            enclosed = start > 0 and stop < len(present) and present[start - 1] and present[stop]
            if enclosed and edges[stop] - edges[start] < shortest:
                speaking[start:stop] = not value
    return speaking


def segments_from_scores(curve: Curve, clock: FrameClock) -> list[Segment]:
    """Turn a face's scores into speaking and silent segments.

    Pauses under 0.25 s are closed, and then bursts under 0.15 s are dropped. A frame without a score gets no label.

    Parameters
    ----------
    curve : Curve
        A score for each frame, from `TrackedVideo.score`.
    clock : FrameClock
        The times of the video's frames, which is `TrackedVideo.video.clock`.

    Returns
    -------
    list of Segment
        The segments in order, each with `start` and `stop` in frames and a `label`.
    """
    speaking = decide(curve.values, clock.edges[curve.start :])
    return sorted(
        Segment(curve.start + start, curve.start + stop, label)
        for label, mask in ((Label.SPEAKING, speaking), (Label.SILENT, ~np.isnan(curve.values) & ~speaking))
        for start, stop in runs(mask)
    )


def confidence_of(segment: Segment, curve: Curve) -> float:
    """Return how sure the scores are of a suggested segment: their mean if it is speaking, and else 1 less that."""
    mean = float(curve.between(segment.start, segment.stop).mean(dtype=np.float64))
    return mean if segment.label == Label.SPEAKING else 1 - mean


def turns_of_people(
    curves: Mapping[int, Curve], people: Mapping[int, int], clock: FrameClock
) -> list[tuple[int, int, int]]:
    """Return the start, the stop and the person of each turn of speech, in order. A turn may run on over a cut."""
    speech: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for face, curve in curves.items():
        segments = segments_from_scores(curve, clock)
        speech[people[face]] += [(s.start, s.stop) for s in segments if s.label == Label.SPEAKING]
    return sorted(
        (a, b, person) for person, ranges in speech.items() for a, b in inside(ranges, 0, len(clock))
    )
