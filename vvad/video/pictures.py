"""Decoded frames as they are displayed: upright, with square pixels, at a size of the caller's choice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from vvad.video.filters import is_hdr, tone_mapped
from vvad.video.source import Source

Image = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame as planes of 8-bit YUV 4:2:0. Grey costs nothing, and colour is computed only where asked for."""

    frame: av.VideoFrame
    gray: Image
    _chroma: tuple[Image, Image]

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Picture:
        """Wrap a frame that is in yuv420p, without copying its planes."""
        y, u, v = (
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[
                : plane.height, : plane.width
            ]
            for plane in frame.planes
        )
        return cls(frame, y, (u, v))

    @classmethod
    def from_bgr(cls, image: Image) -> Picture:
        """Make a picture from an array shaped (height, width, 3), in OpenCV's order of colours."""
        return cls.of(av.VideoFrame.from_ndarray(image, format="bgr24").reformat(format="yuv420p"))

    def gray_patch(self, box: NDArray[np.floating], size: tuple[int, int]) -> Image:
        """Cut out the box (x, y, width, height) in grey, scaled to `size` (width, height).

        The border repeats outside.
        """
        return _patch(self.gray, box, size)

    def yuv_patch(self, box: NDArray[np.floating], size: tuple[int, int]) -> Image:
        """Cut out the box as `gray_patch` does, with Y, U and V along the last axis."""
        planes = [_patch(self.gray, box, size), *(_patch(plane, box / 2, size) for plane in self._chroma)]
        return np.asarray(cv2.merge(planes))

    def bgr_patch(self, box: NDArray[np.floating], size: tuple[int, int]) -> Image:
        """Cut out the box as `gray_patch` does, with blue, green and red along the last axis."""
        return np.asarray(cv2.transform(self.yuv_patch(box, size), _BT601_TO_BGR))

    @property
    def whole(self) -> NDArray[np.float32]:
        """Return the box of the whole picture."""
        return np.array([0, 0, self.gray.shape[1], self.gray.shape[0]], np.float32)


_GAINS = np.array([[1.164, 2.017, 0], [1.164, -0.392, -0.813], [1.164, 0, 1.596]])
_BT601_TO_BGR = np.column_stack([_GAINS, -_GAINS @ [16, 128, 128]])


def _patch(plane: Image, box: NDArray[np.floating], size: tuple[int, int]) -> Image:
    x, y, width, height = box.tolist()
    # Sampling alone would alias when shrinking, so sample finely and average down by a whole factor.
    factor = min(max(round(width / size[0] + 0.25), 1), 4)
    across, down = width / size[0] / factor, height / size[1] / factor
    to_plane = np.array([[across, 0, x + across / 2 - 0.5], [0, down, y + down / 2 - 0.5]])
    patch = cv2.warpAffine(
        plane,
        to_plane,
        (size[0] * factor, size[1] * factor),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(cv2.resize(patch, size, interpolation=cv2.INTER_AREA) if factor > 1 else patch)


class Display:
    """A callable that turns a source's frames into upright pictures of at most `max_pixels`."""

    def __init__(self, source: Source, max_pixels: int) -> None:
        shrink = min((max_pixels / (source.width * source.height)) ** 0.5, 1)
        self.width, self.height = (
            max(2 * round(side * shrink / 2), 2) for side in (source.width, source.height)
        )
        self.scale = np.array([self.width / source.width, self.height / source.height] * 2, np.float32)
        """Multiply a box in the source's pixels by this to get it in the pictures'."""
        self._source = source
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        """Return the frame as it is displayed: scaled, upright, and in ordinary 8-bit colours."""
        source = self._source
        width, height = (self.height, self.width) if source.transpose else (self.width, self.height)
        frame = tone_mapped(frame, width, height) if is_hdr(frame) else frame
        full_range = frame.color_range == ColorRange.JPEG
        picture = Picture.of(
            self._reformatter.reformat(
                frame,
                width,
                height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb or frame.format.has_palette else None,
                dst_color_range=ColorRange.MPEG if full_range else None,
                threads=1,
            )
        )
        if not (source.transpose or source.flip_x or source.flip_y):
            return picture
        upright = Picture.of(av.VideoFrame(self.width, self.height, "yuv420p"))
        upright.frame.colorspace = picture.frame.colorspace
        for plane, target in zip(
            (picture.gray, *picture._chroma), (upright.gray, *upright._chroma), strict=True
        ):
            target[:] = _upright(plane, source)
        return upright


def full_gray(source: Source, frames: Iterable[av.VideoFrame]) -> Iterator[Image]:
    """Yield the frames in grey at exactly the displayed size, by way of BGR, as programs built on OpenCV see them."""
    reformatter = VideoReformatter()
    size = (source.height, source.width) if source.transpose else (source.width, source.height)
    for frame in frames:
        shown = tone_mapped(frame, *size) if is_hdr(frame) else frame
        colour = reformatter.reformat(shown, *size, "bgr24", threads=1).to_ndarray()
        yield np.ascontiguousarray(_upright(np.asarray(cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)), source))


def _upright(plane: Image, source: Source) -> Image:
    turned = np.asarray(cv2.transpose(plane), np.uint8) if source.transpose else plane
    return turned[:: -1 if source.flip_y else 1, :: -1 if source.flip_x else 1]
