"""What the tracker asks of a face detector."""

from collections.abc import Sequence
from typing import Protocol

from vvad.tracks import Boxes
from vvad.video.pictures import Picture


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

    def confirm(self, picture: Picture, box: Boxes) -> Boxes | None:
        """Return the face of about this place and size, if there is one. This is far quicker than a search."""
        ...
