"""The unit in which features are computed, cached and scored: one face, unbroken, for about a minute at most."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.features.feature_set import STEP_RATE
from vvad.tracks import Span
from vvad.video.indexed import IndexedVideo

PIECE_SECONDS = 60.0
CONTEXT_SECONDS = 2.0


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
        """Return the time of each step, in seconds. The steps cover the context too."""
        return self.times[0] + np.arange(round((self.times[-1] - self.times[0]) * STEP_RATE) + 1) / STEP_RATE

    @cached_property
    def step_frames(self) -> NDArray[np.intp]:
        """Return the frame nearest to each step."""
        return self.seen.start + np.round(self.step_positions).astype(np.intp)

    @cached_property
    def inner_steps(self) -> NDArray[np.bool_]:
        """Return whether each step lies within frames `start` to `stop - 1`, and not in their context."""
        return (self.step_frames >= self.start) & (self.step_frames < self.stop)

    @cached_property
    def step_positions(self) -> NDArray[np.float64]:
        """Return where each step falls among the frames of `seen`, to a tenth of a frame."""
        return np.round(np.interp(self.step_times, self.times, np.arange(len(self.times))), 1)

    def to_frames(self, by_step: NDArray[np.floating]) -> NDArray[np.float32]:
        """Turn a value for each step into one for each frame from `start` to `stop - 1`, by interpolation."""
        frame_times = self.times[self.start - self.seen.start : self.stop - self.seen.start]
        return np.interp(frame_times, self.step_times, by_step).astype(np.float32)


def pieces(video: IndexedVideo, tracks: Mapping[int, list[Span]]) -> list[list[Stretch]]:
    """Return the tracks' stretches, grouped by the piece of the video that holds them, so that it is decoded once."""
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
