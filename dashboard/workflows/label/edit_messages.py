"""Edits as pages send them. They may have waited in a browser through an upgrade, so a new field needs a default."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from vvad.timeline import Label

Id = Annotated[int, Field(ge=0, lt=2**31)]
Frame = Annotated[int, Field(ge=0, lt=2**31)]
Pixel = Annotated[float, Field(gt=-1e5, lt=1e5)]
Side = Annotated[float, Field(ge=4, lt=1e5)]
Box = tuple[Pixel, Pixel, Side, Side]
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Edit(BaseModel):
    key: Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\x00]*$")]
    video: Id


class Step(_Edit):
    """Undo the author's latest edit of the video, or redo the one that was undone last."""

    type: Literal["undo", "redo"]
    target: str | None = None
    """The key of the edit that is meant, so that a second press takes back nothing more. None means the latest."""


class AddWholeFrame(_Edit):
    """Add a lane for the whole picture, if the video has none."""

    type: Literal["whole-frame"]


class Done(_Edit):
    """Mark the video as done by this annotator, or as not done."""

    type: Literal["done"]
    done: bool


class _OnTrack(_Edit):
    track: Id


class _OnTracks(_OnTrack):
    others: list[Id] = []
    """Further tracks, which are treated as `track` is."""


class TrackStrokes(BaseModel):
    """Ranges of one track's frames to label or to erase."""

    track: Id
    strokes: Annotated[list[tuple[Frame, Frame, Label | None]], Field(min_length=1)]
    """A label of None erases. Erasing comes first, and the rest must be in order."""
    off_screen: bool = False
    """Whether they are for the off-screen speech of this track's person, which may have no track yet."""


class Paint(_Edit, TrackStrokes):
    """Label or erase ranges of frames. With `keep`, only frames without a label change."""

    type: Literal["paint"]
    also: list[TrackStrokes] = []
    """The strokes on further tracks, such as the same person's in other shots."""
    keep: bool = False
    accepted_from: Name | None = None
    in_view: Name | None = None
    """The source of the suggestions that were shown at the time."""
    suggested: tuple[Frame, Frame] | None = None
    """If a person widened the suggestion before accepting it, the frames that the method itself offered."""
    boxes_revision: Id | None = None
    """Of the faces as the page showed them. If they have been split since, the strokes follow their frames."""


class Review(_OnTrack):
    """Decide a stretch from the review queue."""

    type: Literal["review"]
    start: Frame
    stop: Frame
    label: Label | None
    """None leaves the labels as they are. Either way, the stretch is not queued again."""
    methods: Annotated[list[Name], Field(max_length=100)]
    """Those whose scores were in view."""
    shown: list[tuple[Frame, Frame, Label]] | None = None
    """The labels that the page showed. A decision never replaces any other."""


class SplitSegment(_OnTrack):
    """Cut the segment at `frame` in two, each with the same label."""

    type: Literal["split-segment"]
    frame: Frame
    instead_of: Frame | None = None
    """An earlier cut, which moves to `frame`."""


class SplitFace(_OnTrack):
    """Give a track's frames from `frame` on to a new face."""

    type: Literal["split-face"]
    frame: Frame


class Speaker(_OnTracks):
    """Name the speaker of some tracks, and of those that are grouped with them. A blank name takes the name away."""

    type: Literal["speaker"]
    name: Name


class Move(_OnTracks):
    """Give tracks to the person of the track `to`, or with None to a new person."""

    type: Literal["move"]
    to: Id | None


class Presence(_OnTracks):
    """Take tracks out of sight, or bring them back."""

    type: Literal["remove", "restore"]


class Merge(_OnTrack):
    """Merge a track into the one with the id `into`."""

    type: Literal["merge"]
    into: Id


class MoveBox(_OnTrack):
    """Put the box of `frame` at `box`, and move those from `start` to `stop - 1` with it."""

    type: Literal["box"]
    frame: Frame
    start: Frame
    stop: Frame
    box: Box


TrackEdit = Review | SplitSegment | SplitFace | Speaker | Move | Presence | Merge | MoveBox
Edit = Step | Done | AddWholeFrame | Paint | TrackEdit
EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="type")])
