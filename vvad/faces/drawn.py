"""Following a box that a person drew, until the shot ends or the target is lost."""

from dataclasses import dataclass

import cv2
import numpy as np

from vvad.faces.rbf_tracker import RbfTracker
from vvad.faces.shots import Scene
from vvad.tracks import Boxes, Span
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display
from vvad.video.playback import PLAYBACK_PIXELS

_LOST_MATCH = 0.25
_LOST_SECONDS = 1.0
_SMOOTHING_FRAMES = 1.5


@dataclass(frozen=True)
class FollowedBox:
    """The boxes that a drawn box was followed through, and how the tracker's two networks did in training."""

    span: Span
    ending: str
    """Why it stopped, in words."""
    training_seconds: float
    object_accuracy: float
    background_accuracy: float


def follow_drawn_box(video: IndexedVideo, box: Boxes, start: int, stop: int) -> FollowedBox:
    """Follow a box, drawn on frame `start` in the source's pixels, up to frame `stop - 1` at most."""
    display = Display(video.source, PLAYBACK_PIXELS)
    frames = video.frames(start, stop)
    picture = display(next(frames)[1])
    tracker, scene = RbfTracker(picture, box * display.scale), Scene.of(picture)
    boxes, last_found, ending = [tracker.box], start, f"frame {stop - 1}"
    for number, frame in frames:
        picture = display(frame)
        scene, cut = scene.advance(Scene.of(picture))
        if cut:
            ending = "the end of the shot"
            break
        boxes.append(tracker.advance(picture))
        if tracker.match > _LOST_MATCH:
            last_found = number
        elif video.clock.edges[number] - video.clock.edges[last_found] > _LOST_SECONDS:
            ending = "where it was lost"
            break
    kept = np.array(boxes[: last_found - start + 1]) / display.scale
    steady = cv2.GaussianBlur(kept, (1, 9), 0, sigmaY=_SMOOTHING_FRAMES, borderType=cv2.BORDER_REPLICATE)
    span = Span(start, np.asarray(steady, np.float32))
    return FollowedBox(
        span, ending, tracker.training_seconds, tracker.object_accuracy, tracker.background_accuracy
    )
