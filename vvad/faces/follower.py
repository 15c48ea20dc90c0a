"""Following one face from frame to frame, forwards or backwards.

Optical flow of the upper face carries the box, and the detector corrects it a few times a second. Flow is
smooth but drifts; detections jitter but do not. `steady_boxes` takes the quick motion from the one and the
slow motion from the other, so a crop holds the head still.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.faces.appearance import Look, face_distance, look_at, person_distance
from vvad.faces.detector import FaceDetector
from vvad.faces.windows import Window
from vvad.tracks import Boxes, around, centres
from vvad.video.pictures import Picture

_CONFIRM_SECONDS = 0.19
_OTHER_FACE = 0.62
_OTHER_PERSON = 0.62
_UNCHANGED_LEVELS = 2
_GRACE_SECONDS = 0.7
_SMOOTHING_SECONDS = 0.35

# Brow, eyes and nose, in face heights from the box's centre. The jaw moves with speech, so it has no say.
_POINTS = np.array(
    [(x, y) for x in (-0.2, -0.07, 0.07, 0.2) for y in (-0.22, -0.12, -0.02, 0.08)], np.float32
)


@dataclass
class Trail:
    """What is known of one face, by frame: where flow alone put it, and where it was detected."""

    drift: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    detections: dict[int, Boxes] = field(default_factory=dict)
    looks: list[Look] = field(default_factory=list)


class Follower:
    """One face as it is followed. It writes what it learns into its trail."""

    def __init__(self, trail: Trail, frame: int, time: float, picture: Picture, box: Boxes) -> None:
        self.trail = trail
        self.box = box
        self.look = look_at(picture, box)
        self._frame = frame
        self._drift = np.zeros(2, np.float32)
        self.seen = self._asked = self._plausible = time
        self._unseen: list[int] = []
        self._doubtful: list[int] = []
        self._aim(picture, box)
        trail.drift[frame] = self._drift
        trail.detections[frame] = box
        trail.looks.append(self.look)

    def advance(self, frame: int, time: float, picture: Picture, detector: FaceDetector) -> bool:
        """Move to a neighbouring frame. False means that the face is lost."""
        shift = self._flow(picture)
        self.box = self.box + np.array([*shift, 0, 0], np.float32)
        self._frame = frame
        self._drift = self.trail.drift[frame] = self._drift + shift
        self._unseen.append(frame)
        if self._doubtful:
            self._doubtful.append(frame)
        if abs(time - self._asked) >= _CONFIRM_SECONDS:
            self._asked = time
            detection = detector.confirm(picture, self.box)
            if detection is None or not self.accept(time, picture, detection):
                self._doubt(time, picture)
        centre = centres(self.box)
        inside = bool(np.all(centre > 0) and np.all(centre < picture.whole[2:]))
        return (
            inside
            and abs(time - self.seen) <= detector.patience
            and abs(time - self._plausible) <= _GRACE_SECONDS
        )

    def accept(self, time: float, picture: Picture, box: Boxes) -> bool:
        """Take a detection in the current frame as this face, unless it looks like someone else."""
        look = look_at(picture, box)
        if person_distance(look, self.look) > _OTHER_PERSON:
            return False
        self.look = 0.8 * self.look + 0.2 * look
        self.box = (self.box + box) / 2
        self.trail.detections[self._frame] = box
        self.trail.looks.append(look)
        self.seen = self._asked = self._plausible = time
        self._unseen, self._doubtful = [], []
        return True

    def unchanged_in(self, picture: Picture) -> bool:
        """Say whether this picture is the same as the last one, about the face."""
        patch = picture.gray_patch(self._window.box, self._window.size)
        return bool(np.median(cv2.absdiff(patch, self._patch)) <= _UNCHANGED_LEVELS)

    def unlikeness(self, picture: Picture) -> float:
        """Return how little what is now in the box resembles the face followed so far."""
        return person_distance(look_at(picture, self.box), self.look)

    def finish(self, *, lost: bool) -> None:
        """Forget the last frames if they may not show the face: all since a detection, if it was then lost."""
        for frame in self._unseen if lost else self._doubtful:
            del self.trail.drift[frame]

    def _doubt(self, time: float, picture: Picture) -> None:
        look = look_at(picture, self.box)
        if face_distance(look, self.look) < _OTHER_FACE and person_distance(look, self.look) < _OTHER_PERSON:
            self._plausible, self._doubtful = time, []
        elif not self._doubtful:
            self._doubtful = [self._frame]

    def _aim(self, picture: Picture, box: Boxes) -> None:
        self._window = Window.near(box, heights=1.25, pixels=64)
        self._patch = picture.gray_patch(self._window.box, self._window.size)

    def _flow(self, picture: Picture) -> NDArray[np.float32]:
        """How far the face has moved since the previous frame, in the picture's pixels."""
        before, window = self._patch, self._window
        self._patch = picture.gray_patch(window.box, window.size)
        points = (centres(self.box) + _POINTS * self.box[3] - window.box[:2]) / window.step
        moved, tracked, _ = cv2.calcOpticalFlowPyrLK(
            before, self._patch, points, points.copy(), winSize=(11, 11), maxLevel=2
        )
        steps = (moved - points)[tracked.ravel() == 1]
        shift = np.median(steps, axis=0) * window.step if len(steps) > 3 else np.zeros(2, np.float32)
        strayed = np.abs(centres(self.box) + shift - centres(window.box)).max() > 0.08 * self.box[3]
        if strayed or not 1.1 < window.box[3] / self.box[3] < 1.4:
            self._aim(picture, self.box + np.array([*shift, 0, 0], np.float32))
        return np.asarray(shift, np.float32)


def steady_boxes(trail: Trail, times: NDArray[np.float64]) -> Boxes:
    """Return a box for each frame of the trail, given those frames' times in seconds."""
    frames = sorted(trail.drift)
    drift = np.array([trail.drift[frame] for frame in frames])
    seen = np.array(sorted(trail.detections))
    detections = np.array([trail.detections[frame] for frame in seen])
    slow = np.column_stack([centres(detections) - drift[seen - frames[0]], detections[:, 2:]])
    filled = np.column_stack([np.interp(frames, seen, column) for column in slow.T])
    sigma = _SMOOTHING_SECONDS * (len(frames) - 1) / max(times[-1] - times[0], 1e-3) + 1e-3
    smooth = cv2.GaussianBlur(
        filled, (1, 2 * int(3 * sigma) + 1), 0, sigmaY=sigma, borderType=cv2.BORDER_REFLECT
    )
    return around(drift + smooth[:, :2], smooth[:, 2:].astype(np.float32))
