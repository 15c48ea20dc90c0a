"""What the tracker asks of a face detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vvad.tracks import Boxes
from vvad.video.pictures import Picture


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face that a closer look has confirmed."""

    box: Boxes
    plain: bool
    """Whether the detector is sure of it. What it is unsure of may be the back of a head, or an object."""
    landmarks: NDArray[np.float32] | None = None
    """Shape (5, 2): the eyes from the picture's left, the nose and the mouth's corners, if the detector tells."""


class FaceDetector(Protocol):
    """Boxes are in the picture's pixels, and run from hairline to chin and from cheek to cheek."""

    name: str
    patience: float
    """For how many seconds this detector may miss a face that is in plain view."""

    def search(self, picture: Picture, *, thorough: bool, known: Sequence[Boxes] = ()) -> list[Boxes]:
        """Return the faces in the whole picture. Each must be sure enough to start a track.

        A thorough search is asked for only every few seconds, and may take longer. The `known` faces may be left out.
        """
        ...

    def confirm(self, picture: Picture, box: Boxes) -> Sighting | None:
        """Return the face of about this place and size, if there is one. This is far quicker than a search."""
        ...
