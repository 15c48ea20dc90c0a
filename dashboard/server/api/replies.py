"""The JSON with which the routes answer. `web/core/types.js` describes the same shapes."""

from typing import NotRequired, TypedDict

from db.models import JobState, TrackKind, VideoState
from vvad.timeline import Label

Piece = tuple[int, int, str, str]
"""A segment's start, stop and label, and a word for its provenance."""


class LabelPatch(TypedDict):
    """The segments that a range of a track now has."""

    track: int
    start: int
    stop: int
    pieces: list[Piece]


class SpeakerPatch(TypedDict):
    """The name that a track now has."""

    track: int
    speaker: str | None


Patch = LabelPatch | SpeakerPatch


class HistoryStep(TypedDict):
    """A change that undo or redo would reach."""

    key: str
    summary: str
    patches: list[list[Patch | None]] | None
    """What undoing it and redoing it do, if the page can show that by itself."""


class RemovedFace(TypedDict):
    """A face that is out of sight, and can be brought back."""

    id: int
    number: int


class VideoFacts(TypedDict):
    """All about a video but its tracks."""

    id: int
    name: str
    synthetic: bool
    state: VideoState
    frames: int
    width: int
    height: int
    hasSound: bool
    soundTrack: int
    boxesRevision: int
    removed: list[RemovedFace]
    heirs: dict[int, int]
    """For each track that was merged away or whose split was undone, the one that took its frames."""


class TrackFacts(TypedDict):
    """A track with its labels, and the ranges of frames in which it is `present`."""

    id: int
    number: int
    kind: TrackKind
    speaker: str | None
    person: int
    confidence: float | None
    splitFrom: int | None
    present: list[tuple[int, int]]
    pieces: list[Piece]


class VideoUpdate(TypedDict):
    """What brings a page up to `revision`: either `patches`, or the whole `video` with its `tracks`."""

    revision: int
    history: NotRequired[dict[str, list[HistoryStep]]]
    """The steps under "undo" and "redo". It is left out if the page is up to date."""
    patches: NotRequired[list[Patch | None]]
    video: NotRequired[VideoFacts]
    tracks: NotRequired[list[TrackFacts]]


class VideoReply(VideoUpdate):
    """An update, with the facts that can change while the revision does not."""

    project: str
    playable: bool
    problem: str | None
    done: bool


class Names(TypedDict):
    """What helps to name a video's people."""

    speakers: list[str]
    """Every name in the project."""
    offers: dict[int, str]
    """By person, the speaker from another video whom they look like."""


class VideoName(TypedDict):
    """A video in the labeller's search."""

    id: int
    name: str


class TrackBoxes(TypedDict):
    """A track's boxes in consecutive frames."""

    track: int
    start: int
    boxes: list[list[float]]


class SuggestionLane(TypedDict):
    """A method's scores for a track, and the segments that they suggest."""

    track: int
    start: int
    notice: str
    scores: str
    """There is a byte for each frame, from 0 to 254, in Base64."""
    segments: list[tuple[int, int, Label]]


class JobProgress(TypedDict):
    """How a job stands. Only one that is running has the `share` that is done."""

    state: JobState
    message: str
    share: NotRequired[float]
