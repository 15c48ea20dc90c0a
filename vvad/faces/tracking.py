"""Tracking every face through one chunk of video, in one pass and in flat memory."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from vvad.faces.appearance import Look, look_at, person_distance
from vvad.faces.detector import FaceDetector
from vvad.faces.follower import Follower, Trail, steady_boxes
from vvad.faces.searching import EAGER_SECONDS, SearchPlan
from vvad.faces.shots import Scene
from vvad.faces.windows import same_face
from vvad.tracks import Boxes, Span, overlap
from vvad.video.pictures import Picture

_UNSEEN_SECONDS = 0.4
_HISTORY_SECONDS = 3.5
_HISTORY_FRAMES = 120


@dataclass(frozen=True, eq=False)
class Tracklet:
    """An unbroken sighting of one face. Frames count from the start of its chunk."""

    span: Span
    look: Look


@dataclass(frozen=True, eq=False)
class ChunkFaces:
    """The faces in one chunk, with its cuts and the scenes at its two ends."""

    tracklets: list[Tracklet]
    cuts: list[int]
    """The frames that open a new shot."""
    opening: Scene | None
    closing: Scene | None


def track_faces(pictures: Iterable[tuple[float, Picture]], detector: FaceDetector) -> ChunkFaces:
    """Track the faces in pictures that come with rising times in seconds. Boxes are in the pictures' pixels."""
    shot = _Shot(detector)
    times: list[float] = []
    trails: list[Trail] = []
    cuts = []
    opening = scene = None
    for frame, (time, picture) in enumerate(pictures):
        if scene is None:
            opening = scene = Scene.of(picture)
        else:
            scene, cut = scene.advance(Scene.of(picture))
            if cut and not shot.carries_on(picture):
                cuts.append(frame)
                trails += shot.finish()
                shot = _Shot(detector)
        times.append(time)
        shot.advance(frame, time, picture)
    trails += shot.finish()
    seconds = np.array(times)
    tracklets = []
    for trail in trails:
        start, stop = min(trail.drift), max(trail.drift) + 1
        # One detection is enough only where the chunk is too short to give a second.
        if len(trail.detections) > 1 or times[-1] - times[0] < 0.5:
            span = Span(start, steady_boxes(trail, seconds[start:stop]))
            tracklets.append(Tracklet(span, np.mean(trail.looks, axis=0)))
    return ChunkFaces(tracklets, cuts, opening, scene)


class _Shot:
    """The faces between two cuts. Searches are rare, so a new face is followed back to where it appeared."""

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._followers: list[Follower] = []
        self._trails: list[Trail] = []
        self._history: deque[tuple[int, float, Picture]] = deque(maxlen=_HISTORY_FRAMES)
        self._plan = SearchPlan()

    def advance(self, frame: int, time: float, picture: Picture) -> None:
        self._history.append((frame, time, picture))
        for follower in list(self._followers):
            if not follower.advance(frame, time, picture, self._detector):
                self._drop(follower)
        # When one person passes behind another, both boxes end up on the face in front.
        for a, b in combinations(list(self._followers), 2):
            if a in self._followers and b in self._followers and overlap(a.box, b.box) > 0.6:
                self._drop(max(a, b, key=lambda follower: follower.unlikeness(picture)))
        if self._plan.due(time, picture, [follower.box for follower in self._followers]):
            self._search()

    def carries_on(self, picture: Picture) -> bool:
        """A caption or a slide that changes beside faces which stay as they were is no cut."""
        return bool(self._followers) and all(follower.unchanged_in(picture) for follower in self._followers)

    def finish(self) -> list[Trail]:
        if self._history and self._history[-1][1] - self._plan.searched >= EAGER_SECONDS:
            self._search()
        for follower in self._followers:
            follower.finish(lost=False)
        return self._trails

    def _drop(self, follower: Follower) -> None:
        follower.finish(lost=True)
        self._followers.remove(follower)

    def _search(self) -> None:
        frame, time, picture = self._history[-1]
        known_faces = [f.box for f in self._followers if f.seen >= time - _UNSEEN_SECONDS / 2]
        detections = self._detector.search(
            picture, thorough=self._plan.begin(time, picture), known=known_faces
        )
        if not detections and not self._followers:
            detections = self._filling_the_frame(picture)
        for box in detections:
            known = max(self._followers, key=lambda follower: overlap(follower.box, box), default=None)
            if known is not None and overlap(known.box, box) > 0.4:
                # A box of another size is a part of the known face, mistaken for a whole one.
                if not same_face(box, known.box) or known.accept(time, picture, box):
                    continue
                self._drop(known)
            # The person may be one whose box was carried off by somebody passing in front.
            look = look_at(picture, box)
            for follower in [f for f in self._followers if f.seen < time - _UNSEEN_SECONDS]:
                if person_distance(look, follower.look) < follower.unlikeness(picture):
                    self._drop(follower)
            trail = Trail()
            self._follow_back(trail, box)
            self._trails.append(trail)
            self._followers.append(Follower(trail, frame, time, picture, box))
        self._plan.end(len(self._followers))

    def _filling_the_frame(self, picture: Picture) -> list[Boxes]:
        """Datasets are often cropped so tightly that a search is unsure, so ask about the picture as a whole."""
        width, height = picture.whole[2:]
        box = self._detector.confirm(picture, picture.whole) if width < 1.2 * height < 2 * width else None
        return [] if box is None else [box]

    def _follow_back(self, trail: Trail, box: Boxes) -> None:
        latest, *earlier = reversed(self._history)
        follower = Follower(trail, *latest, box)
        others = [other for other in self._trails if max(other.detections) >= self._history[0][0]]
        for frame, time, picture in earlier:
            taken = (other.detections[frame] for other in others if frame in other.detections)
            if latest[1] - time > _HISTORY_SECONDS or any(
                overlap(follower.box, face) > 0.4 for face in taken
            ):
                break
            if not follower.advance(frame, time, picture, self._detector):
                follower.finish(lost=True)
                return
        follower.finish(lost=False)
