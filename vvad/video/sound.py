"""A video's sound on its frame clock: sample 0 is heard as frame 0 appears."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import av
import numpy as np
from numpy.typing import NDArray

from vvad.video.container import open_container
from vvad.video.hanging import may_hang
from vvad.video.indexed import IndexedVideo
from vvad.video.sound_tracks import sound_streams
from vvad.video.stamps import RESTART_AHEAD_SECONDS, RESTART_BACK_SECONDS

Samples = NDArray[np.float32]

_SLACK_SECONDS = 0.015
"""Stamps are rounded, often to milliseconds. Within this, sound just follows on."""
_LISTENING_RATE = 16_000
_FADE_SECONDS = 0.005
_RUN_UP_SECONDS = 1
"""Decoders need some sound before they are exact."""


def read_sound(video: IndexedVideo, rate: int) -> Iterator[Samples]:
    """Yield mono blocks of one second, together exactly as long as the picture.

    Where the file has no sound, they are silent.
    """
    return _mixed(_stereo_blocks(video, rate, 0, round(video.clock.duration * rate)), rate)


def sound_between(video: IndexedVideo, rate: int, start: float, stop: float) -> Samples:
    """Return the mono sound between two times on the frame clock, with silence where the file has none.

    The file is sought, unless it is a broadcast stream, whose stamps may start afresh anywhere.
    """
    first, length = round(start * rate), round(stop * rate) - round(start * rate)
    skipped = max(first, 0) if video.source.restarts else 0
    blocks = _mixed(_stereo_blocks(video, rate, first - skipped, skipped + length), rate)
    kept = np.concatenate([np.zeros(0, np.float32), *islice(blocks, skipped // rate, None)])
    return kept[skipped % rate :]


def _mixed(blocks: Iterator[Samples], rate: int) -> Iterator[Samples]:
    """While the two channels are opposed, as a miswired microphone leaves them, the right one is turned over."""
    sign = 1.0
    for block in blocks:
        left, right = block.T
        before, sign = sign, polarity(block) or sign
        mono = left + right * np.float32(sign)
        if before != sign:
            fade = np.linspace(before - sign, 0, min(round(_FADE_SECONDS * rate), len(mono)))
            mono[: len(fade)] += right[: len(fade)] * fade
        yield mono * np.float32(0.5**0.5)  # FFmpeg's own gain for this mix.


def polarity(stereo: Samples) -> float:
    """Return 1 if the channels agree, -1 if their sum would mostly cancel, and 0 if they are unrelated."""
    left, right = np.nan_to_num(stereo).T.astype(np.float64)
    shared = np.sum(left * right)
    return float(np.sign(shared)) if 4 * abs(shared) > np.sum(left * left + right * right) else 0.0


def has_opposed_channels(video: IndexedVideo, seconds: int) -> bool:
    """Say whether a plain mix would cancel anywhere in the first seconds."""
    length = round(min(seconds, video.clock.duration) * _LISTENING_RATE)
    return any(polarity(block) < 0 for block in _stereo_blocks(video, _LISTENING_RATE, 0, length))


def _stereo_blocks(video: IndexedVideo, rate: int, first: int, remaining: int) -> Iterator[Samples]:
    """So many samples from this one on, in blocks with a row for each sample and a column for each channel."""
    pieces = _placed(video, rate, first / rate)
    held = _silence(0)
    while remaining > 0:
        size = min(rate, remaining)
        parts, count = [held], len(held)
        while count < size:
            piece = next(pieces, None)
            parts.append(_silence(size - count) if piece is None else piece)
            count += len(parts[-1])
        block, held = np.split(np.concatenate(parts), [size])
        remaining -= size
        yield block


def _silence(length: int) -> Samples:
    return np.zeros((length, 2), np.float32)


def _placed(video: IndexedVideo, rate: int, begin: float) -> Iterator[Samples]:
    """The decoded sound from this time on, with silence put into its gaps and its overlaps cut."""
    written = 0
    origin = video.origin + begin
    previous: float | None = None
    for time, samples in _decoded(video, rate, begin):
        if time is not None:
            step = 0 if previous is None else time - previous
            if step < -RESTART_BACK_SECONDS or (video.source.restarts and step > RESTART_AHEAD_SECONDS):
                origin = time - written / rate
            previous = time
            late = round((time - origin) * rate) - written
            if not written or abs(late) > _SLACK_SECONDS * rate:
                for start in range(0, late, rate):
                    yield _silence(min(rate, late - start))
                written += max(late, 0)
                samples = samples[max(-late, 0) :]
        written += len(samples)
        yield samples


@may_hang
def _decoded(video: IndexedVideo, rate: int, begin: float) -> Iterator[tuple[float | None, Samples]]:
    with open_container(video.source.path) as container:
        streams = sound_streams(container)
        if not streams:
            return
        stream = streams[(video.source.sound_track or 1) - 1]
        if begin > _RUN_UP_SECONDS:
            with suppress(av.FFmpegError):  # Reading from the start comes to the same.
                container.seek(round((video.origin + begin - _RUN_UP_SECONDS) * av.time_base))
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # Broadcasts change layout midway.
        for packet in container.demux(stream):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                continue  # A damaged packet is a gap.
            for frame in frames:
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("flt", "stereo", rate)
                time, frame.pts = frame.time, None
                for stereo in resamplers[kind].resample(frame):
                    yield time, np.asarray(stereo.to_ndarray(), np.float32).reshape(-1, 2)
                    time = None
