"""What a file says, before it is matched to a project. Its times become frames once the video is known."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TypedDict

from vvad.formats.naming import Hint, hint_in, is_numbered_voice
from vvad.formats.parsing.document import fault_in
from vvad.formats.read_options import USUAL_SCORE_COLUMN
from vvad.timeline import FrameClock, Origin
from vvad.tracks import Curve, Span
from vvad.video.indexed import Zero

_OVERRUN_SECONDS = 2
"""Sound and subtitles often outlast the picture a little."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about the files to read: a frame rate, the column of scores, and whether they are logits."""

    frame_rate: Fraction | None = None
    """The rate that Label Studio was configured with, where its export does not tell."""
    score_column: str = USUAL_SCORE_COLUMN
    logits: bool = False


@dataclass(frozen=True)
class Canvas:
    """The video that a recording is laid on."""

    path: Path
    """Of the file being read, for messages."""
    name: str
    clock: FrameClock
    width: int
    height: int
    offset: Fraction = Fraction(0)
    """The file's time at which the video starts, if the user says that the video is a cut."""
    lead: Fraction = Fraction(0)
    """The seconds from that start, as the file's format counts it, to the first frame."""
    one_of_several: bool = False
    """Whether the file's timeline is also that of other videos."""

    @property
    def first_frame(self) -> Fraction:
        """Return the file's time at the video's first frame."""
        return self.offset + self.lead

    @property
    def is_part(self) -> bool:
        """Say whether the video is known to show only a part of the file's time, which may run past both its ends."""
        return bool(self.offset) or self.one_of_several

    def frames(self, start: Fraction, end: Fraction, line: int | None = None) -> tuple[int, int]:
        """Return the range of frames between two of the file's times. Times that cannot be this video's are refused."""
        if end < start:
            raise fault_in(
                self.path, f"it ends at {float(end):g} s, before it starts at {float(start):g} s", line
            )
        self.check_times(float(start), float(end), line)
        return self.within(start, end)

    def within(self, start: Fraction, end: Fraction) -> tuple[int, int]:
        """Return the range of frames in the part of this time that the video has, which may be empty."""
        longest = Fraction(int(self.clock.duration) + 1)
        start, end = (min(max(time - self.first_frame, Fraction(0)), longest) for time in (start, end))
        return self.clock.frames_between(start, end)

    def check_times(self, first: float, last: float, line: int | None) -> None:
        """Refuse times that lie well outside the video, unless it is known to be a part."""
        lead = float(self.lead)
        earliest, latest = min(lead, 0) - _OVERRUN_SECONDS, lead + self.clock.duration + _OVERRUN_SECONDS
        if not self.is_part and not earliest <= first <= last <= latest:
            raise fault_in(
                self.path,
                f"it runs from {first:g} to {last:g} s, but {self.name} lasts {self.clock.duration:.2f} s; "
                "check that it is about this video and counts seconds, or if the video is a cut, give the "
                "time at which it starts with --offset",
                line,
            )

    def check_frames(self, first: int, last: int, line: int | None = None) -> None:
        """Refuse frame numbers that lie outside the video. Decoders differ by a frame or two at a video's end."""
        if first < 0 or last > len(self.clock) + 2:
            raise fault_in(
                self.path,
                f"it names frame {first if first < 0 else last}, but {self.name} has frames 0 to {len(self.clock) - 1}",
                line,
            )


@dataclass(frozen=True, slots=True)
class Mark:
    """Frames `start` to `stop - 1`, with the file's own word for them."""

    start: int
    stop: int
    text: str
    line: int | None = None
    author: str = ""
    origin: Origin = Origin.IMPORTED
    method: str | None = None


@dataclass(frozen=True)
class Content:
    """What a tier says once it is laid on a video's frames: marks, boxes and scores."""

    marks: list[Mark] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    scores: Curve | None = None
    examined: list[tuple[int, int]] = field(default_factory=list)
    """Frames that are silent unless they are marked."""
    too_short: int = 0
    """How many of its marks lie within the video, but hold no frame."""


