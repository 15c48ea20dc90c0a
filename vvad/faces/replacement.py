"""Noticing that another face has taken the place of the one that is followed, at a stroke or in a dissolve.

The picture as a whole may hardly change when that happens: two shots can look alike, and a tile of a call is small.
"""

from base64 import b64decode, b64encode
from bisect import bisect
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.faces.appearance import Look, person_distance
from vvad.faces.palette import bust, palette_of
from vvad.faces.windows import Window
from vvad.tracks import Boxes
from vvad.video.pictures import Image, Picture

type Levels = NDArray[np.float32]
type EndState = tuple[bool, list[tuple[str, str]]]

_SAME_COLOURS, _OTHER_COLOURS = 0.35, 0.5
"""Hellinger distances between palettes. A lively face stays under the first, and two people mostly pass the second."""
_OTHER_SHAPE = 0.08
"""The loss of correlation that means another face, given other colours. Turning alters the one, and light the other."""
_FILLING = 0.9
"""A face with this share of the picture's height is the whole scene, and is left to the search for cuts."""
_LEAST_CHANGE = 4.0
"""In grey levels, on average."""
_SUDDENNESS = 2.0
_MEMORY = 0.8
_LEAP = 0.35
"""In face heights. Flow that goes further in one frame has most likely crossed a cut."""
_DISSOLVE_STEPS = (1, 2, 4, 6, 10)
"""In steps between detections, so that a dissolve may last up to about two seconds."""
_SIGHTS_IN_A_STEP = 5
_LEAST_RECOLOURING = 0.3
_MOST_MISFIT = 0.3


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A face in one frame: a small grey picture of it, and a coloured one of the head and chest."""

    patch: Image
    bust: Image

    @classmethod
    def of(cls, picture: Picture, box: Boxes) -> Glimpse:
        """Take a glimpse of the face in this box."""
        window = Window.near(box, heights=1.25, pixels=32)
        return cls(picture.gray_patch(window.box, window.size), bust(picture, box))

    def unlikeness(self, other: Glimpse) -> float:
        """Return a number that is above 1 if two glimpses, taken a moment apart, show two faces."""
        distance = max(1 - float(palette_of(self.bust) @ palette_of(other.bust)), 0) ** 0.5
        recolouring = max(distance - _SAME_COLOURS, 0) / (_OTHER_COLOURS - _SAME_COLOURS)
        details = _detail(self.patch), _detail(other.patch)
        return recolouring * (1 - max(_likeness(*details), _likeness(*details[::-1]))) / _OTHER_SHAPE


@dataclass(frozen=True, eq=False)
class Sight:
    """Where a face is in one frame."""

    frame: int
    picture: Picture
    box: Boxes

    def glimpse(self) -> Glimpse:
        """Take a glimpse of the face."""
        return Glimpse.of(self.picture, self.box)


@dataclass(frozen=True, eq=False)
class End:
    """How a face looks where it is first or last seen, and whether it comes or goes by a cut or a dissolve."""

    glimpse: Glimpse
    abrupt: bool
    inner: Glimpse
    """From a little further inside the track, where a dissolve across this end has had less effect."""

    def to_json(self) -> EndState:
        """Return the end as it is stored."""
        return self.abrupt, [(_as_text(g.patch), _as_text(g.bust)) for g in (self.glimpse, self.inner)]

    @classmethod
    def from_json(cls, state: EndState) -> End:
        """Restore an end from what `to_json` returned."""
        abrupt, glimpses = state
        outer, inner = (Glimpse(*map(_from_text, images)) for images in glimpses)
        return cls(outer, abrupt, inner)

    def unlikeness(self, entry: End) -> float:
        """Compare this exit with an entry. Whatever passes in front of a face changes it only at the ends."""
        return min(self.glimpse.unlikeness(entry.glimpse), self.inner.unlikeness(entry.inner))

    def dissolves_into(self, entry: End) -> bool:
        """Say whether this exit and the entry in the next frame are the middle of a dissolve between two faces."""
        before, after = self.inner, entry.inner
        # Glimpses move with the box, which would spoil any finer picture's fit.
        first, middle, last = (_broad(glimpse.bust) for glimpse in (before, self.glimpse, after))
        return _Blend(first, last).misfit(middle, 0.3) < _MOST_MISFIT and before.unlikeness(after) > 1


class ReplacementWatch:
    """The recent past of one face, against which each new frame is held."""

    def __init__(self, first: Sight, look: Look) -> None:
        self._unrest = 0.0
        self._sights: list[Sight] = []
        # For each of the latest steps between detections: a few sights that end with its last, and the look there.
        self._steps = deque([([first], look)], maxlen=max(_DISSOLVE_STEPS) + 1)

    def swapped(self, before: Sight, after: Sight, change: float) -> bool:
        """Say whether neighbouring frames show two faces. `change` is the mean difference of their grey levels."""
        self._sights.append(after)
        sudden = change > max(_LEAST_CHANGE, _SUDDENNESS * self._unrest)
        self._unrest = max(change, _MEMORY * self._unrest)
        if not sudden or before.box[3] > _FILLING * before.picture.whole[3]:
            return False
        leapt = np.abs(after.box - before.box).max() > _LEAP * before.box[3]
        return bool(leapt) or before.glimpse().unlikeness(after.glimpse()) > 1

    def dissolved(self, now: Sight, look: Look) -> tuple[Sight, Sight] | None:
        """If the face has dissolved into another by now, return it as it was before that, and halfway through."""
        stride = max(len(self._sights) // _SIGHTS_IN_A_STEP, 1)
        self._steps.append(([*self._sights[:-1:stride], now], look))
        self._sights, steps = [], list(self._steps)
        for count in (count for count in _DISSOLVE_STEPS if count < len(steps)):
            (*_, before), earlier_look = steps[-1 - count]
            if person_distance(earlier_look, look) > _LEAST_RECOLOURING:
                between = [sight for sights, _ in steps[-count:] for sight in sights][:-1]
                halfway = _double_exposure(before, between, now)
                if halfway and before.glimpse().unlikeness(now.glimpse()) > 1:
                    return before, halfway
        return None


class _Blend:
    """The mixtures of two patches. A face that moves is in one place halfway, but one that dissolves is in both."""

    def __init__(self, first: Levels, last: Levels) -> None:
        self._first, self._change = first, last - first
        self._size = float(np.linalg.norm(self._change)) + 1e-3

    def share(self, patch: Levels) -> float:
        """Return the share of the last patch in the mixture that is nearest to this one."""
        return float(np.vdot(patch - self._first, self._change)) / self._size**2

    def misfit(self, patch: Levels, evenness: float) -> float:
        """Return how far the patch is from any mixture with this share or more of each, in whole changes."""
        mixture = self._first + np.clip(self.share(patch), evenness, 1 - evenness) * self._change
        return float(np.linalg.norm(patch - mixture)) / self._size


def _double_exposure(before: Sight, between: list[Sight], after: Sight) -> Sight | None:
    """Return the last sight in between that is more of the first picture than of the last, if it mixes the two."""
    if not between:
        return None
    window = Window.near(between[len(between) // 2].box, heights=1.8, pixels=48)

    def patch(sight: Sight) -> Levels:
        return _detail(sight.picture.gray_patch(window.box, window.size))

    blend = _Blend(patch(before), patch(after))
    halfway = between[max(bisect(between, 0.5, key=lambda sight: blend.share(patch(sight))) - 1, 0)]
    return halfway if blend.misfit(patch(halfway), 0.4) < _MOST_MISFIT else None


def _likeness(one: Levels, other: Levels) -> float:
    """Return the correlation of the middle of one patch with the other, where it fits best as it is or smaller."""
    middle, fits = one[4:28, 5:27].copy(), []
    for scale in (1, 0.8):
        template = cv2.resize(middle, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        _, fit, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(other, template, cv2.TM_CCOEFF_NORMED))
        fits.append((fit, [[scale, 0, x], [0, scale, y]]))
    likeness, start = max(fits)
    with suppress(cv2.error):  # Unrelated pictures do not converge.
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-2)
        aligned, _ = cv2.findTransformECC(
            middle,
            other,
            np.array(start, np.float32),
            cv2.MOTION_AFFINE,
            until,
            np.ones_like(other, np.uint8),
            1,
        )
        likeness = max(likeness, aligned)
    return likeness


def _detail(patch: Image) -> Levels:
    """Return the patch without its noise and its broad shading."""
    levels = patch.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.6) - cv2.GaussianBlur(levels, (0, 0), 3), np.float32)


def _broad(patch: Image) -> Levels:
    return np.asarray(cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 2), np.float32)


def _as_text(image: Image) -> str:
    return b64encode(cv2.imencode(".png", image)[1].tobytes()).decode()


def _from_text(text: str) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED))
