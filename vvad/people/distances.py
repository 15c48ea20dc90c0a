"""How unlike two sets of tracks are, on a scale that the video's own faces give.

Embedders differ in their distances, so none is fixed here. Portraits of one track show how far one person is from
themselves, and tracks that are in view together show how far apart two people are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from vvad.faces.portrayal import Portrayal

Vectors = NDArray[np.float32]
"""Shape (tracks or people, values): the mean of each one's palettes, followed by the mean of its embeddings."""

# The share of the way from one person's distance to that of two people at which tracks are no longer joined.
_PALETTE_REACH = 0.28
_EMBEDDING_REACH = 0.55
# How far apart two people are, unless the video shows less. Unrelated embeddings are at right angles.
_PALETTE_STRANGERS = 0.5
UNRELATED_EMBEDDINGS = 1.0

_PALETTE_WEIGHT = 0.25
_MOST_PALETTE_DISTANCE = 1.6
"""Beside an embedder, colours count for no more than this, since people change their clothes and their light."""


@dataclass(frozen=True)
class _Cue:
    """Some columns of the vectors, and the mean cosine distance in them up to which tracks are one person."""

    columns: slice
    limit: float

    def distances(self, a: Vectors, b: Vectors) -> NDArray[np.float32]:
        return np.asarray(np.maximum(1 - a[:, self.columns] @ b[:, self.columns].T, 0) / self.limit)


class Yardstick:
    """The tracks of one video as `vectors`, and a distance between such vectors that is under 1 for one person."""

    def __init__(self, portrayals: Sequence[Portrayal], strangers: Sequence[tuple[int, int]]) -> None:
        """`strangers` are the positions of pairs of tracks that are known to be two people."""
        self._portraits = np.array([portrayal.portraits for portrayal in portrayals])
        self._strangers = strangers
        self.vectors: Vectors = np.array(
            [np.concatenate([p.palette, p.embedding]) / p.portraits for p in portrayals], np.float32
        )
        split, embedded = len(portrayals[0].palette), len(portrayals[0].embedding)
        self._palette = self._cue(slice(split), _PALETTE_STRANGERS, _PALETTE_REACH)
        self._embedding = (
            self._cue(slice(split, None), UNRELATED_EMBEDDINGS, _EMBEDDING_REACH) if embedded else None
        )

    def distances(self, a: Vectors, b: Vectors) -> NDArray[np.float32]:
        """Return the distance from each row of `a` to each row of `b`. A row may be the mean of several tracks'."""
        colours = self._palette.distances(a, b)
        if self._embedding is None:
            return colours
        colours = np.minimum(colours, _MOST_PALETTE_DISTANCE)
        return _PALETTE_WEIGHT * colours + (1 - _PALETTE_WEIGHT) * self._embedding.distances(a, b)

    def _cue(self, columns: slice, usual_strangers: float, reach: float) -> _Cue:
        vectors, several = self.vectors[:, columns], self._portraits > 1
        # The mean distance among n vectors of length 1 follows from the length of their mean.
        counts = self._portraits[several]
        within = (1 - np.vecdot(vectors, vectors)[several]) * counts / (counts - 1)
        between = [np.array([usual_strangers])]
        for pairs in batched(self._strangers, 1000, strict=False):
            first, second = np.transpose(pairs)
            between.append(1 - np.vecdot(vectors[first], vectors[second]))
        two_people = min(float(np.median(np.concatenate(between))), usual_strangers)
        one_person = min(float(np.median(within)), two_people / 2) if len(within) else 0
        return _Cue(columns, max(one_person + reach * (two_people - one_person), 1e-6))
