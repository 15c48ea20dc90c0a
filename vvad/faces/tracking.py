"""Tracking every face through one chunk of video, in one pass and in flat memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.faces.appearance import Look, look_at, person_distance
from vvad.faces.detector import FaceDetector
from vvad.faces.embedding import Embedder
from vvad.faces.flashes import FLASH_SECONDS, brightness_jumps, without_flashes
from vvad.faces.follower import Follower, Trail, steady_boxes
from vvad.faces.portrayal import Portrayal
from vvad.faces.replacement import End
from vvad.faces.searching import EAGER_SECONDS, SearchPlan
from vvad.faces.shots import Scene
from vvad.faces.windows import same_face
from vvad.timeline import runs
from vvad.tracks import Boxes, Span, overlap
from vvad.video.pictures import Picture

_UNSEEN_SECONDS = 0.4
_HISTORY_SECONDS = 3.5
_HISTORY_FRAMES = 120
_INNER_SECONDS = 0.8
_DOUBLE_EXPOSURE_SECONDS = 0.8
"""A face that dissolves sooner after it came is only the middle of a longer dissolve."""
_SHORT_SECONDS = 0.5
"""A shorter chunk may give a face only one detection."""


@dataclass(frozen=True, eq=False)
class Tracklet:
    """An unbroken sighting of one face. Frames count from the start of its chunk."""

    span: Span
    look: Look
    entry: End | None = None
    exit: End | None = None
    """An end is None where the face turns away, and in chunks that version 0.1.0 scanned."""
    portrayal: Portrayal | None = None


@dataclass(frozen=True, eq=False)
class ChunkFaces:
    """The faces in one chunk, with its cuts and the scenes at its two ends."""

    tracklets: list[Tracklet]
    cuts: list[int]
    """The frames that open a new shot."""
    opening: Scene | None
    closing: Scene | None


def track_faces(
    pictures: Iterable[tuple[float, Picture]], detector: FaceDetector, embedder: Embedder | None = None
) -> ChunkFaces:
    """Track the faces in pictures that come with rising times in seconds. Boxes are in the pictures' pixels."""
    shot = _Shot(detector, align=embedder is not None)
    times: list[float] = []
    trails: list[Trail] = []
    cuts: list[int] = []
    # The scenes on either side of each cut or jump in brightness.
    jolts: dict[int, tuple[Scene, Scene]] = {}
    opening = closing = None
    for frame, moment in enumerate(without_flashes(pictures)):
        if closing is None:
            opening = closing = moment.scene
        else:
            before, (closing, cut) = closing, closing.advance(moment.scene)
            if cut := cut and not shot.carries_on(moment.picture):
                cuts.append(frame)
                trails += shot.finish()
                shot = _Shot(detector, align=embedder is not None)
            if cut or brightness_jumps(before, closing):
                jolts[frame] = before, closing
        times.append(moment.time)
        shot.advance(frame, moment.time, moment.picture)
    trails += shot.finish()
    seconds = np.array(times)
    short = not times or times[-1] - times[0] < _SHORT_SECONDS
    if not short:
        # A jolt at an end of the chunk may be half of a flash. The linker can tell, from the scenes beyond it.
        early = [frame for frame in jolts if times[frame] - times[0] < FLASH_SECONDS]
        late = [frame for frame in jolts if times[-1] - times[frame - 1] < FLASH_SECONDS]
        opening = jolts[early[-1]][1] if early else opening
        closing = jolts[late[0]][0] if late else closing
        cuts = [frame for frame in cuts if frame not in early + late]
    tracklets = [
        _tracklet(trail, start, stop, seconds, embedder)
        for trail in trails
        for start, stop in (
            [(min(trail.drift), max(trail.drift) + 1)]
            if short
            else _facing(trail, seconds, detector.patience)
        )
    ]
    return ChunkFaces(tracklets, cuts, opening, closing)


def _facing(trail: Trail, seconds: NDArray[np.float64], patience: float) -> Iterator[tuple[int, int]]:
    """Yield the ranges of a trail's frames that are left without its long stretches with no mouth in view."""
    start, stop, mouths = min(trail.drift), max(trail.drift) + 1, sorted(trail.mouths)
    if not mouths or (
        trail.replaced > stop and seconds[stop - 1] - seconds[start] < _DOUBLE_EXPOSURE_SECONDS
    ):
        return
    facing = np.ones(stop, bool)
    facing[:start] = False
    for a, b in pairwise([start - 1, *mouths, stop]):
        # A stretch at an end has a sighting on one side only, so it may be half as long.
        longest = patience if start <= a and b < stop else patience / 2
        facing[a + 1 : b] = seconds[min(b, stop - 1)] - seconds[max(a, start)] <= longest
    for a, b in runs(facing):
        # A mouth is seen once in many a jacket or wall, so what lasts over a second must show it twice.
        detected, mouthed = (sum(a <= frame < b for frame in frames) for frames in (trail.detections, mouths))
        if detected > 1 and mouthed >= min(seconds[b - 1] - seconds[a], 2):
            yield a, b


