"""The tables. A change here needs a migration in `migrations/versions`."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, TypedDict

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    JSON,
    BigInteger,
    CheckConstraint,
    Enum,
    ForeignKey,
    Index,
    MetaData,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from db.columns import Array, FilePath, now
from vvad.results import MethodResults, ProtocolRecord
from vvad.sync.verdict import Sync
from vvad.timeline import Label, Origin

REFERENCE_LAYER = 1
"""The id of the owner's layer, which evaluation and export read by default. The first migration creates it."""

_PERMANENT_IDS = {"sqlite_autoincrement": True}


class VideoState(StrEnum):
    """How far a video is in being prepared, or why it cannot be used."""

    PREPARING = "preparing"
    READY = "ready"
    FAILED = "failed"
    REPLACED = "replaced"
    """Another file now lies at its path. It is kept for its labels, and comes back if its file does."""


class TrackKind(StrEnum):
    """What a track follows: a face, the whole picture, or speech by somebody who is not in view."""

    FACE = "face"
    WHOLE_FRAME = "whole-frame"
    OFF_SCREEN = "off-screen"


class ChangeState(StrEnum):
    """Whether a logged change stands, and whether undo or redo can still reach it."""

    DONE = "done"
    UNDONE = "undone"
    FINAL = "final"
    """Neither undone nor redone from now on: an undo or redo itself, or an undone edit that was built over."""


class JobState(StrEnum):
    """Whether a background job is waiting or running, or how it ended."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class VideoLayout(TypedDict, total=False):
    """How a video's file is laid out: the fields of a `Source`, of which these are read by name, and two more."""

    width: int
    height: int
    has_sound: bool
    cut_short: bool
    sound_tracks: list[object]
    """Version 0.1.0 stored neither this nor `sound_track`."""
    sound_track: int | None
    chunk_starts: Sequence[int]
    origin: int


class TrackingState(TypedDict):
    """What the tracker needs to go on with a video's next chunk."""

    linker: Any
    """A `LinkerState`, which only the tracker reads."""
    tracks: list[int]
    """The id of each of the linker's tracks."""


class Base(DeclarativeBase):
    """The base of all tables. It gives each an `id`, and names constraints so that migrations can find them."""

    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        Path: FilePath,
        dict[str, object]: JSON,
        list[str]: JSON,
        list[Any]: JSON,
        StrEnum: Enum(
            StrEnum, native_enum=False, length=16, values_callable=lambda words: [w.value for w in words]
        ),
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Identity(Base):
    """One row, with a random key that tells this project's unsent edits in a browser from another's."""

    __tablename__ = "identity"

    key: Mapped[str]


class Dataset(Base):
    """A folder of videos that was added. It is `synthetic` if the demo drew them."""

    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    root: Mapped[Path]
    synthetic: Mapped[bool] = mapped_column(default=False)


class Speaker(Base):
    """A name that is given to tracks, across videos."""

    __tablename__ = "speakers"

    name: Mapped[str] = mapped_column(unique=True)