class Wording(Enum):
    """What kind of words a tier has."""

    UNKNOWN = auto()
    LABELS = auto()
    TRANSCRIPT = auto()


@dataclass(frozen=True)
class Tier:
    """All that a file says of one face or voice."""

    name: str
    place: Callable[[Canvas], Content]
    hint: Hint = field(default_factory=Hint)
    detector: str | None = None
    has_boxes: bool = False
    wording: Wording = Wording.UNKNOWN
    settled: bool = False
    """Whether a user had said whose this track is. Only `dataset.json` tells."""


@dataclass(frozen=True)
class Link:
    """One of the videos that share a file's timeline."""

    name: str
    origin: Fraction
    """The video's own time at the start of that timeline, in seconds."""


class VideoFacts(TypedDict, total=False):
    """What `dataset.json` says of a video itself. It has all of these, and other formats have none."""

    fingerprint: str
    frames: int
    split: str | None
    assisted_by: list[str]


@dataclass(frozen=True)
class Recording:
    """All that a file says of one video."""

    path: Path
    name: str | None
    """None if only the file's own name tells."""
    tiers: list[Tier]
    foreign: bool = False
    """Whether the name is a path on another machine, whose folders may mean nothing here."""
    is_scores: bool = False
    facts: VideoFacts | None = None
    """Only our own JSON has these. Such a recording is restored exactly."""
    unread: Sequence[str] = ()
    """The kinds of content that the file has and that are passed over, such as “point events”."""
    zero: Zero = Zero.FIRST_FRAME
    """The moment from which its times count."""
    links: Sequence[Link] = ()
    """The videos that it may be laid on, of which `name` is the first."""
    doubtful_offset: Fraction = Fraction(0)
    """Seconds that may or may not have been added to its times. Only the user can tell."""


@dataclass(frozen=True, slots=True)
class Interval:
    """A mark that is still in the file's units: seconds, or for a table of frame numbers, frames."""

    start: Fraction
    end: Fraction
    text: str
    line: int | None = None
    source: tuple[str, Origin, str | None] = ("", Origin.IMPORTED, None)


def timed_tier(name: str, intervals: Sequence[Interval], hint: Hint | None = None) -> Tier:
    """Return a tier of intervals in seconds. Without a `hint`, its name says whose they are."""
    return Tier(name, partial(place_intervals, intervals), hint or hint_in(name) or Hint())


def voice_tiers(intervals: Iterable[tuple[str, Interval]]) -> list[Tier]:
    """Return a tier for each face or person that these intervals belong to, and one for those of nobody."""
    tiers = defaultdict(list)
    for whose, interval in intervals:
        tiers[whose].append(interval)
    unnamed = "unnamed" if len(tiers) > 1 else ""
    return [timed_tier(whose or unnamed, spoken, voice_hint(whose)) for whose, spoken in tiers.items()]


def voice_hint(whose: str) -> Hint:
    """Return what the name of a face or person says."""
    return hint_in(whose) or (Hint(voice=whose) if is_numbered_voice(whose) else Hint(speaker=whose or None))


def place_intervals(intervals: Sequence[Interval], canvas: Canvas) -> Content:
    """Lay intervals in seconds on the video's frames. A point, or one that holds no frame's middle, marks nothing."""
    placed = [(canvas.frames(i.start, i.end, i.line), i) for i in intervals]
    return Content(
        [Mark(a, b, i.text, i.line, *i.source) for (a, b), i in placed if a < b],
        too_short=sum(a == b < len(canvas.clock) and i.start >= canvas.first_frame for (a, b), i in placed),
    )


def sidecar(path: Path, suffix: str, *other_names: str) -> Path | None:
    """Return the file beside this one with its stem and that suffix, or else with one of the other names."""
    names = (path.stem + suffix, path.stem + suffix.upper(), *other_names)
    return next(filter(os.path.isfile, map(path.parent.joinpath, names)), None)
