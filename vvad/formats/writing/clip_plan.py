"""Which frames of a video become clips. No picture is read, so a page can count the clips before they are cut."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from vvad.formats.naming import WHOLE_FRAME
from vvad.formats.records import NOT_IN_VIEW, FaceRecord, VideoRecord, WriteOptions
from vvad.timeline import UNSCORED, FrameClock, Label, Segment, crop, intersect, length, paint, runs

_ROUNDING_SECONDS = 1e-6


@dataclass(frozen=True)
class PlannedClip:
    """Frames `start` to `stop - 1` of one face, which are those of `core` and any padding."""

    video: VideoRecord
    face: FaceRecord
    start: int
    stop: int
    core: Segment
    """Its label is speaking or silent."""
    sources: list[Segment]
    """The stored segments that the core is made of."""
    overlap: float
    """The share of its frames in which someone else is heard."""

    @property
    def seconds(self) -> float:
        """Return the clip's length in seconds, with its padding."""
        return _seconds(self.video.clock, self.start, self.stop)


def plan_clips(video: VideoRecord, options: WriteOptions, left_out: Counter[str]) -> Iterator[PlannedClip]:
    """Yield the video's clips, and count in `left_out` the labelled frames that are in none."""
    voices = np.zeros(len(video.clock), np.int32)
    # A label on the whole frame is about the faces in it, and not about one more person.
    for face in (face for face in video.faces if face.kind != WHOLE_FRAME):
        _count(voices, face, 1)
    for face in (face for face in video.faces if face.segments):
        _count(voices, face, -1)
        yield from _clips_of(video, face, voices, options, left_out)
        _count(voices, face, 1)


def _count(voices: NDArray[np.int32], face: FaceRecord, change: int) -> None:
    for s in (*face.segments, *face.unchosen):
        if s.label == Label.SPEAKING:
            voices[s.start : s.stop] += change


def _seconds(clock: FrameClock, start: int, stop: int) -> float:
    return float(clock.edges[stop] - clock.edges[start])


def _clips_of(
    video: VideoRecord,
    face: FaceRecord,
    others: NDArray[np.int32],
    options: WriteOptions,
    left_out: Counter[str],
) -> Iterator[PlannedClip]:
    """`others` counts, for each frame, the other people who are heard."""
    # Padding stays where the face is in view, and is silent or unlabelled.
    taken = [(s.start, s.stop) for s in (*face.segments, *face.unchosen) if s.label != Label.SILENT]
    floors = sorted([stop for _, stop in taken] + [start for start, _ in face.present])
    ceilings = sorted([start for start, _ in taken] + [stop for _, stop in face.present])
    starts, stops = [s.start for s in face.segments], [s.stop for s in face.segments]
    for core in _cores(video.clock, face, others, options, left_out):
        start, stop = core.start, core.stop
        if options.padding and core.label == Label.SPEAKING:
            begin, end = video.clock.edges[[start, stop]].tolist()
            first, last = video.clock.frames_between(
                Fraction(begin - options.padding), Fraction(end + options.padding)
            )
            start = max(first, floors[bisect_right(floors, start) - 1])
            stop = min(last, ceilings[bisect_left(ceilings, stop)])
            if options.skip_overlap:
                start, stop = next(part for part in _alone(others, start, stop) if part[1] >= core.stop)
        near = face.segments[bisect_right(stops, core.start) : bisect_left(starts, core.stop)]
        overlap = float(np.mean(others[start:stop] > 0))
        yield PlannedClip(video, face, start, stop, core, crop(near, core.start, core.stop), overlap)


def _alone(others: NDArray[np.int32], start: int, stop: int) -> list[tuple[int, int]]:
    """The parts of the range in which nobody else is heard."""
    return [(start + a, start + b) for a, b in runs(others[start:stop] <= 0)]


def _cores(
    clock: FrameClock,
    face: FaceRecord,
    others: NDArray[np.int32],
    options: WriteOptions,
    left_out: Counter[str],
) -> list[Segment]:
    """Unbroken speech or silence, whoever labelled its parts. Lips that speak unheard count as speaking."""
    kept = face.segments

    def keep(segments: list[Segment], why_not_the_rest: str) -> list[Segment]:
        left_out[why_not_the_rest] += length(kept) - length(segments)
        return segments

    kept = keep(intersect(kept, face.present), NOT_IN_VIEW)
    plain = [
        Segment(s.start, s.stop, Label.SPEAKING if s.label.truth else Label.SILENT)
        for s in kept
        if s.label.truth != UNSCORED
    ]
    kept = keep(paint([], plain), "their label is ignore")
    if options.skip_overlap:
        silence = [s for s in kept if s.label == Label.SILENT]
        speech = (s for s in kept if s.label == Label.SPEAKING)
        alone = [s.over(*part) for s in speech for part in _alone(others, s.start, s.stop)]
        kept = keep(sorted(silence + alone), "someone else is heard in them")
    if options.window:
        step = max(round(options.window * len(clock) / clock.duration), 1)
        windows = [s.over(a, a + step) for s in kept for a in range(s.start, s.stop - step + 1, step)]
        return keep(windows, "they do not fill a window")
    least = (options.min_length or 0) - _ROUNDING_SECONDS
    return keep(
        [s for s in kept if _seconds(clock, s.start, s.stop) >= least], "their clip would be too short"
    )
