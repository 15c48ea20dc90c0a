"""When to search the whole picture for new faces, which costs as much as following one through many seconds."""

from collections.abc import Sequence

import cv2
import numpy as np

from vvad.faces.shots import Scene
from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture

EAGER_SECONDS = 0.3
"""Between searches while no face is in view, and for a last look before a shot ends."""

_USUAL_SECONDS = 1.0
_THOROUGH_SECONDS = 3.0
_CALM_FACTOR = 3
"""Searches are this much rarer while nothing stirs but the people who are known."""
_SETTLING_SEARCHES = 2
_STIR_LEVELS = 14
_STIR_CELLS = 2


class SearchPlan:
    """The times of the searches within one shot."""

    def __init__(self) -> None:
        self.searched = self._searched_thoroughly = -np.inf
        self._backdrop: Image | None = None
        self._faces = self._uneventful = 0
        self._calm = False

    def due(self, time: float, picture: Picture, faces: Sequence[Boxes]) -> bool:
        """Say whether to search this picture, in which these faces are being followed."""
        wait = _USUAL_SECONDS if faces else EAGER_SECONDS
        if time - self.searched < wait:
            return False
        settled = len(faces) == self._faces and self._uneventful >= _SETTLING_SEARCHES
        self._calm = settled and not self._stirs(picture, faces)
        return not self._calm or time - self.searched >= _CALM_FACTOR * wait

    def begin(self, time: float, picture: Picture) -> bool:
        """Note that a search begins, and say whether it is to be a thorough one."""
        self.searched, self._backdrop = time, Scene.of(picture).thumbnail
        thorough = time - self._searched_thoroughly >= _THOROUGH_SECONDS * (_CALM_FACTOR if self._calm else 1)
        if thorough:
            self._searched_thoroughly = time
        return thorough

    def end(self, faces: int) -> None:
        """Note how many faces are being followed after the search."""
        self._uneventful = self._uneventful + 1 if faces == self._faces else 0
        self._faces = faces

    def _stirs(self, picture: Picture, faces: Sequence[Boxes]) -> bool:
        """Whether anything has changed since the last search, away from the faces and the bodies below them."""
        assert self._backdrop is not None
        changed = cv2.absdiff(Scene.of(picture).thumbnail, self._backdrop) > _STIR_LEVELS
        across, down = np.array(changed.shape[::-1]) / picture.whole[2:]
        for x, y, width, height in np.array(faces).tolist():
            left, right = (round((x + width / 2 + side * height) * across) for side in (-1.4, 1.4))
            changed[max(round((y - height / 2) * down), 0) :, max(left, 0) : max(right, 0)] = False
        return bool(changed.sum() >= _STIR_CELLS)
