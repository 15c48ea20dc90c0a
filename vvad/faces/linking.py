"""Joining tracklets into one track for each face in each shot, a chunk at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NotRequired, TypedDict

import numpy as np

from vvad.faces.appearance import Look, person_distance
from vvad.faces.flashes import FLASH_SECONDS
from vvad.faces.portrayal import Portrayal, add_portrayal
from vvad.faces.replacement import End, EndState
from vvad.faces.shots import Scene
from vvad.faces.tracking import ChunkFaces, Tracklet
from vvad.timeline import FrameClock
from vvad.tracks import Boxes, Span, centres, join, overlap

_BRIDGE_SECONDS = 1.0
"""A loss up to this long is filled with boxes. A longer one stays a gap in the track."""
_FORGET_SECONDS = 60.0
_MOST_COST = 0.62
_SETTLE_FRAMES = 12
_AFTER_REPLACEMENT = 0.7
"""The most unlikeness at which a face that went abruptly is taken to be back. It is under the 1 that ended it."""
_LEAST_JUMP = 0.25
"""A greater change in the logarithm of a face's height is real, as when a phone is turned, and is not faded."""


@dataclass
class _OpenTrack:
    stop: int
    box: Boxes
    look: Look
    exit: End | None


class LinkerState(TypedDict):
    """A linker as JSON, which a project stores while a video is half prepared."""

    people: list[tuple[int, int, list[float], list[list[float]]]]
    """The number, stop, last box and look of each open track. Stored projects fix the key's name."""
    count: int
    scene: tuple[list[list[int]], float] | None
    exits: NotRequired[list[tuple[int, EndState]]]
    """The number of each open track whose exit is known, and that exit. Version 0.1.0 stored none."""


@dataclass(frozen=True)
class LinkedTracks:
    """What some chunks add to each track. A linker counts tracks from 0, in order of appearance."""

    spans: dict[int, list[Span]] = field(default_factory=dict)
    portrayals: dict[int, Portrayal] = field(default_factory=dict)

    def renumbered(self, number: Callable[[int], int]) -> LinkedTracks:
        """Return the same tracks under other numbers."""
        return LinkedTracks(
            {number(track): spans for track, spans in self.spans.items()},
            {number(track): portrayal for track, portrayal in self.portrayals.items()},
        )


@dataclass
class Linker:
    """The tracks of the current shot. They can be stored, so that a long video resumes where it stopped."""

    tracks: dict[int, _OpenTrack] = field(default_factory=dict)
    count: int = 0
    scene: Scene | None = None

    def link_chunks(self, chunks: Iterable[tuple[ChunkFaces, int]], clock: FrameClock) -> LinkedTracks:
        """Link the faces of the next chunks, each of which comes with its first frame."""
        linked = LinkedTracks()
        for faces, first_frame in chunks:
            for track, tracklet in self._link(faces, first_frame, clock):
                linked.spans.setdefault(track, []).append(tracklet.span)
                add_portrayal(linked.portrayals, track, tracklet.portrayal)
        return LinkedTracks({track: join(spans) for track, spans in linked.spans.items()}, linked.portrayals)

    def _link(self, faces: ChunkFaces, first_frame: int, clock: FrameClock) -> list[tuple[int, Tracklet]]:
        """Return the chunk's tracklets with their tracks. Their frames count from the start of the video."""
        if self.scene is not None and faces.opening is not None and self.scene.advance(faces.opening)[1]:
            self.tracks.clear()
        self.scene = faces.closing or self.scene
        linked = []
        for start, stop in pairwise([0, *faces.cuts, np.inf]):
            if start:
                self.tracks.clear()
            tracklets = [
                replace(tracklet, span=Span(first_frame + tracklet.span.start, tracklet.span.boxes))
                for tracklet in faces.tracklets
                if start <= tracklet.span.start < stop
            ]
            for frame in sorted({tracklet.span.start for tracklet in tracklets}):
                linked += self._assign([t for t in tracklets if t.span.start == frame], first_frame, clock)
        return linked

    def _assign(
        self, tracklets: list[Tracklet], first_frame: int, clock: FrameClock
    ) -> list[tuple[int, Tracklet]]:
        """Tracklets that start together take the tracks they best match; the rest are new, from left to right."""
        now = clock.edges[tracklets[0].span.start]
        self.tracks = {n: t for n, t in self.tracks.items() if now - clock.edges[t.stop] < _FORGET_SECONDS}
        tracklets.sort(key=lambda tracklet: float(tracklet.span.boxes[0, 0]))
        costs = [
            (_cost(track, tracklet.span, tracklet.look, clock), index, number)
            for index, tracklet in enumerate(tracklets)
            for number, track in self.tracks.items()
            if not _is_replaced(track, tracklet, first_frame, clock)
        ]
        matches: dict[int, int] = {}
        for cost, index, number in sorted(costs):
            if cost < _MOST_COST and index not in matches and number not in matches.values():
                matches[index] = number
        linked = []
        for index, tracklet in enumerate(tracklets):
            span, look = tracklet.span, tracklet.look
            if index in matches:
                number = matches[index]
                span, look = (
                    _continuing(self.tracks[number], span, clock),
                    (look + self.tracks[number].look) / 2,
                )
            else:
                number, self.count = self.count, self.count + 1
            self.tracks[number] = _OpenTrack(span.stop, span.boxes[-1], look, tracklet.exit)
            linked.append((number, replace(tracklet, span=span)))
        return linked

    def to_json(self) -> LinkerState:
        """Return the state to store."""
        return {
            "people": [(n, t.stop, t.box.tolist(), t.look.tolist()) for n, t in self.tracks.items()],
            "count": self.count,
            "scene": (self.scene.thumbnail.tolist(), self.scene.unrest) if self.scene else None,
            "exits": [(n, t.exit.to_json()) for n, t in self.tracks.items() if t.exit],
        }

    @classmethod
    def from_json(cls, fields: LinkerState) -> Linker:
        """Restore a linker from what `to_json` returned."""
        exits = {number: End.from_json(state) for number, state in fields.get("exits", [])}
        tracks = {
            number: _OpenTrack(stop, np.array(box, np.float32), np.array(look, np.float32), exits.get(number))
            for number, stop, box, look in fields["people"]
        }
        scene = Scene(np.array(stored[0], np.uint8), stored[1]) if (stored := fields["scene"]) else None
        return cls(tracks, fields["count"], scene)


