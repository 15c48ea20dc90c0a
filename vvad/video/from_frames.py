"""Pictures from memory as a video file, so that they go the same way as any other video."""

from collections.abc import Iterable
from fractions import Fraction
from numbers import Real
from pathlib import Path

import av
import numpy as np
from numpy.typing import ArrayLike

from vvad.errors import BadArgumentError

_MOST_FPS = 1000
_MOST_SIDE = 8192
_LOSSLESS = {"preset": "ultrafast", "qp": "0"}


def write_frames(frames: Iterable[ArrayLike], fps: object, path: Path) -> None:
    """Write RGB frames to a `.nut` file without loss of detail. Only one frame is held in memory at a time."""
    if not isinstance(fps, Real) or not 0.1 <= float(fps) <= _MOST_FPS:
        raise BadArgumentError(f"Frames need their rate, from 0.1 to {_MOST_FPS} a second, such as fps=25.")
    rate, shape = Fraction(float(fps)).limit_denominator(1001), None
    with path.open("wb") as file, av.open(file, "w", format="nut") as output:
        stream = output.add_stream("libx264", rate=rate, options=_LOSSLESS)
        for number, frame in enumerate(frames):
            image = np.ascontiguousarray(frame)
            if (
                image.dtype != np.uint8
                or image.shape[2:] != (3,)
                or not all(16 <= n <= _MOST_SIDE for n in image.shape[:2])
            ):
                raise BadArgumentError(
                    f"Frame {number} is {image.dtype} with shape {image.shape}. A frame must be uint8 RGB with "
                    f"shape (height, width, 3), and sides from 16 to {_MOST_SIDE}."
                )
            if shape is None:
                shape = image.shape
                stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = *shape[:2], "yuv444p"
            if image.shape != shape:
                raise BadArgumentError(f"Frame {number} has shape {image.shape}, but frame 0 has {shape}.")
            picture = av.VideoFrame.from_ndarray(image, format="rgb24")
            picture.pts, picture.time_base = number, 1 / rate
            output.mux(stream.encode(picture))
        if shape is None:
            raise BadArgumentError("There are no frames to detect speech in.")
        output.mux(stream.encode())
