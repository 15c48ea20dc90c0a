"""The unit in which features are computed, cached and scored: one face, unbroken, for about a minute at most."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.faces.crops import framing
from vvad.features.feature_set import STEP_RATE, FeatureSet
from vvad.tracks import Boxes, Span
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display, Image

PIECE_SECONDS = 60.0
CONTEXT_SECONDS = 2.0

_CROP_PIXELS = 1920 * 1088


@dataclass(frozen=True, eq=False)
class Stretch:
    """Frames `start` to `stop - 1` of a track, and in `seen` those with some context on either side."""

    track: int
    start: int
    stop: int
    seen: Span
    times: NDArray[np.float64]
    """The middle of each frame of `seen`, in seconds."""

    @cached_property
    def step_times(self) -> NDArray[np.float64]:
        return self.times[0] + np.arange(round((self.times[-1] - self.times[0]) * STEP_RATE) + 1) / STEP_RATE

    @cached_property
    def step_frames(self) -> NDArray[np.intp]:
        """The frame nearest to each step."""
        return self.seen.start + np.round(self.places).astype(np.intp)

    @cached_property
    def places(self) -> NDArray[np.float64]:
        """Where each step falls among the frames of `seen`, to a tenth of a frame."""
        return np.round(np.interp(self.step_times, self.times, np.arange(len(self.times))), 1)

    def to_frames(self, by_step: NDArray[np.floating]) -> NDArray[np.float32]:
        """A value for each step becomes one for each frame from `start` to `stop - 1`."""
        own = self.times[self.start - self.seen.start : self.stop - self.seen.start]
        return np.interp(own, self.step_times, by_step).astype(np.float32)


def pieces(video: IndexedVideo, tracks: dict[int, list[Span]]) -> list[list[Stretch]]:
    """The tracks' stretches, grouped by the piece of the video that holds them, so that it is decoded once."""
    clock = video.clock
    # A piece's context opens on a chunk's first frame where it can, so that little is decoded in vain.
    openings = clock.edges[list(video.chunk_starts)] + CONTEXT_SECONDS
    cuts = [0.0]
    while cuts[-1] + 1.25 * PIECE_SECONDS < clock.duration:
        aim = cuts[-1] + PIECE_SECONDS
        nearest = float(openings[np.abs(openings - aim).argmin()])
        cuts.append(nearest if abs(nearest - aim) < PIECE_SECONDS / 5 else aim)
    grouped = []
    for first, last in pairwise([*clock.frames_at(np.array(cuts)).tolist(), len(clock)]):
        early, late = clock.frames_at(
            clock.edges[[first, last]] + [1e-4 - CONTEXT_SECONDS, CONTEXT_SECONDS]
        ).tolist()
        group = []
        for track, spans in tracks.items():
            for span in spans:
                start, stop = max(span.start, first), min(span.stop, last)
                if start < stop:
                    a, b = max(span.start, early), min(span.stop, late + 1)
                    seen = Span(a, span.boxes[a - span.start : b - span.start])
                    group.append(Stretch(track, start, stop, seen, clock.middles[a:b]))
        if group:
            grouped.append(group)
    return grouped


def cut_clips(video: IndexedVideo, wanted: Sequence[tuple[Stretch, FeatureSet]]) -> Iterable[Image]:
    """Each stretch's crops at the step rate, shaped (steps, height, width), from one pass over the frames."""
    display = Display(video.source, _CROP_PIXELS)
    needed = [{*np.floor(s.places).astype(int), *np.ceil(s.places).astype(int)} for s, _ in wanted]
    crops: list[dict[int, Image]] = [{} for _ in wanted]
    start, stop = min(s.seen.start for s, _ in wanted), max(s.seen.stop for s, _ in wanted)
    for number, frame in video.frames(start, stop):
        picture = None
        for (stretch, features), indices, taken in zip(wanted, needed, crops, strict=True):
            if (index := number - stretch.seen.start) in indices:
                picture = picture or display(frame)
                box: Boxes = stretch.seen.boxes[index] * display.scale
                region = framing(box, features.size, top=features.top, bottom=features.bottom)
                taken[index] = picture.gray_patch(region, features.size)
    for stretch, _ in wanted:
        taken = crops.pop(0)
        yield np.array([_between(taken, place) for place in stretch.places.tolist()])


def _between(crops: dict[int, Image], place: float) -> Image:
    """Blending keeps motion even where the video's rate is not the step rate."""
    index, part = int(place), place % 1
    return (
        crops[index]
        if not part
        else np.round((1 - part) * crops[index] + part * crops[index + 1]).astype(np.uint8)
    )
