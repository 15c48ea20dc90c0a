"""Programmes cut together from GRID clips, in which it is known who is where and who speaks in every frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.measuring import DATA
from vvad.video.pictures import Image

RATE = 25
WIDTH, HEIGHT = 640, 360

_CLIP_FRAMES = 74
_LISTENER_SHARE = 0.3


@dataclass(frozen=True)
class Appearance:
    """One speaker in one shot. They fill the columns from `left` up to `right`."""

    speaker: str
    start: int
    stop: int
    left: int
    right: int
    speech: tuple[int, int] | None


def cut_programme(
    path: Path,
    speakers: Sequence[str],
    seed: int,
    shots: int = 32,
    frames: tuple[int, int] = (62, _CLIP_FRAMES),
) -> list[Appearance]:
    """Write a programme in which size, place and brightness change with each shot, and return who appears in it.

    Each shot has from `frames[0]` to `frames[1] - 1` frames.
    """
    random = np.random.default_rng(seed)
    turns = np.concatenate([random.permutation(speakers) for _ in range(shots)])[:shots].tolist()
    appearances: list[Appearance] = []
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate=RATE, options={"preset": "ultrafast", "crf": "20"})
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = WIDTH, HEIGHT, 1
        stream.cctx.gop_size = 50
        for speaker in turns:
            cast = [speaker]
            if random.random() < _LISTENER_SHARE:
                listener = str(random.choice([other for other in speakers if other != speaker]))
                cast.insert(random.integers(2), listener)
            start, length = appearances[-1].stop if appearances else 0, int(random.integers(*frames))
            width, gain, panels = WIDTH // len(cast), random.uniform(0.75, 1.15), []
            for n, member in enumerate(cast):
                clips = sorted((DATA / "grid" / member).glob("*.*"))
                clip = clips[random.integers(len(clips))]
                first, last = _speech(clip)
                # A listener is the silence before the first word, played to and fro.
                still = max(first - 4, 2)
                order = (
                    np.arange(length) if member == speaker else abs(np.arange(length) % (2 * still) - still)
                )
                speech = (start + first, start + min(last, length)) if member == speaker else None
                appearances.append(
                    Appearance(member, start, start + length, n * width, (n + 1) * width, speech)
                )
                panels.append(_panel(clip, order.tolist(), width, random))
            for number, parts in enumerate(zip(*panels, strict=True), start):
                image = np.asarray(cv2.convertScaleAbs(np.hstack(parts), alpha=gain), np.uint8)
                frame = av.VideoFrame.from_ndarray(image, format="bgr24")
                frame.pts, frame.time_base = number, Fraction(1, RATE)
                output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return appearances


def _speech(clip: Path) -> tuple[int, int]:
    """Return the frames at which the first word starts and the last one ends."""
    lines = (clip.parent / "align" / f"{clip.stem}.align").read_text(encoding="utf-8").splitlines()
    words = [line.split() for line in lines if line.strip() and line.split()[2] not in ("sil", "sp")]
    return round(int(words[0][0]) / 1000), round(int(words[-1][1]) / 1000)


def _panel(clip: Path, order: list[int], width: int, random: np.random.Generator) -> Iterator[Image]:
    """Yield these frames of the clip at one random size and place, with its border drawn out to fill the panel."""
    with av.open(clip) as container:
        frames = list(container.decode(video=0))
    shape = frames[0].width / frames[0].height
    # The square clips are cropped more closely, so they are shown smaller.
    height = round(HEIGHT * random.uniform(0.6, 1.1) * (0.75 if shape == 1 else 1))
    size = (round(height * shape), height)
    left = (width - size[0]) / 2 + random.uniform(-0.15, 0.15) * width
    top = (HEIGHT - height) * random.uniform(0.5, 1)
    move = np.array([[1.0, 0, round(left)], [0, 1, round(top)]])
    reformatter = av.video.reformatter.VideoReformatter()
    for number in order:
        image = reformatter.reformat(frames[number], *size, "bgr24", threads=1).to_ndarray()
        yield np.asarray(
            cv2.warpAffine(
                image, move, (width, HEIGHT), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
            )
        )
