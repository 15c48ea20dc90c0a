"""A labelled video as the exchange formats see it."""

from dataclasses import dataclass

from vvad.timeline import FrameClock, Segment
from vvad.tracks import Span


@dataclass(frozen=True)
class FaceRecord:
    number: int
    kind: str
    detector: str | None
    speaker: str | None
    segments: list[Segment]
    spans: list[Span]
    """Empty for a format that does not ask for boxes."""


@dataclass(frozen=True)
class VideoRecord:
    name: str
    dataset: str
    synthetic: bool
    split: str | None
    fingerprint: str
    width: int
    height: int
    clock: FrameClock
    assisted_by: list[str]
    faces: list[FaceRecord]
