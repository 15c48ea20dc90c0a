"""How unlike two sets of tracks are, on a scale that the video's own faces give.

Embedders differ in their distances, so none is fixed here. Tracks that are in view together show how far apart two
people are, and the portraits of one track how much one person's colours vary. A set is known by the direction of its
mean, in which its tracks' poses and lights partly cancel out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from vvad.faces.portrayal import Portrayal

Vectors = NDArray[np.float32]
"""Shape (tracks or people, values): each one's mean palette and embedding, and its mean clarity and squared one."""

# The share of the way from one person's distance to that of two people at which tracks are no longer joined.
_PALETTE_REACH = 0.23
_EMBEDDING_REACH = 0.65
# How far apart two people are, unless the video shows less. Unrelated embeddings are at right angles.
_PALETTE_STRANGERS = 0.5
UNRELATED_EMBEDDINGS = 1.0

_PALETTE_WEIGHT = 0.25
_MOST_PALETTE_DISTANCE = 1.6
"""Beside an embedder, colours count for no more than this, since people change their clothes and their light."""
_TINY = 1e-6


@dataclass(frozen=True)
class _Cue:
    """Some columns of the vectors, and the cosine distance in them up to which tracks are one person."""

    columns: slice
    limit: float

    def distances(self, a: Vectors, b: Vectors) -> NDArray[np.float32]:
        return np.asarray(
            np.maximum(1 - _unit(a[:, self.columns]) @ _unit(b[:, self.columns]).T, 0) / self.limit
        )


class Yardstick:
    """The tracks of one video as `vectors`, and a distance between such vectors that is under 1 for one person."""

    def __init__(self, portrayals: Sequence[Portrayal], strangers: Sequence[tuple[int, int]]) -> None:
        """`strangers` are the positions of pairs of tracks that are known to be two people."""
        self._strangers = strangers
        self.vectors: Vectors = np.array([_vector(portrayal) for portrayal in portrayals], np.float32)
        split, embedded = len(portrayals[0].palette), len(portrayals[0].embedding)
        # The more a track's palettes differ, the shorter is their mean.
        palettes = self.vectors[[portrayal.portraits > 1 for portrayal in portrayals], :split]
        spread = float(np.median(1 - np.vecdot(palettes, palettes))) if len(palettes) else 0
        self._palette = self._cue(slice(split), spread, _PALETTE_STRANGERS, _PALETTE_REACH)
        self._embedding = (
            self._cue(slice(split, -2), 0, UNRELATED_EMBEDDINGS, _EMBEDDING_REACH) if embedded else None
        )

    def distances(self, a: Vectors, b: Vectors) -> NDArray[np.float32]:
        """Return the distance from each row of `a` to each row of `b`. A row may be the mean of several tracks'."""
        colours = self._palette.distances(a, b)
        if self._embedding is None:
            return colours
        both = _PALETTE_WEIGHT * np.minimum(colours, _MOST_PALETTE_DISTANCE)
        both += (1 - _PALETTE_WEIGHT) * self._embedding.distances(a, b)
        # To an embedder, any two profiles or blurs are alike, and each is often unlike its own full face. So a
        # likeness counts if either face is clear, and an unlikeness if both are. Otherwise the colours decide.
        one, other = _clarity(a)[:, None], _clarity(b)
        trust = np.where(both < colours, np.maximum(one, other), np.minimum(one, other))
        return np.asarray(trust * both + (1 - trust) * colours)

    def _cue(self, columns: slice, spread: float, usual_strangers: float, reach: float) -> _Cue:
        vectors, between = _unit(self.vectors[:, columns]), [np.array([usual_strangers])]
        for pairs in batched(self._strangers, 1000, strict=False):
            first, second = np.transpose(pairs)
            between.append(1 - np.vecdot(vectors[first], vectors[second]))
        two_people = min(float(np.median(np.concatenate(between))), usual_strangers)
        one_person = min(spread, two_people / 2)
        return _Cue(columns, max(one_person + reach * (two_people - one_person), _TINY))


def _vector(portrayal: Portrayal) -> NDArray[np.floating]:
    clarity = portrayal.clarity / portrayal.portraits
    means = np.concatenate([portrayal.palette, portrayal.embedding]) / portrayal.portraits
    return np.concatenate([means, [clarity, clarity**2]])


def _clarity(vectors: Vectors) -> NDArray[np.float32]:
    """Return how clear each row's tracks are, each weighted as it is in the embedding."""
    return np.clip(vectors[:, -1] / np.maximum(vectors[:, -2], _TINY), 0, 1)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), _TINY))
