"""What a person is labelled as, from the labels of their tracks."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain, pairwise

from vvad.timeline import Label, Segment, outside

_PRECEDENCE = (Label.SPEAKING, Label.INAUDIBLE, Label.SILENT, Label.IGNORE)


def labels_of_person(tracks: Sequence[Sequence[Segment]]) -> list[Segment]:
    """Return the ordered segments of one person's tracks as one ordered list, without their provenance.

    A label that runs on from one track to another is one segment, and neighbours on one track stay apart. Where
    tracks differ on a frame, as they can in a dissolve, speaking counts before inaudible, silent and ignore.
    """
    segments = list(chain.from_iterable(tracks))
    end = max((s.stop for s in segments), default=0)
    parted = [b for track in tracks for a, b in pairwise(track) if (a.stop, a.label) == (b.start, b.label)]
    merged: list[Segment] = []
    for label in _PRECEDENCE:
        others = outside(((s.start, s.stop) for s in segments if s.label == label), 0, end)
        cuts = sorted({s.start for s in parted if s.label == label})
        for start, stop in outside([*others, *((s.start, s.stop) for s in merged)], 0, end):
            edges = [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, stop)], stop]
            merged += [Segment(a, b, label) for a, b in pairwise(edges)]
    return sorted(merged)


def disputed_frames(tracks: Sequence[Sequence[Segment]]) -> int:
    """Count the frames on which one person's tracks have different labels."""
    frames, counted, reach = 0, 0, dict.fromkeys(Label, 0)
    for s in sorted(chain.from_iterable(tracks), key=lambda s: s.start):
        stop = min(s.stop, max(reach[label] for label in Label if label != s.label))
        frames += max(stop - max(s.start, counted), 0)
        counted, reach[s.label] = max(counted, stop), max(reach[s.label], s.stop)
    return frames
