"""What is kept of a face's looks while it is tracked, by which it can be known again in another shot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.faces.detector import Sighting
from vvad.faces.embedding import AlignedFace, Embedder, aligned_face
from vvad.faces.palette import bust, palette_of
from vvad.video.pictures import Image, Picture

_LONG_TRACKLET = 8
"""Of this many portraits or more, three are embedded, and of fewer two. An embedding costs as much as three frames."""


@dataclass(frozen=True, eq=False)
class Portrait:
    """A face in one frame, cut out for its palette and, if there is an embedder, for that."""

    bust: Image
    aligned: AlignedFace | None

    @classmethod
    def of(cls, picture: Picture, sighting: Sighting, *, align: bool) -> Portrait | None:
        """Take a portrait of this face, unless it is to be aligned and cannot be."""
        aligned = aligned_face(picture, sighting) if align else None
        return None if align and aligned is None else cls(bust(picture, sighting.box), aligned)


@dataclass(frozen=True, eq=False)
class Portrayal:
    """Sums over some portraits of a face. Adding two gives the portrayal of all of them."""

    portraits: int
    """How many were chosen for the embedder."""
    palette: NDArray[np.float32]
    """The mean of every portrait's, since a palette costs little, times `portraits`."""
    embedding: NDArray[np.float32]
    """Of vectors that are as long as their faces are clear. It is empty without an embedder."""
    clarity: float

    @classmethod
    def of(cls, portraits: Sequence[Portrait], embedder: Embedder | None) -> Portrayal:
        """Measure these portraits' colours, and embed a few of them, evenly spread."""
        count = min(len(portraits), 3 if len(portraits) >= _LONG_TRACKLET else 2)
        chosen = (portraits[(2 * n + 1) * len(portraits) // (2 * count)] for n in range(count))
        faces = [portrait.aligned for portrait in chosen if portrait.aligned]
        embeddings = [face.clarity * embedder.embed(face.image) for face in faces] if embedder else [()]
        return cls(
            count,
            count * np.mean([palette_of(portrait.bust) for portrait in portraits], axis=0),
            np.sum(embeddings, axis=0, dtype=np.float32),
            sum(face.clarity for face in faces),
        )

    def __add__(self, other: Portrayal) -> Portrayal:
        return Portrayal(
            self.portraits + other.portraits,
            self.palette + other.palette,
            self.embedding + other.embedding,
            self.clarity + other.clarity,
        )


def add_portrayal(portrayals: dict[int, Portrayal], track: int, portrayal: Portrayal | None) -> None:
    """Add the portrayal of a part of a track, if there is one, to that of its other parts."""
    if portrayal:
        portrayals[track] = portrayals[track] + portrayal if track in portrayals else portrayal
