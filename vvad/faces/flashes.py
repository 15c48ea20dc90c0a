"""Hiding flashes from the tracker, to which each would be two cuts."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2

from vvad.faces.shots import Scene
from vvad.video.pictures import Picture

FLASH_SECONDS = 0.17
"""A picture that is back after this long, or after one frame, was only interrupted."""

_LEAST_JUMP = 10.0
"""In grey levels, on average."""
_ONE_WAY = 0.8
"""The share of a flash that is a change of brightness. A picture that only shakes grows darker in some places."""
_RETURN = 0.4
"""The picture is back when no more than this share of the jump is left."""


@dataclass(frozen=True, eq=False)
class Moment:
    """A picture with its time in seconds and its thumbnail."""

    time: float
    picture: Picture
    scene: Scene


def without_flashes(pictures: Iterable[tuple[float, Picture]]) -> Iterator[Moment]:
    """Yield a moment for each picture. For the length of a flash, the picture before it is held."""
    ahead: deque[Moment] = deque()
    shown: Moment | None = None
    for time, picture in pictures:
        ahead.append(Moment(time, picture, Scene.of(picture)))
        while ahead:
            if shown is not None and _may_flash(shown, ahead[0]):
                if _difference(shown, ahead[-1]) < _RETURN * _difference(shown, ahead[0]):
                    while len(ahead) > 1:
                        yield replace(shown, time=ahead.popleft().time)
                elif len(ahead) == 1 or time - ahead[0].time < FLASH_SECONDS:
                    break
            yield (shown := ahead.popleft())
    yield from ahead


def brightness_jumps(before: Scene, after: Scene) -> bool:
    """Say whether neighbouring frames differ in brightness as they do where a flash begins or ends."""
    return _brightness_change(before, after) > _LEAST_JUMP


def _may_flash(before: Moment, after: Moment) -> bool:
    change = _brightness_change(before.scene, after.scene)
    return change > _LEAST_JUMP and change > _ONE_WAY * _difference(before, after)


def _brightness_change(before: Scene, after: Scene) -> float:
    return abs(cv2.mean(before.thumbnail)[0] - cv2.mean(after.thumbnail)[0])


def _difference(a: Moment, b: Moment) -> float:
    return cv2.norm(a.scene.thumbnail, b.scene.thumbnail, cv2.NORM_L1) / a.scene.thumbnail.size
