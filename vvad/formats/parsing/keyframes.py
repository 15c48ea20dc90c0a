"""Tracks as annotation tools store them: boxes at some frames, to be interpolated between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vvad.errors import BadFileError
from vvad.formats.parsing.incoming import Canvas, Content, Mark
from vvad.tracks import spans_of


@dataclass(frozen=True)
class Keyframe:
    """A box that was set by hand, with its label's text, and whether the track carries on after it."""

    start: int
    stop: int
    """The frames that this one box is shown on, were nothing to follow it."""
    box: Sequence[float]
    carries_on: bool
    text: str = ""


def interpolate(keyframes: Sequence[Keyframe], end: int, canvas: Canvas) -> Content:
    """Fill in the boxes and marks between a track's keyframes.

    A box that carries on moves to the next keyframe's, or if there is none, stays until frame `end`.
    """
    keys = sorted(keyframes, key=lambda key: key.start)
    if not keys or (first := keys[0].start) >= (end := min(end, len(canvas.clock))):
        return Content()
    last = min(end if keys[-1].carries_on else keys[-1].stop, len(canvas.clock))
    boxes, marks = np.full((max(last - first, 0), 4), np.nan, np.float32), list[Mark]()
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        stop = min((following.start if following else end) if key.carries_on else key.stop, last)
        if stop <= key.start:
            continue
        if not (np.abs(key.box).max() < 1e5 and min(key.box[2:]) > 0):
            raise BadFileError(
                canvas.path, f"the box at frame {key.start} has no area, or lies far outside the picture"
            )
        between = boxes[key.start - first : stop - first]
        between[:] = key.box
        if following and key.carries_on and len(between) > 1:
            between += np.outer(
                np.arange(len(between)) / (following.start - key.start), np.subtract(following.box, key.box)
            )
        if marks and (marks[-1].stop, marks[-1].text) == (key.start, key.text):
            marks[-1] = Mark(marks[-1].start, stop, key.text)
        elif key.text:
            marks.append(Mark(key.start, stop, key.text))
    return Content(marks, spans_of(boxes, first))