def _tracklet(
    trail: Trail, start: int, stop: int, seconds: NDArray[np.float64], embedder: Embedder | None
) -> Tracklet:
    first, last = min(trail.drift), max(trail.drift)
    boxes = steady_boxes(trail, seconds[first : last + 1])[start - first : stop - first]
    portraits = [portrait for frame, portrait in sorted(trail.portraits.items()) if start <= frame < stop]

    def completed(end: End | None, inner_time: float) -> End | None:
        nearest = min(trail.glimpses, key=lambda frame: abs(seconds[frame] - inner_time), default=None)
        return end if end is None or nearest is None else replace(end, inner=trail.glimpses[nearest])

    return Tracklet(
        Span(start, boxes),
        np.mean([look for frame, look in trail.looks.items() if start <= frame < stop], axis=0),
        completed(trail.entry, seconds[first] + _INNER_SECONDS) if start == first else None,
        completed(trail.exit, seconds[last] - _INNER_SECONDS) if stop > last else None,
        Portrayal.of(portraits, embedder) if portraits else None,
    )


class _Shot:
    """The faces between two cuts. Searches are rare, so a new face is followed back to where it appeared."""

    def __init__(self, detector: FaceDetector, *, align: bool) -> None:
        self._detector, self._align = detector, align
        self._followers: list[Follower] = []
        self._trails: list[Trail] = []
        self._history: deque[tuple[int, float, Picture]] = deque(maxlen=_HISTORY_FRAMES)
        self._plan = SearchPlan()

    def advance(self, frame: int, time: float, picture: Picture) -> None:
        self._history.append((frame, time, picture))
        lost = [f for f in self._followers if not f.advance(frame, time, picture, self._detector)]
        for follower in lost:
            self._drop(follower)
        # When one person passes behind another, both boxes end up on the face in front.
        for a, b in combinations(list(self._followers), 2):
            if a in self._followers and b in self._followers and overlap(a.box, b.box) > 0.6:
                self._drop(max(a, b, key=lambda follower: follower.unlikeness(picture)))
        boxes = [follower.box for follower in self._followers]
        if any(follower.replaced for follower in lost) or self._plan.due(time, picture, boxes):
            self._search()

    def carries_on(self, picture: Picture) -> bool:
        """A caption or a slide that changes beside faces which stay as they were is no cut."""
        return bool(self._followers) and all(follower.unchanged_in(picture) for follower in self._followers)

    def finish(self) -> list[Trail]:
        if self._history and self._history[-1][1] - self._plan.searched >= EAGER_SECONDS:
            self._search()
        for follower in self._followers:
            follower.trail.exit = follower.finish(lost=False)
        return self._trails

    def _drop(self, follower: Follower) -> None:
        follower.trail.exit = follower.finish(lost=True)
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
            trail.entry = self._follow_back(trail, box)
            self._trails.append(trail)
            self._followers.append(Follower(trail, frame, time, picture, box, align=self._align))
        self._plan.end(len(self._followers))

    def _filling_the_frame(self, picture: Picture) -> list[Boxes]:
        """Datasets are often cropped so tightly that a search is unsure, so ask about the picture as a whole."""
        width, height = picture.whole[2:]
        face = self._detector.confirm(picture, picture.whole) if width < 1.2 * height < 2 * width else None
        return [] if face is None else [face.box]

    def _follow_back(self, trail: Trail, box: Boxes) -> End:
        latest, *earlier = reversed(self._history)
        follower = Follower(trail, *latest, box, align=self._align)
        others = [other for other in self._trails if max(other.detections) >= self._history[0][0]]
        for frame, time, picture in earlier:
            gone = (
                other.detections[max(other.detections)] for other in others if other.replaced == frame + 1
            )
            if any(overlap(follower.box, face) > 0.4 for face in gone):
                return replace(follower.finish(lost=False), abrupt=True)
            taken = (other.detections[frame] for other in others if frame in other.detections)
            if latest[1] - time > _HISTORY_SECONDS or any(
                overlap(follower.box, face) > 0.4 for face in taken
            ):
                break
            if not follower.advance(frame, time, picture, self._detector):
                return follower.finish(lost=True)
        return follower.finish(lost=False)
