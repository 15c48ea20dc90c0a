"""Which tracked faces another program's boxes, or a file about one person, belong to."""

from collections.abc import Hashable, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.tracks import Boxes, Span, rasterise

SAME_FACE = 0.25
"""Intersection over union. Programs frame a face differently, so this is low."""

_DOMINANCE = 3
"""A face this many times as prominent as another in view is taken to be the one that a file is about."""


def intersection_over_union(a: Boxes, b: Boxes) -> NDArray[np.float32]:
    """Return the intersection over union of the boxes, row by row. It is NaN where either has no box."""
    sides = np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    return shared / (a[:, 2:].prod(axis=1) + b[:, 2:].prod(axis=1) - shared)


def match_to_tracks[Key: Hashable](
    spans: list[Span], tracks: Mapping[Key, list[Span]]
) -> list[tuple[int, int, Key]]:
    """Return ranges that tile the extent of `spans`, each with the track that shows that face there or nearest in time.

    There are none if no track does. A track that mostly lies elsewhere while both are in view is only passing by.
    """
    start, stop = spans[0].start, spans[-1].stop
    boxes, fits = rasterise(spans, start, stop), {}
    for key, track in tracks.items():
        overlap = intersection_over_union(boxes, rasterise(track, start, stop))
        if np.sum(overlap > SAME_FACE) > np.sum(overlap <= SAME_FACE):
            fits[key] = np.where(overlap > SAME_FACE, overlap, 0)
    if not fits:
        return []
    table = np.array(list(fits.values()))
    matched = np.flatnonzero(table.any(axis=0))
    owners = table.argmax(axis=0)[matched]
    changes = np.flatnonzero(np.diff(owners))
    edges = [start, *(start + (matched[changes] + matched[changes + 1] + 1) // 2).tolist(), stop]
    keys = list(fits)
    return [
        (a, b, keys[owner])
        for (a, b), owner in zip(pairwise(edges), owners[[0, *(changes + 1)]], strict=True)
    ]


def dominant_tracks[Key: Hashable](
    tracks: Mapping[Key, list[Span]], frames: int
) -> list[tuple[int, int, Key]] | None:
    """Return ranges that tile the video, each with the track that is the only or the dominant face in its time.

    It is None if two faces are too alike in prominence to say.
    """
    prominence = {
        key: sum(float(s.boxes[:, 2:].prod(axis=1).sum()) for s in spans)
        for key, spans in tracks.items()
        if spans
    }
    chosen: dict[Key, tuple[int, int]] = {}
    for key in sorted(prominence, key=lambda key: -prominence[key]):
        start, stop = tracks[key][0].start, tracks[key][-1].stop
        rivals = [
            other for other, (a, b) in chosen.items() if min(b, stop) - max(a, start) > (stop - start) / 4
        ]
        if not rivals:
            chosen[key] = (start, stop)
        elif prominence[rivals[0]] < _DOMINANCE * prominence[key]:
            return None
    keys = sorted(chosen, key=chosen.__getitem__)
    edges = [0, *(chosen[key][0] for key in keys[1:]), frames]
    return [(a, b, key) for (a, b), key in zip(pairwise(edges), keys, strict=False)]
