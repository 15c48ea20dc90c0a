"""What is kept of a face's looks while it is tracked, by which it can be known again in another shot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.faces.detector import Sighting
from vvad.faces.embedding import Embedder, aligned_face
from vvad.faces.palette import bust, palette_of
from vvad.video.pictures import Image, Picture

_LONG_TRACKLET = 8
"""Of this many portraits or more, three are measured, and of fewer two. An embedding costs as much as three frames."""


@dataclass(frozen=True, eq=False)
class Portrait:
    """A face in one frame, cut out for its palette and, if there is an embedder, for that."""

    bust: Image
    aligned: Image | None

    @classmethod
    def of(cls, picture: Picture, sighting: Sighting, *, align: bool) -> Portrait | None:
        """Take a portrait of this face, unless it is to be aligned and cannot be."""
        aligned = aligned_face(picture, sighting) if align else None
        return None if align and aligned is None else cls(bust(picture, sighting.box), aligned)


@dataclass(frozen=True, eq=False)
class Portrayal:
    """Sums of vectors of length 1 over some portraits of a face. Adding two gives the portrayal of all of them."""

    portraits: int
    palette: NDArray[np.float32]
    embedding: NDArray[np.float32]
    """Empty without an embedder."""

    @classmethod
    def of(cls, portraits: Sequence[Portrait], embedder: Embedder | None) -> Portrayal:
        """Measure a few of these portraits, evenly spread."""
        count = min(len(portraits), 3 if len(portraits) >= _LONG_TRACKLET else 2)
        chosen = [portraits[(2 * n + 1) * len(portraits) // (2 * count)] for n in range(count)]
        embeddings = [embedder.embed(p.aligned) if embedder and p.aligned is not None else () for p in chosen]
        palettes = [palette_of(portrait.bust) for portrait in chosen]
        return cls(count, np.sum(palettes, axis=0), np.sum(embeddings, axis=0, dtype=np.float32))

    def __add__(self, other: Portrayal) -> Portrayal:
        return Portrayal(
            self.portraits + other.portraits, self.palette + other.palette, self.embedding + other.embedding
        )


def add_portrayal(portrayals: dict[int, Portrayal], track: int, portrayal: Portrayal | None) -> None:
    """Add the portrayal of a part of a track, if there is one, to that of its other parts."""
    if portrayal:
        portrayals[track] = portrayals[track] + portrayal if track in portrayals else portrayal
