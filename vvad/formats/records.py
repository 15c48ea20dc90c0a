"""A labelled video as the exchange formats see it, and the place that they write it to."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, Literal, Self, TextIO
from xml.etree.ElementTree import Element, ElementTree, indent

from vvad.errors import WorkbenchError
from vvad.formats.naming import tier_name
from vvad.formats.registry import Format
from vvad.formats.write_options import CLIP_OPTIONS, REGION_SIZES
from vvad.people.labels import labels_of_person
from vvad.tasks import Runner
from vvad.timeline import FrameClock, Segment, inside, intersect, length
from vvad.tracks import Curve, Span
from vvad.video.indexed import IndexedVideo

NOT_IN_VIEW = "their face is not in view, or they are off-screen speech, and this format needs a box"
"""A reason in `Target.left_out`."""


@dataclass(frozen=True)
class FaceRecord:
    """One track of a video, with its labels and whatever else an export needs of it."""

    number: int
    kind: str
    detector: str | None
    speaker: str | None
    segments: list[Segment]
    present: list[tuple[int, int]]
    """The frames in which it has a box."""
    spans: list[Span]
    """Empty for a format that does not ask for boxes."""
    person: int | None
    """None for off-screen speech that has been given to no person."""
    settled: bool = False
    """Whether a user has said whose it is."""
    scores: Curve | None = None
    unchosen: list[Segment] = field(default_factory=list)
    """Its labels that the export does not take. They are never written, but they say who else is speaking."""
    wanted: bool = True
    """Whether the export takes its speaker. If not, it has neither name nor segments."""

    @property
    def frames_without_box(self) -> int:
        """Count the labelled frames in which it has no box."""
        return length(self.segments) - length(intersect(self.segments, self.present))


@dataclass(frozen=True)
class PersonRecord:
    """One person of a video, or its off-screen speech that is no person's, with the labels of all their tracks."""

    number: int | None
    speaker: str | None
    faces: list[FaceRecord]
    segments: list[Segment]
    present: list[tuple[int, int]]
    """The frames in which any of their tracks has a box."""

    @property
    def title(self) -> str:
        """Return the name of their tier, such as “Person 2 (Host)”."""
        return tier_name(self.number, self.speaker)


@dataclass(frozen=True)
class VideoRecord:
    """One video of an export, with its faces and the names that it goes by in files."""

    name: str
    stem: str
    """A relative path of its own, for formats with a file for each video."""
    identifier: str
    """One word of its own."""
    dataset: str
    synthetic: bool
    split: str | None
    fingerprint: str
    indexed: IndexedVideo
    assisted_by: list[str]
    faces: list[FaceRecord]
    lead: float = 0
    """The time of the first frame, in a format that counts from another zero."""
    sound_offset: float = 0.0
    """The seconds by which its clips' sound is to be moved earlier."""

    @property
    def clock(self) -> FrameClock:
        """Return the times of the video's frames."""
        return self.indexed.clock

    @property
    def width(self) -> int:
        """Return the picture's width as it is displayed, in pixels."""
        return self.indexed.source.width

    @property
    def height(self) -> int:
        """Return the picture's height as it is displayed, in pixels."""
        return self.indexed.source.height

    @property
    def labelled(self) -> bool:
        """Say whether any face has a label that the export takes."""
        return any(face.segments for face in self.faces)

    @property
    def labelled_frames(self) -> int:
        """Count the labelled frames of all its faces."""
        return sum(length(face.segments) for face in self.faces)

    @cached_property
    def people(self) -> list[PersonRecord]:
        """Return its people by number, and then any off-screen speech that is no person's."""
        tracks = defaultdict(list)
        for face in sorted(self.faces, key=lambda face: face.person or math.inf):
            tracks[face.person, face.speaker].append(face)
        return [
            PersonRecord(
                number,
                speaker,
                faces,
                labels_of_person([face.segments for face in faces]),
                inside((within for face in faces for within in face.present), 0, len(self.clock)),
            )
            for (number, speaker), faces in tracks.items()
        ]

    def seconds(self, frames: list[int]) -> list[float]:
        """Return when each of these frames starts, to the microsecond and never before zero."""
        return (self.clock.edges[frames] + self.lead).clip(0).round(6).tolist()

    def timed(self, whose: FaceRecord | PersonRecord) -> Iterator[tuple[float, float, Segment]]:
        """Yield the start and end in seconds, to the microsecond, and the segment, for each of their segments."""
        ends = self.seconds([frame for s in whose.segments for frame in (s.start, s.stop)])
        return zip(ends[::2], ends[1::2], whose.segments, strict=True)


