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
    edges = clock.edges[curve.start :]
    speaking = decide(curve.values, edges)
    moving = speaking if curve.inaudible is None else speaking | decide(curve.inaudible, edges)
    masks = {
        Label.SPEAKING: speaking,
        Label.INAUDIBLE: moving & ~speaking,
        Label.SILENT: ~np.isnan(curve.values) & ~moving,
    }
    return sorted(
        Segment(curve.start + start, curve.start + stop, label)
        for label, mask in masks.items()
        for start, stop in runs(mask)
    )


def confidence_of(segment: Segment, curve: Curve) -> float:
    """Return how sure the scores are of a suggested segment, which is the mean chance of its label."""
    speaking, inaudible = (
        0
        if chances is None
        else float(Curve(curve.start, chances).between(segment.start, segment.stop).mean())
        for chances in (curve.values, curve.inaudible)
    )
    chance_of = {Label.SPEAKING: speaking, Label.INAUDIBLE: inaudible, Label.SILENT: 1 - speaking - inaudible}
    return max(chance_of[segment.label], 0)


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
