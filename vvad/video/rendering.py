"""A video with each face's box and speaking state drawn in, and its sound."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.tracks import Boxes
from vvad.video.decoding import decode_chunk
from vvad.video.pictures import Display, Image, Picture
from vvad.video.playback import encode_part
from vvad.video.source import Source

STAMP = "Rendered by VVAD Workbench"

_MOST_PIXELS = 1920 * 1088
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True, eq=False)
class Overlay:
    """One face through one chunk, a row for each frame. Boxes are NaN where it is absent."""

    face: int
    boxes: Boxes
    scores: NDArray[np.float32]
    speaking: NDArray[np.bool_]


def render_part(
    source: Source, chunk: int, overlays: Sequence[Overlay], colours: Sequence[str], path: Path
) -> None:
    """Draw the overlays into one chunk, and write it as a part for `playback.assemble`.

    `colours` are those of silent and of speaking, as #RRGGBB.
    """
    display = Display(source, _MOST_PIXELS)
    inks = [tuple(bytes.fromhex(colour[1:])[::-1]) for colour in colours]

    def drawn(index: int, frame: av.VideoFrame) -> Picture:
        image = np.ascontiguousarray(display(frame).frame.to_ndarray(format="bgr24"), np.uint8)
        for o in (o for o in overlays if not np.isnan(o.boxes[index, 0])):
            speaking = bool(o.speaking[index])
            text = f"{o.face} {'speaking' if speaking else 'silent'} {o.scores[index]:.2f}"
            _draw(image, o.boxes[index] * display.scale, text, inks[speaking], bold=speaking)
        return Picture.from_bgr(image)

    for _ in encode_part((drawn(*numbered) for numbered in enumerate(decode_chunk(source, chunk))), path):
        pass


def is_rendering(path: Path) -> bool:
    """Say whether the file is a video that was rendered here, by the stamp in its metadata."""
    with (
        suppress(av.FFmpegError, OSError),
        path.open("rb") as file,
        av.open(file, "r", format="mp4") as video,
    ):
        return video.metadata.get("comment") == STAMP
    return False


def _draw(image: Image, box: Boxes, text: str, ink: tuple[int, ...], *, bold: bool) -> None:
    x, y, width, height = np.round(box).astype(int).tolist()
    size = min(max(width / 260, 0.35), 1)
    line = max(round(2 * size), 1)
    cv2.rectangle(image, (x, y), (x + width, y + height), ink, line * (3 if bold else 1))
    (wide, tall), below = cv2.getTextSize(text, _FONT, size, line)
    left, base = max(min(x, image.shape[1] - wide - 4), 0), max(y - below, tall + 3)
    cv2.rectangle(image, (left, base - tall - 3), (left + wide + 4, base + below), ink, cv2.FILLED)
    cv2.putText(image, text, (left + 2, base), _FONT, size, (0, 0, 0), line, cv2.LINE_AA)