@dataclass(frozen=True)
class WriteOptions:
    """A value for each of the formats' options. A format reads only its own.

    Parameters
    ----------
    parquet : bool, default False
        For "frames", whether to write Parquet in place of CSV.
    crops : bool, default False
        For "ava", whether to write the face crops and WAV files that TalkNet and LR-ASD train on.
    scores : str, optional
        For "ava", the method whose predictions are written for the official scorer.
    region : "face", "mouth" or "lips", default "face"
        For "clips", what is cut out. Lips are aligned to a mean face, at 25 frames a second.
    size : (int, int), optional
        A clip's width and height in pixels. By default it is the region's usual size.
    window : float, optional
        With this, clips are cut to this many seconds each, instead of one for each segment.
    seed : int, default 0
        The seed for dividing speakers among the splits.
    min_length : float, optional
        Clips shorter than this many seconds are left out. It does not go with `window`.
    padding : float, optional
        The seconds that are added before and after speech. It does not go with `window`.
    skip_overlap : bool, default False
        Whether to leave out the frames of speech in which someone else is labelled speaking.
    correct_sync : bool, default False
        For "clips", whether to move each video's sound into step with its lips, by the offset that is found.
    """

    parquet: bool = False
    crops: bool = False
    scores: str | None = None
    region: Literal["face", "mouth", "lips"] = "face"
    size: tuple[int, int] | None = None
    window: float | None = None
    seed: int = 0
    min_length: float | None = None
    padding: float | None = None
    skip_overlap: bool = False
    correct_sync: bool = False

    def __post_init__(self) -> None:
        if self.region not in REGION_SIZES:
            raise WorkbenchError(
                f"There is no region “{self.region}”. The regions are {', '.join(REGION_SIZES)}."
            )
        for option in CLIP_OPTIONS:
            value = getattr(self, option.name)
            if option.kind == "seconds" and not 0 <= (value or 0) < math.inf:
                raise WorkbenchError(f"{option.flag} must be a number of seconds above 0.")
            if value and option.not_with and getattr(self, option.not_with):
                raise WorkbenchError(f"{option.flag} cannot be used with --{option.not_with}.")

    @property
    def clip_size(self) -> tuple[int, int]:
        """Return the width and height that were asked for, or else those that are usual for the region."""
        return self.size or REGION_SIZES[self.region]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Build the options from a job's stored arguments, in which the size is a list."""
        size: dict[str, Any] = {"size": tuple(fields["size"])} if fields.get("size") else {}
        return cls(**fields | size)

    def cut_video(self, kind: Format) -> bool:
        """Return whether that format, with these options, cuts pictures and sound out of the videos."""
        return kind.cuts_video or any(
            getattr(self, option.name) for option in kind.options if option.cuts_video
        )


@dataclass
class Target:
    """An empty folder for one export."""

    folder: Path
    options: WriteOptions = field(default_factory=WriteOptions)
    destination: Path | None = None
    """Where the files will lie in the end, if that is known."""
    run: Runner = starmap
    report: Callable[[float], None] = lambda share: None
    left_out: Counter[str] = field(default_factory=Counter)
    """Labelled frames that the format cannot hold, by the reason."""
    notes: list[str] = field(default_factory=list)
    """What else the user must know to use the files, in sentences."""

    def path(self, name: str) -> Path:
        """Return the path of a file in the export, once its folders have been made."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def open(self, name: str) -> TextIO:
        """Open a file in the export for writing UTF-8 text, with line endings left as they are written."""
        return self.path(name).open("w", encoding="utf-8", newline="")

    def write_xml(self, name: str, root: Element, *, declaration: bool = True) -> None:
        """Indent the tree in place, and write it to a file in the export."""
        indent(root)
        ElementTree(root).write(self.path(name), "UTF-8", xml_declaration=declaration)

    def relative_path_to(self, video: VideoRecord) -> str:
        """Return the relative path from the video's own file in the export to the video.

        If the destination is unknown or on another drive, that is just the video's file name.
        """
        source = video.indexed.source.path
        if self.destination is None or self.destination.absolute().drive != source.drive:
            return source.name
        return Path(os.path.relpath(source, (self.destination.resolve() / video.stem).parent)).as_posix()
