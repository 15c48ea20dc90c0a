"""Finding cuts: a sudden change of the picture that neither brightness nor a jolt of the camera explains."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from vvad.video.pictures import Image, Picture

# Changes are in grey levels, root mean square.
_LEAST_CHANGE = 13.0
_LEAST_UNEXPLAINED = 9.0
_SUDDENNESS = 3.0
_MEMORY = 0.8
_BLANK = 2.0


@dataclass(frozen=True, eq=False)
class Scene:
    """A thumbnail of the latest frame, and how much the picture has lately changed from frame to frame."""

    thumbnail: Image
    unrest: float = 0.0

    @classmethod
    def of(cls, picture: Picture) -> Scene:
        """Return the scene that opens with this picture."""
        sampled = cv2.resize(picture.gray, (128, 72), interpolation=cv2.INTER_LINEAR)
        return cls(np.asarray(cv2.resize(sampled, (64, 36), interpolation=cv2.INTER_AREA)))

    def advance(self, following: Scene) -> tuple[Scene, bool]:
        """Return the scene one frame later, and whether a cut lies between the two."""
        change = _change(self.thumbnail, following.thumbnail)
        cut = change > max(_LEAST_CHANGE, _SUDDENNESS * self.unrest) and _unexplained(
            self.thumbnail, following.thumbnail
        ) > max(_LEAST_UNEXPLAINED, change / 3)
        # Fading out and in again is only a change of gain, frame by frame.
        cut = cut or (_is_blank(self.thumbnail) and not _is_blank(following.thumbnail))
        unrest = max(change / 2 / _SUDDENNESS if cut else change, _MEMORY * self.unrest)
        return Scene(following.thumbnail, unrest), cut


def _is_blank(thumbnail: Image) -> bool:
    return bool(cv2.meanStdDev(thumbnail)[1].item() < _BLANK)


def _change(before: Image, after: Image) -> float:
    """The difference that is left when gain and offset are allowed for."""
    a, b = (
        cv2.resize(x, (32, 18), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
        for x in (before, after)
    )
    a -= a.mean()
    b -= b.mean()
    return float(np.sqrt(max(2 * (np.sqrt((a @ a) * (b @ b)) - a @ b) / len(a), 0)))


def _unexplained(before: Image, after: Image) -> float:
    """The change that is left when the pictures are also aligned."""
    least = _change(before, after)
    for blur in (3, 9):
        with suppress(cv2.error):  # Unrelated pictures do not converge.
            start = np.eye(2, 3, dtype=np.float32)
            until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)
            _, warp = cv2.findTransformECC(
                before, after, start, cv2.MOTION_AFFINE, until, np.ones_like(after), blur
            )
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            aligned = cv2.warpAffine(after, warp, (64, 36), before.copy(), flags, cv2.BORDER_TRANSPARENT)
            least = min(least, _change(before, np.asarray(aligned)))
    return least
