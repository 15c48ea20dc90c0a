"""The copy that browsers play: H.264 and AAC, with the source's frames at the frame clock's times."""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from numpy.typing import NDArray

from vvad.atomic import replacing
from vvad.video.hanging import may_hang
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Picture
from vvad.video.sound import read_sound

PLAYBACK_PIXELS = 1280 * 720
WAVEFORM_RATE = 200
"""Peaks a second."""

_SOUND_RATE = 32_000
_TIME_BASE = Fraction(1, 90_000)
# Frequent keyframes make a seek quick. Without B-frames, packet n is frame n, and can be given any time.
_X264 = {"preset": "superfast", "tune": "zerolatency", "crf": "24", "x264-params": "keyint=12:stitchable=1"}


def encode_part(pictures: Iterable[Picture], path: Path) -> Iterator[Picture]:
    """Write one chunk's pictures, with no times yet, handing each on so that a chunk is decoded only once."""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = None
        for number, picture in enumerate(pictures):
            frame = picture.frame
            if stream is None:
                stream = container.add_stream("libx264", rate=25, options=_X264)
                stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = frame.width, frame.height, 1
                stream.cctx.colorspace = frame.colorspace
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 25), PictureType.NONE
            container.mux(stream.encode(frame))
            yield picture
        if stream is not None:
            container.mux(stream.encode())


@may_hang
def assemble(video: IndexedVideo, parts: list[Path], path: Path, comment: str = "") -> None:
    """Join the parts under the video's clock and add its sound. The waveform is written beside the copy.

    An earlier copy may serve as the only part, so that changing the sound decodes no picture.
    """
    ticks = np.round(video.clock.edges / float(_TIME_BASE)).astype(np.int64)
    peaks: list[NDArray[np.uint8]] = []
    with replacing(path) as draft, draft.open("wb") as file, av.open(file, "w", format="mp4") as output:
        output.metadata["comment"] = comment
        with parts[0].open("rb") as part, av.open(part, "r") as first:
            picture = output.add_stream_from_template(first.streams.video[0])
        picture.time_base = _TIME_BASE
        sound = _sound_packets(video, output, peaks) if video.source.has_sound else iter(())
        waiting = next(sound, None)
        for number, packet in enumerate(_packets(parts)):
            packet.stream, packet.time_base = picture, _TIME_BASE
            packet.pts = packet.dts = int(ticks[number])
            packet.duration = int(ticks[number + 1] - ticks[number])
            output.mux(packet)
            while waiting is not None and (waiting.pts or 0) < video.clock.edges[number + 1] * _SOUND_RATE:
                output.mux(waiting)
                waiting = next(sound, None)
        output.mux([waiting, *sound] if waiting is not None else [])
        waveform_of(path).write_bytes(b"".join(block.tobytes() for block in peaks))


def waveform_of(playback: Path) -> Path:
    """Return the path of the copy's waveform.

    It has a byte for each peak: the amplitude's square root, from 0 to 255.
    """
    return playback.with_suffix(".peaks")


def is_whole(copy: Path) -> bool:
    """Say whether a copy, or a part of one, is there to its end: its boxes fill it, and the last is the index."""
    try:
        size, position, kind = copy.stat().st_size, 0, b""
        with copy.open("rb") as file:
            while position < size:
                file.seek(position)
                length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
                length = long_length if length == 1 else length
                if length < 8:
                    return False
                position += length
    except OSError, struct.error:
        return False
    return position == size and kind == b"moov"


def is_playable(playback: Path, seconds: float, *, has_sound: bool) -> bool:
    """Say whether the copy and the waveform of a video of this length are both whole."""
    peaks = -(-round(seconds * _SOUND_RATE) // (_SOUND_RATE // WAVEFORM_RATE)) if has_sound else 0
    try:
        return waveform_of(playback).stat().st_size == peaks and is_whole(playback)
    except OSError:
        return False


@may_hang
def picture_at(playback: Path, seconds: float) -> Picture:
    """Return the copy's frame that is on screen at this time."""
    with playback.open("rb") as file, av.open(file, "r") as container:
        container.seek(int(seconds * av.time_base))
        frames = container.decode(video=0)
        shown = next(frames)
        for frame in frames:
            if (frame.time or 0) > seconds:
                break
            shown = frame
        return Picture.of(shown)


def _packets(parts: list[Path]) -> Iterator[av.Packet]:
    for part in parts:
        with part.open("rb") as file, av.open(file, "r") as container:
            yield from (packet for packet in container.demux(video=0) if packet.size)


def _sound_packets(
    video: IndexedVideo, output: OutputContainer, peaks: list[NDArray[np.uint8]]
) -> Iterator[av.Packet]:
    stream = output.add_stream("aac", rate=_SOUND_RATE, layout="mono", options={"aac_coder": "fast"})
    stream.cctx.bit_rate = 64_000
    for second, block in enumerate(read_sound(video, _SOUND_RATE)):
        samples = np.clip(np.nan_to_num(block), -1, 1)
        loudest = np.maximum.reduceat(
            np.abs(samples), np.arange(0, len(samples), _SOUND_RATE // WAVEFORM_RATE)
        )
        peaks.append(np.round(np.sqrt(loudest) * 255).astype(np.uint8))
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = _SOUND_RATE, second * _SOUND_RATE
        yield from stream.encode(frame)
    yield from stream.encode()
