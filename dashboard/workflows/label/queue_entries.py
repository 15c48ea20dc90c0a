"""The entries of a review queue. `web/review/reviewer.js` describes the same shape."""

from typing import TypedDict

from vvad.timeline import Label

MOST_QUEUED = 300

_Context = TypedDict("_Context", {"from": int, "to": int})


class QueuedStretch(_Context):
    """Frames `start` to `stop - 1` of a track, which are to be decided while `from` to `to - 1` are shown."""

    video: int
    track: int
    face: int
    start: int
    stop: int
    reason: str
    truth: int
    """What the frames are labelled: 1 is speaking, 0 silent, and `UNSCORED` anything else."""


class OtherSpeaker(TypedDict):
    """A track of somebody else who is labelled speaking during a stretch, with its labels around that."""

    track: int
    who: str
    labels: list[tuple[int, int, Label]]


class QueueEntry(QueuedStretch):
    """A queued stretch with the name that its video has today, and the labels that are now around it."""

    name: str
    who: str
    """The track's person, such as “Person 3 (Host)”."""
    labels: list[tuple[int, int, Label]]
    others: list[OtherSpeaker]
    """It is empty unless they are why the stretch is queued."""


class StoredEntry(QueuedStretch):
    """A stretch that methods doubt, as the queue's file holds it."""

    worth: float
    scores: list[list[float]]
    """There is a row for each of the queue's methods, over the frames that are shown."""


class ScoredEntry(QueueEntry, StoredEntry):
    """A stretch that methods doubt, as it stands today."""


class Dispute(QueueEntry):
    """A stretch on which annotators disagree."""

    answers: dict[str, list[tuple[int, int, Label]]]
    """Each annotator's labels around it, by name."""


class ReviewQueue(TypedDict):
    """The stretches that these methods doubt, with the one that is most worth a look first."""

    key: str
    """It differs each time that the queue is ordered."""
    methods: list[str]
    batch: str
    """The latest batch of accepted suggestions that stood when it was ordered, if any did."""
    more: int
    """How many further stretches it had no room for."""
    entries: list[ScoredEntry]
