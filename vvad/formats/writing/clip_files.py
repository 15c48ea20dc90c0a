"""Encoding one clip as H.264 with its sound."""

import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from vvad.faces.crops import turned_patch
from vvad.formats.writing.cuts import SOUND_RATE, Cut, Sink
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Image, Picture

LIPS_RATE = 25

_TIME_BASE = Fraction(1, 90_000)


def write_clip(size: tuple[int, int], video: IndexedVideo, cut: Cut, sound: NDArray[np.int16]) -> Sink:
    """Write the source's own frames at their own times."""
    edges = video.clock.edges[cut.regions.start : cut.regions.stop + 1]
    ticks = np.round((edges - edges[0]) / float(_TIME_BASE)).astype(int)
    rate = Fraction(len(video.clock) / video.clock.duration).limit_denominator(1001)
    with _encoder(cut.paths[0], size, rate, sound if video.source.has_sound else None) as encode:
        for duration in np.diff(ticks).tolist():
            picture, region = yield
            encode(picture, picture.yuv_patch(region, size), duration)


def write_lips_clip(size: tuple[int, int], video: IndexedVideo, cut: Cut, sound: NDArray[np.int16]) -> Sink:
    """Write the frames that are on screen 25 times a second, and beside them a WAV file of just their length."""
    assert cut.turns is not None
    start, stop = cut.regions.start, cut.regions.stop
    begin, end = video.clock.edges[[start, stop]]
    steps = max(round((end - begin) * LIPS_RATE), 1)
    shown = video.clock.frames_at(begin + (np.arange(steps) + 0.5) / LIPS_RATE).clip(start, stop - 1)
    samples = steps * SOUND_RATE // LIPS_RATE
    sound = np.pad(sound[:samples], (0, max(samples - len(sound), 0)))
    write_wav(cut.paths[0].with_suffix(".wav"), sound)
    with _encoder(
        cut.paths[0], size, Fraction(LIPS_RATE), sound if video.source.has_sound else None
    ) as encode:
        for turn, times in zip(cut.turns, np.bincount(shown - start, minlength=stop - start), strict=True):
            picture, region = yield
            for _ in range(times):
                encode(picture, turned_patch(picture, region, turn, size), int(1 / _TIME_BASE / LIPS_RATE))


def write_wav(path: Path, sound: NDArray[np.int16]) -> None:
    """Write mono sound that is sampled at `SOUND_RATE`."""
    with path.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, SOUND_RATE, 0, "NONE", ""))
        wav.writeframes(sound.tobytes())


@contextmanager
def _encoder(
    path: Path, size: tuple[int, int], rate: Fraction, sound: NDArray[np.int16] | None
) -> Iterator[Callable[[Picture, Image, int], None]]:
    """Yields a function of a picture, the YUV patch of it to add, and for how many ticks that is shown."""
    with path.open("xb") as file, av.open(file, "w", format="mp4") as output:
        stream = output.add_stream(
            "libx264", rate, {"preset": "veryfast", "crf": "18", "tune": "zerolatency"}
        )
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = *size, 1
        # H.264 can have an odd side only with full-size colour.
        stream.cctx.pix_fmt = "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
        stream.time_base = stream.cctx.time_base = _TIME_BASE
        audio = None if sound is None else output.add_stream("aac", SOUND_RATE, layout="mono")
        tick = 0

        def encode(picture: Picture, patch: Image, duration: int) -> None:
            nonlocal tick
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(patch.transpose(2, 0, 1)), format="yuv444p"
            )
            frame.pts, frame.time_base = tick, _TIME_BASE
            if not stream.cctx.is_open:
                stream.cctx.colorspace = picture.frame.colorspace
            for packet in stream.encode(frame):  # At zero latency, the packet is this frame's.
                packet.duration = duration
                output.mux(packet)
            tick += duration

        yield encode
        output.mux(stream.encode())
        if audio is not None and sound is not None and len(sound):
            samples = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
            samples.sample_rate, samples.pts = SOUND_RATE, 0
            output.mux([*audio.encode(samples), *audio.encode()])
