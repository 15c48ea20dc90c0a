"""Awkward videos, made on the spot. Each picture carries its own frame number as a row of bars."""

from fractions import Fraction
from functools import cache, lru_cache

import av
import cv2
import numpy as np

from vvad.synthetic.dataset import PEOPLE, backdrop
from vvad.synthetic.portrait import Pose, draw_person

BITS = 12
SOUND_RATE = 48_000


def numbered(number, size=(320, 240), *, face=False):
    """The bars fill the top sixth. A face, if asked for, jumps about a little so that each frame's box differs."""
    width, height = size
    image = (_with_face(number, width, height) if face else _wall(width, height)).copy()
    for bit in range(BITS):
        image[: height // 6, bit * width // BITS : (bit + 1) * width // BITS] = (
            170 if number >> bit & 1 else 90
        )
    return image


@cache
def _wall(width, height):
    return backdrop(width, height, 1)


@lru_cache(128)
def _with_face(number, width, height):
    image = _wall(width, height).copy()
    draw_person(image, PEOPLE[0], Pose(face_x(number, width), 0.56 * height, 0.42 * height))
    return image


def face_x(number, width):
    return width * (0.5 + 0.2 * np.sin(number / 9))


def number_in(image):
    """The inverse of `numbered`, for an upright picture of any size."""
    height, width = image.shape[:2]
    return sum(
        int(np.mean(image[height // 12, int((bit + 0.5) * width / BITS)]) > 128) << bit for bit in range(BITS)
    )


def steady(count, rate=25, start=0):
    return [Fraction(start) + Fraction(n) / Fraction(rate) for n in range(count)]


def write_clip(
    path,
    images,
    times,
    *,
    codec="libx264",
    rate=25,
    options=None,
    sound=None,
    sound_start=0,
    sound_codec="aac",
    rotation=0,
    mirror=False,
    aspect=None,
    pixels="yuv420p",
    container=None,
):
    """`images` are as stored, before any rotation or aspect is applied."""
    path.parent.mkdir(parents=True, exist_ok=True)
    exact = codec not in {"libx264", "libvpx-vp9", "libx265"} or path.suffix == ".avi"
    base = 1 / Fraction(rate) if exact else Fraction(1, 90_000)
    with path.open("wb") as file, av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=Fraction(rate), options=options or {"g": "15"})
        stream.cctx.pix_fmt, stream.time_base, stream.cctx.time_base = pixels, base, base
        if codec != "libx264":
            stream.cctx.bit_rate = 2_000_000
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        track = output.add_stream(sound_codec, rate=SOUND_RATE, layout="mono") if sound is not None else None
        for index, (image, time) in enumerate(zip(images, times, strict=True)):
            if not index:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            frame.pts, frame.time_base = round(time / base), base
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if track is not None:
            block = av.AudioFrame.from_ndarray(np.float32(sound)[None], format="fltp", layout="mono")
            block.sample_rate, block.pts, block.time_base = (
                SOUND_RATE,
                round(sound_start * SOUND_RATE),
                Fraction(1, SOUND_RATE),
            )
            output.mux([*track.encode(block), *track.encode()])
    return path


def tiny_clip(path, **options):
    """Five small pictures without a face."""
    return write_clip(path, [numbered(n, (96, 72)) for n in range(5)], steady(5), **options)


def face_clip(path, first=0):
    """Ten small pictures of a face, numbered from `first`. It is prepared in a fifth of the time of a demo clip."""
    return write_clip(path, [numbered(first + n, (160, 120), face=True) for n in range(10)], steady(10))


def beep(seconds, at):
    times = np.arange(round(seconds * SOUND_RATE)) / SOUND_RATE
    return 0.8 * np.sin(2 * np.pi * 1000 * times) * ((times >= at) & (times < at + 0.1))


def cut_without_encoding(source, path, seconds):
    """As `ffmpeg -ss … -c copy` does: earlier frames stay in the file, hidden by an edit list."""
    with av.open(source) as old, av.open(path, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                shift = round(seconds / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                new.mux(packet)
    return path


TWO_RATES = steady(20, 15) + steady(40, 30, Fraction(4, 3))
DROPPED = [time for n, time in enumerate(steady(90, 30)) if n % 7 not in (2, 3) and not 40 <= n < 46][:60]

AWKWARD = {
    "constant.mp4": {"times": steady(60)},
    "ntsc.mp4": {"times": steady(60, Fraction(30000, 1001)), "rate": Fraction(30000, 1001)},
    "wrong-rate.mkv": {"times": steady(60, 20), "rate": 60},
    "dropped.mp4": {"times": DROPPED, "rate": 30},
    "two-rates.mp4": {"times": TWO_RATES, "rate": 30},
    "late-start.mp4": {"times": steady(60, 30, Fraction(66, 1000)), "rate": 30},
    "long-sound.mp4": {"times": steady(60), "sound": beep(4, 1)},
    "part2.avi": {"times": steady(60), "codec": "mpeg4", "options": {"g": "15", "bf": "2"}},
    "h264.avi": {"times": steady(60)},
    "mpeg1.mpg": {"times": steady(60), "codec": "mpeg1video", "options": {"g": "15", "bf": "2"}},
    "open-gop.ts": {
        "times": steady(60, 25, 10),
        "options": {"x264-params": "keyint=15:open-gop=1:scenecut=0"},
    },
    "vp9.webm": {"times": TWO_RATES, "codec": "libvpx-vp9", "options": {"g": "15", "deadline": "realtime"}},
    "ten-bit.mov": {"times": steady(60), "codec": "prores", "pixels": "yuv422p10le"},
    "full-range.avi": {"times": steady(60), "codec": "mjpeg", "pixels": "yuvj420p"},
    "odd-size.mkv": {"times": steady(60), "codec": "ffv1", "pixels": "bgr0", "size": (321, 241)},
    "raw.h264": {"times": steady(60), "container": "h264"},
    "turned-90.mp4": {"times": steady(60), "rotation": 90},
    "turned-180.mp4": {"times": steady(60), "rotation": 180},
    "turned-270.mov": {"times": steady(60), "rotation": 270},
    "mirrored.mp4": {"times": steady(60), "mirror": True},
    "wide-pixels.mp4": {"times": steady(60), "size": (1024, 576), "aspect": Fraction(64, 45)},
    "cut.mp4": {"times": steady(60), "cut": 10},
}
"""Whatever is stored, each shows 60 upright pictures numbered from 0, at these times."""


def awkward_clip(folder, name):
    options = dict(AWKWARD[name])
    size, hidden, times = options.pop("size", (320, 240)), options.pop("cut", 0), options.pop("times")
    images = [numbered(n % 4096, size, face=True) for n in range(-hidden, 60)]
    if "aspect" in options:
        images = [cv2.resize(image, (round(size[0] / options["aspect"]), size[1])) for image in images]
    # The flag says how far to turn the stored picture anticlockwise.
    images = [
        np.rot90(image[:, ::-1] if options.get("mirror") else image, -options.get("rotation", 0) // 90)
        for image in images
    ]
    if not hidden:
        return write_clip(folder / name, images, times, **options)
    whole = write_clip(folder / ".uncut.mp4", images, steady(len(images)), **options)
    return cut_without_encoding(whole, folder / name, Fraction(hidden, 25))


def display_size(name):
    return AWKWARD[name].get("size", (320, 240))
