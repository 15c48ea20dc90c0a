"""Joining tracklets into one track for each person in each shot, a chunk at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from vvad.faces.appearance import Look, person_distance
from vvad.faces.shots import Scene
from vvad.faces.tracking import ChunkFaces
from vvad.timeline import FrameClock
from vvad.tracks import Boxes, Span, centres, overlap

_BRIDGE_SECONDS = 1.0
"""A loss up to this long is filled with boxes. A longer one stays a gap in the track."""
_FORGET_SECONDS = 60.0
_MOST_COST = 0.62
_SETTLE_FRAMES = 12
_LEAST_JUMP = 0.25
"""A greater change in the logarithm of a face's height is real, as when a phone is turned, and is not faded."""


@dataclass
class _Person:
    stop: int
    box: Boxes
    look: Look


@dataclass
class Linker:
    """Who has been seen in the current shot. It can be stored, so that a long video resumes where it stopped."""

    people: dict[int, _Person] = field(default_factory=dict)
    count: int = 0
    scene: Scene | None = None

    def link(self, faces: ChunkFaces, first_frame: int, clock: FrameClock) -> list[tuple[int, Span]]:
        """The chunk's boxes, each span with its person's number, counted from 0 in order of appearance."""
        if self.scene is not None and faces.opening is not None and self.scene.advance(faces.opening)[1]:
            self.people.clear()
        self.scene = faces.closing or self.scene
        linked = []
        for start, stop in pairwise([0, *faces.cuts, np.inf]):
            if start:
                self.people.clear()
            sightings = [
                (Span(first_frame + tracklet.span.start, tracklet.span.boxes), tracklet.look)
                for tracklet in faces.tracklets
                if start <= tracklet.span.start < stop
            ]
            for frame in sorted({span.start for span, _ in sightings}):
                linked += self._assign([s for s in sightings if s[0].start == frame], clock)
        return linked

    def _assign(self, sightings: list[tuple[Span, Look]], clock: FrameClock) -> list[tuple[int, Span]]:
        """Sightings that start together take the people they best match; the rest are new, from left to right."""
        now = clock.edges[sightings[0][0].start]
        self.people = {n: p for n, p in self.people.items() if now - clock.edges[p.stop] < _FORGET_SECONDS}
        sightings.sort(key=lambda sighting: float(sighting[0].boxes[0, 0]))
        costs = [
            (_cost(person, span, look, clock), index, number)
            for index, (span, look) in enumerate(sightings)
            for number, person in self.people.items()
        ]
        matches: dict[int, int] = {}
        for cost, index, number in sorted(costs):
            if cost < _MOST_COST and index not in matches and number not in matches.values():
                matches[index] = number
        linked = []
        for index, (span, look) in enumerate(sightings):
            if index in matches:
                number = matches[index]
                span, look = (
                    _continuing(self.people[number], span, clock),
                    (look + self.people[number].look) / 2,
                )
            else:
                number, self.count = self.count, self.count + 1
            self.people[number] = _Person(span.stop, span.boxes[-1], look)
            linked.append((number, span))
        return linked

    def to_json(self) -> dict[str, Any]:
        return {
            "people": [[n, p.stop, p.box.tolist(), p.look.tolist()] for n, p in self.people.items()],
            "count": self.count,
            "scene": self.scene and [self.scene.thumbnail.tolist(), self.scene.unrest],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Linker:
        people = {
            number: _Person(stop, np.array(box, np.float32), np.array(look, np.float32))
            for number, stop, box, look in fields["people"]
        }
        scene = fields["scene"] and Scene(np.array(fields["scene"][0], np.uint8), fields["scene"][1])
        return cls(people, fields["count"], scene)


def _cost(person: _Person, span: Span, look: Look, clock: FrameClock) -> float:
    """Unlikeness, raised by a change of place or size and lowered where one box takes over from the other."""
    if span.stop <= person.stop:
        return np.inf
    box = span.boxes[max(person.stop - span.start, 0)]
    gap = clock.edges[span.start] - clock.edges[person.stop]
    takes_over = overlap(box, person.box) > 0.5
    heights = float(np.linalg.norm(centres(box) - centres(person.box)) / person.box[3])
    if gap < -_BRIDGE_SECONDS or (gap <= 0 and not takes_over) or heights > 1.5 + 6 * max(gap, 0):
        return np.inf
    resized = abs(float(np.log(box[3] / person.box[3])))
    bonus = 0.15 * (takes_over and gap < _BRIDGE_SECONDS)
    return person_distance(person.look, look) + 0.05 * min(heights, 3) + 0.3 * resized - bonus


def _continuing(person: _Person, span: Span, clock: FrameClock) -> Span:
    """The span, made to follow on from the person's last box without a jump or an overlap."""
    missing = span.start - person.stop
    if clock.edges[span.start] - clock.edges[person.stop] > _BRIDGE_SECONDS:
        return span
    if missing > 0:
        bridge = np.linspace(person.box, span.boxes[0], missing + 2, dtype=np.float32)[1:-1]
        return Span(person.stop, np.concatenate([bridge, span.boxes]))
    boxes = span.boxes[-missing:]
    if abs(np.log(boxes[0, 3] / person.box[3])) > _LEAST_JUMP:
        return Span(person.stop, boxes)
    fade = np.clip(1 - np.arange(1, len(boxes) + 1, dtype=np.float32) / _SETTLE_FRAMES, 0, 1)
    return Span(person.stop, boxes + fade[:, None] * (person.box - boxes[0]))
