"""Following one face from frame to frame, forwards or backwards.

Optical flow of the upper face carries the box, and the detector corrects it a few times a second. Flow is
smooth but drifts; detections jitter but do not. `steady_boxes` takes the quick motion from the one and the
slow motion from the other, so a crop holds the head still.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.faces.appearance import Look, face_distance, look_at, person_distance
from vvad.faces.detector import FaceDetector, Sighting
from vvad.faces.landmarks import load_finder
from vvad.faces.portrayal import Portrait
from vvad.faces.replacement import End, Glimpse, ReplacementWatch, Sight
from vvad.faces.windows import Window
from vvad.tracks import Boxes, around, centres
from vvad.video.pictures import Picture

_CONFIRM_SECONDS = 0.19
_OTHER_FACE = 0.62
_OTHER_PERSON = 0.62
_UNCHANGED_LEVELS = 2
_GRACE_SECONDS = 0.7
_SMOOTHING_SECONDS = 0.35
_PORTRAIT_SECONDS = 0.5

# Brow, eyes and nose, in face heights from the box's centre. The jaw moves with speech, so it has no say.
_POINTS = np.array(
    [(x, y) for x in (-0.2, -0.07, 0.07, 0.2) for y in (-0.22, -0.12, -0.02, 0.08)], np.float32
)


@dataclass
class Trail:
    """What is known of one face, by frame: where flow alone put it, and where it was detected."""

    drift: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    detections: dict[int, Boxes] = field(default_factory=dict)
    looks: dict[int, Look] = field(default_factory=dict)
    mouths: set[int] = field(default_factory=set)
    """The frames in which it was made sure that this is a face, with its mouth in view."""
    portraits: dict[int, Portrait] = field(default_factory=dict)
    glimpses: dict[int, Glimpse] = field(default_factory=dict)
    entry: End | None = None
    exit: End | None = None
    replaced: int = 0
    """The frame from which another face is in its place, or 0. After a dissolve that is later than its last frame."""

    def forget(self, frames: Iterable[int]) -> None:
        """Take these frames out of the trail."""
        for frame in frames:
            self.mouths.discard(frame)
            for by_frame in (self.drift, self.detections, self.looks, self.portraits, self.glimpses):
                by_frame.pop(frame, None)


class Follower:
    """One face as it is followed. It writes what it learns into its trail."""

    def __init__(
        self, trail: Trail, frame: int, time: float, picture: Picture, box: Boxes, *, align: bool
    ) -> None:
        """With `align`, its portraits are also cut out for an embedder."""
        self.trail = trail
        self.box = box
        self.look = look_at(picture, box)
        self.replaced = False
        """Whether the face was lost because something else took its place."""
        self._align = align
        self._frame = frame
        self._portrayed = np.inf
        self._latest = self._detected = Sight(frame, picture, box)
        self._watch = ReplacementWatch(self._latest, self.look)
        self._drift = np.zeros(2, np.float32)
        self.seen = self._asked = self._plausible = time
        self._unseen: list[int] = []
        self._doubtful: list[int] = []
        self._aim(picture, box)
        trail.drift[frame] = self._drift
        trail.detections[frame] = box
        trail.looks[frame] = self.look

    def advance(self, frame: int, time: float, picture: Picture, detector: FaceDetector) -> bool:
        """Move to a neighbouring frame. False means that the face is lost."""
        shift, change = self._flow(picture)
        now = Sight(frame, picture, self.box + np.array([*shift, 0, 0], np.float32))
        # A box that has long gone unconfirmed may have been carried off, and then its face is merely lost.
        on_face = abs(time - self.seen) <= _GRACE_SECONDS
        if self._watch.swapped(self._latest, now, change):
            self.replaced = on_face
            if self.replaced and frame > self._frame:
                self.trail.replaced = frame
            return False
        self.box, self._latest = now.box, now
        self._frame = frame
        self._drift = self.trail.drift[frame] = self._drift + shift
        self._unseen.append(frame)
        if self._doubtful:
            self._doubtful.append(frame)
        if abs(time - self._asked) >= _CONFIRM_SECONDS:
            self._asked = time
            sighting = detector.confirm(picture, self.box)
            if sighting is not None and self.accept(time, picture, sighting.box):
                self._portray(time, picture, sighting)
                look = self.trail.looks[frame]
            else:
                self._doubt(time, look := look_at(picture, self.box))
            if dissolve := self._watch.dissolved(self._latest, look):
                if on_face:
                    self._dissolve(*dissolve)
                return False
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
        self.trail.looks[self._frame] = look
        self._latest = self._detected = Sight(self._frame, picture, self.box)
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

    def finish(self, *, lost: bool) -> End:
        """Forget the last frames if they may not show the face: all since a detection, if it was then lost."""
        forgotten = self._unseen if lost and not self.replaced else self._doubtful
        self.trail.forget(forgotten)
        glimpse = (self._detected if forgotten else self._latest).glimpse()
        return End(glimpse, self.replaced, glimpse)

    def _dissolve(self, before: Sight, halfway: Sight) -> None:
        """End the trail halfway through a dissolve, with a glimpse from before it."""
        self.trail.forget(range(self._frame, halfway.frame, 1 if halfway.frame > self._frame else -1))
        if halfway.frame < self._frame:
            self.trail.replaced = min(2 * halfway.frame - before.frame + 1, self._frame)
        self._latest = self._detected = before
        self.replaced = True

    def _portray(self, time: float, picture: Picture, sighting: Sighting) -> None:
        """Note whether the mouth is in view, and now and then keep a portrait of a face that shows it."""
        due = abs(time - self._portrayed) >= _PORTRAIT_SECONDS
        if sighting.plain or (due and load_finder().find(picture, sighting.box) is not None):
            self.trail.mouths.add(self._frame)
            if due:
                self._portrayed = time
                self.trail.glimpses[self._frame] = self._latest.glimpse()
                if portrait := Portrait.of(picture, sighting, align=self._align):
                    self.trail.portraits[self._frame] = portrait

    def _doubt(self, time: float, look: Look) -> None:
        if face_distance(look, self.look) < _OTHER_FACE and person_distance(look, self.look) < _OTHER_PERSON:
            self._plausible, self._doubtful = time, []
        elif not self._doubtful:
            self._doubtful = [self._frame]

    def _aim(self, picture: Picture, box: Boxes) -> None:
        self._window = Window.near(box, heights=1.25, pixels=64)
        self._patch = picture.gray_patch(self._window.box, self._window.size)

    def _flow(self, picture: Picture) -> tuple[NDArray[np.float32], float]:
        """Return by how many of the picture's pixels the face has moved, and by how many grey levels it changed."""
        before, window = self._patch, self._window
        self._patch = picture.gray_patch(window.box, window.size)
        change = cv2.norm(before, self._patch, cv2.NORM_L1) / before.size
        points = (centres(self.box) + _POINTS * self.box[3] - window.box[:2]) / window.step
        moved, tracked, _ = cv2.calcOpticalFlowPyrLK(
            before, self._patch, points, points.copy(), winSize=(11, 11), maxLevel=2
        )
        steps = (moved - points)[tracked.ravel() == 1]
        shift = np.median(steps, axis=0) * window.step if len(steps) > 3 else np.zeros(2, np.float32)
        strayed = np.abs(centres(self.box) + shift - centres(window.box)).max() > 0.08 * self.box[3]
        if strayed or not 1.1 < window.box[3] / self.box[3] < 1.4:
            self._aim(picture, self.box + np.array([*shift, 0, 0], np.float32))
        return np.asarray(shift, np.float32), change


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