class Video(Base):
    """A video file, with what identifies it and the frame clock of the part that has been prepared."""

    __tablename__ = "videos"
    __table_args__ = _PERMANENT_IDS

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    split: Mapped[str | None]
    name: Mapped[str] = mapped_column(unique=True)
    path: Mapped[Path] = mapped_column(index=True)
    """Relative if the file lies within the project, so that a project can move."""
    fingerprint: Mapped[str] = mapped_column(index=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)
    state: Mapped[VideoState] = mapped_column(default=VideoState.PREPARING)
    problem: Mapped[str | None]
    labels_imported: Mapped[bool] = mapped_column(default=False)
    """Whether labels from beside the file have been read. They are read once, so that erasing them lasts."""
    assisted_by: Mapped[list[str]] = mapped_column(default=list)
    """The methods that assisted any change that stands. `db.history.changes` keeps it up to date."""
    revision: Mapped[int] = mapped_column(default=0)
    """Rises with each change to the video's frames, tracks or labels."""
    boxes_revision: Mapped[int] = mapped_column(default=0)
    """Rises with each change to its boxes, which scores depend on."""

    # All of these describe the part that has been prepared so far.
    frame_count: Mapped[int] = mapped_column(default=0)
    duration: Mapped[float] = mapped_column(default=0)
    layout: Mapped[VideoLayout | None] = mapped_column(JSON, deferred=True)
    ticks: Mapped[NDArray[np.int64] | None] = mapped_column(Array("<i8"), deferred=True)
    tick_seconds: Mapped[str | None]
    """A fraction, as text."""
    tracking: Mapped[TrackingState | None] = mapped_column(JSON, deferred=True)

    # These are read and written as `sync`.
    sound_offset: Mapped[float | None]
    sync_confidence: Mapped[float | None]
    dubbed: Mapped[bool] = mapped_column(default=False, server_default=false())

    dataset: Mapped[Dataset] = relationship()

    @property
    def sync(self) -> Sync | None:
        """Return what was found of its sound and lips, or None if they have not been checked."""
        return (
            None
            if self.sync_confidence is None
            else Sync(self.sound_offset, self.sync_confidence, self.dubbed)
        )

    @sync.setter
    def sync(self, found: Sync | None) -> None:
        self.sound_offset, self.sync_confidence, self.dubbed = (
            astuple(found) if found else (None, None, False)
        )


class Track(Base):
    """One face in one shot, as a rule. Users know it by its `number`, which counts from 1 in each video."""

    __tablename__ = "tracks"
    __table_args__ = (UniqueConstraint("video_id", "number"), _PERMANENT_IDS)

    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"))
    number: Mapped[int]
    kind: Mapped[TrackKind] = mapped_column(default=TrackKind.FACE)
    detector: Mapped[str | None]
    speaker_id: Mapped[int | None] = mapped_column(ForeignKey("speakers.id"), index=True)
    removed: Mapped[bool] = mapped_column(default=False)
    """A removed track keeps its boxes and labels, out of sight, so that it can come back."""
    merged_into: Mapped[int | None] = mapped_column(ForeignKey("tracks.id", ondelete="SET NULL"), index=True)
    split_from: Mapped[int | None]
    """The id of the track whose later frames this one took. The two are only ever deleted together."""
    person: Mapped[int] = mapped_column(server_default="0")
    """The number of its group in the video. Groups with one speaker are one person: see `vvad.people.numbering`."""
    settled: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether a user has said whose it is. Grouping leaves such a track alone, as it does one with a speaker."""
    confidence: Mapped[float | None]
    """From 0 to 1, how well it fitted its person when it was last grouped."""

    speaker: Mapped[Speaker | None] = relationship(lazy="joined")


class BoxRun(Base):
    """A track's boxes in consecutive frames."""

    __tablename__ = "boxes"
    __table_args__ = (Index(None, "track_id", "start"),)

    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"))
    start: Mapped[int]
    stop: Mapped[int]
    boxes: Mapped[NDArray[np.float32]] = mapped_column(Array("<f4", (4,)))


class Layer(Base):
    """A separate set of labels over the same tracks: the reference's, or one annotator's."""

    __tablename__ = "layers"

    name: Mapped[str] = mapped_column(unique=True)
    annotator: Mapped[str | None]
    """None for the reference layer."""
    secret_hash: Mapped[str | None] = mapped_column(index=True)
    """Of the secret in the annotator's invitation; None once it is revoked."""
    blind: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether suggestions are kept from them."""


class Assignment(Base):
    """A video that is an annotator's to label, or that they have marked done."""

    __tablename__ = "assignments"
    __table_args__ = (UniqueConstraint("layer_id", "video_id"),)

    layer_id: Mapped[int] = mapped_column(ForeignKey("layers.id"))
    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    assigned: Mapped[bool] = mapped_column(default=False)
    done: Mapped[bool] = mapped_column(default=False)


class SegmentRow(Base):
    """A label on frames `start` to `stop - 1` of a track, in one layer, with its provenance."""

    __tablename__ = "segments"
    __table_args__ = (
        Index(None, "track_id", "layer_id", "start"),
        CheckConstraint("0 <= start AND start < stop", name="range"),
    )

    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id"))
    layer_id: Mapped[int] = mapped_column(ForeignKey("layers.id"))
    start: Mapped[int]
    stop: Mapped[int]
    label: Mapped[Label]
    author: Mapped[str]
    origin: Mapped[Origin]
    method: Mapped[str | None]


