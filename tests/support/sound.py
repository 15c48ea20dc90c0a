"""Small videos with the sound tracks that a test asks for."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

from tests.support.clips import SOUND_RATE, numbered


@dataclass(frozen=True)
class Sound:
    channels: list
    start: float = 0
    default: bool = False
    language: str = "und"


def tone(seconds, amplitude=0.2):
    return amplitude * np.sin(2 * np.pi * 440 * np.arange(round(seconds * SOUND_RATE)) / SOUND_RATE)


def loudness(samples):
    """The amplitude of a sine of the same power."""
    return float(np.sqrt(2 * np.mean(np.square(samples))))


def clip_with(path, sounds, *, picture_start=0, frames=75, codec="aac", face=False):
    """25 numbered pictures a second, with a keyframe every second."""
    size = (320, 240) if face else (96, 72)
    with av.open(path, "w") as output:
        picture = output.add_stream(
            "libx264", 25, {"x264-params": "keyint=25:scenecut=0", "preset": "superfast"}
        )
        picture.cctx.width, picture.cctx.height = size
        tracks = []
        for sound in sounds:
            layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(sound.channels)]
            tracks.append(output.add_stream(codec, SOUND_RATE, layout=layout))
            tracks[-1].disposition = Disposition.default if sound.default else Disposition(0)
            tracks[-1].metadata["language"] = sound.language
        packets = []
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(numbered(number, size, face=face), format="bgr24")
            frame.pts, frame.time_base = round(picture_start * 25) + number, Fraction(1, 25)
            packets += picture.encode(frame)
        packets += picture.encode()
        for sound, track in zip(sounds, tracks, strict=True):
            block = av.AudioFrame.from_ndarray(np.float32(sound.channels), "fltp", track.cctx.layout.name)
            block.sample_rate, block.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
            block.pts = round(sound.start * SOUND_RATE)
            packets += [*track.encode(block), *track.encode()]
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def sound_of(path):
    """The first track's first channel from its first sample on, as a WAV file made from it has it, and its rate."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate


def copy_from(source, path, seconds, *, hidden):
    """Cut without encoding. Earlier packets are `hidden` by an edit list, as `ffmpeg -ss T -i IN -c copy` does,
    or else dropped up to the next keyframe, as `ffmpeg -i IN -ss T -c copy` does."""
    with av.open(source) as old, av.open(path, "w") as new:
        streams, begun = [new.add_stream_from_template(stream) for stream in old.streams], set()
        for packet in (packet for packet in old.demux() if packet.size):
            index, shift = packet.stream_index, round(seconds / packet.time_base)
            if hidden or index in begun or (packet.is_keyframe and packet.pts >= shift):
                begun.add(index)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, streams[index]
                new.mux(packet)
    return path
