"""A video's sound on its frame clock: sample 0 is heard as frame 0 appears."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from vvad.video.container import open_container
from vvad.video.indexed import IndexedVideo
from vvad.video.stamps import RESTART_AHEAD_SECONDS, RESTART_BACK_SECONDS

Samples = NDArray[np.float32]

_SLACK_SECONDS = 0.015
"""Stamps are rounded, often to milliseconds. Within this, sound just follows on."""


def read_sound(video: IndexedVideo, rate: int) -> Iterator[Samples]:
    """Mono blocks of one second, together exactly as long as the picture. Where the file has none, silence."""
    remaining = round(video.clock.duration * rate)
    pieces = _placed(video, rate)
    held = np.zeros(0, np.float32)
    while remaining:
        size = min(rate, remaining)
        parts, count = [held], len(held)
        while count < size:
            piece = next(pieces, None)
            parts.append(np.zeros(size - count, np.float32) if piece is None else piece)
            count += len(parts[-1])
        block, held = np.split(np.concatenate(parts), [size])
        remaining -= size
        yield block


def _placed(video: IndexedVideo, rate: int) -> Iterator[Samples]:
    """The decoded sound, with silence put into its gaps and its overlaps cut."""
    written = 0
    origin = video.origin
    previous: float | None = None
    for time, samples in _decoded(video, rate):
        if time is not None:
            step = 0 if previous is None else time - previous
            if step < -RESTART_BACK_SECONDS or (video.source.restarts and step > RESTART_AHEAD_SECONDS):
                origin = time - written / rate
            previous = time
            late = round((time - origin) * rate) - written
            if not written or abs(late) > _SLACK_SECONDS * rate:
                for start in range(0, late, rate):
                    yield np.zeros(min(rate, late - start), np.float32)
                written += max(late, 0)
                samples = samples[max(-late, 0) :]
        written += len(samples)
        yield samples


def _decoded(video: IndexedVideo, rate: int) -> Iterator[tuple[float | None, Samples]]:
    with open_container(video.source.path) as container:
        streams = [stream for stream in container.streams.audio if stream.cctx is not None]
        if not streams:
            return
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # Broadcasts change layout midway.
        for packet in container.demux(streams[0]):
            try:
                frames = streams[0].decode(packet)
            except av.FFmpegError:
                continue  # A damaged packet is a gap.
            for frame in frames:
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("flt", "mono", rate)
                time, frame.pts = frame.time, None
                for mono in resamplers[kind].resample(frame):
                    yield time, np.asarray(mono.to_ndarray()[0], np.float32)
                    time = None