def _is_replaced(track: _OpenTrack, tracklet: Tracklet, first_frame: int, clock: FrameClock) -> bool:
    """Whether the tracklet shows another face than the track ended on, where a follower saw a change or none looked."""
    if track.exit is None or tracklet.entry is None:
        return False
    abrupt = track.exit.abrupt or tracklet.entry.abrupt
    gap = clock.edges[tracklet.span.start] - clock.edges[track.stop]
    between_chunks = track.stop <= first_frame and gap < 2 * FLASH_SECONDS
    if not (abrupt or between_chunks):
        return False
    unlike = track.exit.unlikeness(tracklet.entry) > (_AFTER_REPLACEMENT if abrupt else 1)
    return unlike or track.exit.dissolves_into(tracklet.entry)


def _cost(track: _OpenTrack, span: Span, look: Look, clock: FrameClock) -> float:
    """Unlikeness, raised by a change of place or size and lowered where one box takes over from the other."""
    if span.stop <= track.stop:
        return np.inf
    box = span.boxes[max(track.stop - span.start, 0)]
    gap = clock.edges[span.start] - clock.edges[track.stop]
    takes_over = overlap(box, track.box) > 0.5
    heights = float(np.linalg.norm(centres(box) - centres(track.box)) / track.box[3])
    if gap < -_BRIDGE_SECONDS or (gap <= 0 and not takes_over) or heights > 1.5 + 6 * max(gap, 0):
        return np.inf
    resized = abs(float(np.log(box[3] / track.box[3])))
    bonus = 0.15 * (takes_over and gap < _BRIDGE_SECONDS)
    return person_distance(track.look, look) + 0.05 * min(heights, 3) + 0.3 * resized - bonus


def _continuing(track: _OpenTrack, span: Span, clock: FrameClock) -> Span:
    """The span, made to follow on from the track's last box without a jump or an overlap."""
    missing = span.start - track.stop
    if clock.edges[span.start] - clock.edges[track.stop] > _BRIDGE_SECONDS:
        return span
    if missing > 0:
        bridge = np.linspace(track.box, span.boxes[0], missing + 2, dtype=np.float32)[1:-1]
        return Span(track.stop, np.concatenate([bridge, span.boxes]))
    boxes = span.boxes[-missing:]
    if abs(np.log(boxes[0, 3] / track.box[3])) > _LEAST_JUMP:
        return Span(track.stop, boxes)
    fade = np.clip(1 - np.arange(1, len(boxes) + 1, dtype=np.float32) / _SETTLE_FRAMES, 0, 1)
    return Span(track.stop, boxes + fade[:, None] * (track.box - boxes[0]))
