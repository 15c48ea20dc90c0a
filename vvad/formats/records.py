"""A labelled video as the exchange formats see it, and the place that they write it to."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import Literal, TextIO
from xml.etree.ElementTree import Element, ElementTree, indent

from vvad.formats.naming import tier_name
from vvad.tasks import Runner
from vvad.timeline import FrameClock, Segment, intersect, length
from vvad.tracks import Curve, Span
from vvad.video.indexed import IndexedVideo


@dataclass(frozen=True)
class FaceRecord:
    number: int
    kind: str
    detector: str | None
    speaker: str | None
    segments: list[Segment]
    present: list[tuple[int, int]]
    """The frames in which it has a box."""
    spans: list[Span]
    """Empty for a format that does not ask for boxes."""
    scores: Curve | None = None

    @property
    def title(self) -> str:
        return tier_name(self.number, self.kind, self.speaker)

    @property
    def frames_without_box(self) -> int:
        """Of those that are labelled."""
        return length(self.segments) - length(intersect(self.segments, self.present))


@dataclass(frozen=True)
class VideoRecord:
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

    @property
    def clock(self) -> FrameClock:
        return self.indexed.clock

    @property
    def width(self) -> int:
        return self.indexed.source.width

    @property
    def height(self) -> int:
        return self.indexed.source.height

    @property
    def labelled(self) -> bool:
        return any(face.segments for face in self.faces)

    def timed(self, face: FaceRecord) -> Iterator[tuple[float, float, Segment]]:
        """Each segment with its start and end in seconds, to the microsecond."""
        ends = (
            self.clock.edges[[frame for s in face.segments for frame in (s.start, s.stop)]].round(6).tolist()
        )
        return zip(ends[::2], ends[1::2], face.segments, strict=True)


@dataclass(frozen=True)
class WriteOptions:
    parquet: bool = False
    """For `frames`."""
    crops: bool = False
    """For `ava`: also the layout that TalkNet and LR-ASD train from."""
    scores: str | None = None
    """For `ava`: also this method's predictions."""
    region: Literal["face", "mouth"] = "face"
    size: tuple[int, int] | None = None
    window: float | None = None
    """For `clips`: seconds in each, instead of whole segments."""
    seed: int = 0
    """For dividing speakers among the splits."""

    def reads_video(self, name: str) -> bool:
        return name == "clips" or (name == "ava" and self.crops)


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

    def path(self, name: str) -> Path:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def open(self, name: str) -> TextIO:
        return self.path(name).open("w", encoding="utf-8", newline="")

    def write_xml(self, name: str, root: Element) -> None:
        indent(root)
        ElementTree(root).write(self.path(name), "UTF-8", xml_declaration=True)

    def way_to(self, video: VideoRecord) -> str:
        """From the video's own file in the export to the video, as a relative path."""
        source = video.indexed.source.path
        if self.destination is None or self.destination.absolute().drive != source.drive:
            return source.name
        return Path(os.path.relpath(source, (self.destination.resolve() / video.stem).parent)).as_posix()