class Review(Base):
    """A stretch that a person has looked at in the review queue."""

    __tablename__ = "reviews"

    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), index=True)
    start: Mapped[int]
    stop: Mapped[int]


class Import(Base):
    """Files that were imported together. Their changes have an author of their own, so they are undone as one."""

    __tablename__ = "imports"
    __table_args__ = _PERMANENT_IDS

    title: Mapped[str]
    summary: Mapped[str]
    undone: Mapped[bool] = mapped_column(default=False)
    statement: Mapped[dict[str, object] | None] = mapped_column(deferred=True)
    """By video, what the files said, new or not, so that it outlasts the undoing of an earlier import."""
    made: Mapped[datetime] = mapped_column(default=now)


class ImportedScores(Base):
    """Another program's scores for consecutive frames of a face, with its own boxes if it gave any."""

    __tablename__ = "given_scores"
    __table_args__ = (Index(None, "method", "video_id"),)

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), index=True)
    method: Mapped[str]
    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"))
    track_id: Mapped[int | None] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"))
    """Only for scores without boxes. The others are matched to faces whenever they are used."""
    start: Mapped[int]
    scores: Mapped[NDArray[np.float32]] = mapped_column(Array("<f4"))
    boxes: Mapped[NDArray[np.float32] | None] = mapped_column(Array("<f4", (4,)))


class Change(Base):
    """One atomic edit of a video. `key` is made by the client, so that a retry is known for what it is."""

    __tablename__ = "changes"
    __table_args__ = (
        Index(None, "video_id", "revision"),
        Index(None, "video_id", "author", "state", "revision"),
    )

    key: Mapped[str] = mapped_column(unique=True)
    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"))
    revision: Mapped[int]
    author: Mapped[str]
    summary: Mapped[str]
    state: Mapped[ChangeState]
    operations: Mapped[list[Any]] = mapped_column(deferred=True)
    inverse: Mapped[list[Any]] = mapped_column(deferred=True)
    assisted_by: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    """The methods whose suggestions, scores or features were in view when it was made."""
    made: Mapped[datetime] = mapped_column(default=now)


class Run(Base):
    """One method's cross-validation. Runs that were made together share a `comparison` key."""

    __tablename__ = "runs"
    __table_args__ = _PERMANENT_IDS

    comparison: Mapped[str] = mapped_column(index=True)
    method: Mapped[str]
    parameters: Mapped[dict[str, object]]
    seed: Mapped[int]
    protocol: Mapped[ProtocolRecord] = mapped_column(JSON)
    """Which data was used, and how it was divided."""
    snapshot: Mapped[str]
    """A hash of the labels, boxes and speakers that the run saw."""
    results: Mapped[MethodResults] = mapped_column(JSON)
    made: Mapped[datetime] = mapped_column(default=now)


class RunScores(Base):
    """A run's held-out scores on consecutive frames of a track, with the truth they were judged by."""

    __tablename__ = "run_scores"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), index=True)
    fold: Mapped[int]
    start: Mapped[int]
    scores: Mapped[NDArray[np.float32]] = mapped_column(Array("<f4"))
    truth: Mapped[NDArray[np.int8]] = mapped_column(Array("i1"))
    counted: Mapped[NDArray[np.bool_]] = mapped_column(Array("?"))
    """The frames that are labelled and outside the collar."""


class Job(Base):
    """A workflow that the server runs in the background. Its `arguments` let the next server resume it."""

    __tablename__ = "jobs"

    kind: Mapped[str]
    title: Mapped[str]
    arguments: Mapped[dict[str, object]]
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    messages: Mapped[list[str]] = mapped_column(default=list)
    """What went wrong, a line each."""
    outcome: Mapped[str | None]
    """What the job had to say when it ended well."""
    dismissed: Mapped[bool] = mapped_column(default=False)
    made: Mapped[datetime] = mapped_column(default=now)
