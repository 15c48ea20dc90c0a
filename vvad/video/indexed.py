"""A video whose frames have been counted, so that any of them can be read by number."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction

import av

from vvad.errors import BadFileError
from vvad.timeline import FrameClock
from vvad.video.decoding import decode_chunk
from vvad.video.source import Source


class Zero(Enum):
    """A moment from which tools count a video's time."""

    FIRST_FRAME = auto()
    PLAYER = auto()
    """The start of the picture or the sound, whichever is earlier."""
    SOUND = auto()
    """The first sample of the sound track, which is where a WAV file made from it starts."""


@dataclass(frozen=True)
class IndexedVideo:
    """A video with its frame clock. It may cover only the first chunks of its source, while the rest are being read."""

    source: Source
    clock: FrameClock
    chunk_starts: tuple[int, ...]
    """The number of each chunk's first frame."""
    origin: float
    """The first frame's time on the file's own clock, in seconds."""
    fingerprint: str
    """Of its file. A pretrained method knows by this which videos it was trained on."""

    def first_frame_after(self, zero: Zero) -> Fraction:
        """Return the seconds from that zero to the first frame. Without sound, the player's zero serves for it."""
        source = self.source
        start = None if zero == Zero.FIRST_FRAME else source.player_start
        if zero == Zero.SOUND and source.sound_track:
            first_sample = source.sound_tracks[source.sound_track - 1].start
            start = start if first_sample is None else first_sample
        return Fraction(0) if start is None else Fraction(round((self.origin - start) * 10**6), 10**6)

    def with_sound_earlier(self, seconds: float) -> IndexedVideo:
        """Return this video with the sound that is read from it moved so much earlier."""
        return replace(self, origin=self.origin + seconds)

    def frames(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield frames `start` to `stop - 1` with their numbers."""
        first = bisect_right(self.chunk_starts, start) - 1
        number = self.chunk_starts[first]
        for chunk in range(first, len(self.chunk_starts)):
            for frame in decode_chunk(self.source, chunk):
                if number >= start:
                    yield number, frame
                number += 1
                if number >= stop:
                    return
        raise BadFileError(
            self.source.path, f"frame {number} is missing; the file has changed since it was read"
        )
