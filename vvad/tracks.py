"""Where a face is, frame by frame.

A box is `x, y, width, height` in the pixels of the displayed video: upright, with square pixels.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.timeline import runs

Boxes = NDArray[np.float32]
"""Shape (n, 4), or (4,) for one box."""


@dataclass(frozen=True, eq=False)
class Span:
    """A face in consecutive frames, from `start` on. A track is an ordered list of spans."""

    start: int
    boxes: Boxes

    @property
    def stop(self) -> int:
        """Return the number of the first frame after the span."""
        return self.start + len(self.boxes)


@dataclass(frozen=True, eq=False)
class Curve:
    """A score for each frame of a track from `start` on; NaN in its gaps."""

    start: int
    values: NDArray[np.float32]
    inaudible: NDArray[np.float32] | None = None
    """For the same frames, the chance that the lips speak unheard, if sound was listened to."""

    @property
    def stop(self) -> int:
        """Return the number of the first frame after the curve."""
        return self.start + len(self.values)

    def between(self, start: int, stop: int) -> NDArray[np.float32]:
        """Return a view of the values that lie within these frames."""
        return self.values[max(start - self.start, 0) : max(stop - self.start, 0)]

    def over(self, start: int, stop: int) -> NDArray[np.float32]:
        """Return a value for each of these frames, which is NaN outside the curve."""
        whole = Curve(start, np.full(stop - start, np.nan, np.float32))
        whole.between(self.start, self.stop)[:] = self.between(start, stop)
        return whole.values


def rasterise(spans: Iterable[Span], start: int, stop: int) -> Boxes:
    """Return a box for each frame of the range, shaped (frames, 4), with NaN where the face is absent."""
    boxes = np.full((stop - start, 4), np.nan, np.float32)
    for span in spans:
        a, b = max(span.start, start), min(span.stop, stop)
        if a < b:
            boxes[a - start : b - start] = span.boxes[a - span.start : b - span.start]
    return boxes


def spans_of(boxes: Boxes, start: int) -> list[Span]:
    """Undo `rasterise`: split the boxes of the frames from `start` on into spans, at the rows of NaN."""
    return [Span(start + a, boxes[a:b]) for a, b in runs(~np.isnan(boxes[:, 0]))]


def join(spans: list[Span]) -> list[Span]:
    """Return ordered spans, with those that touch made one."""
    return spans_of(rasterise(spans, spans[0].start, spans[-1].stop), spans[0].start) if spans else []


def centres(boxes: Boxes) -> NDArray[np.float32]:
    """Return the x and y of each box's centre."""
    return boxes[..., :2] + boxes[..., 2:] / np.float32(2)


def around(centre: NDArray[np.floating], size: NDArray[np.floating]) -> Boxes:
    """Return the boxes with these centres and these widths and heights."""
    return np.concatenate([centre - size / 2, size], axis=-1, dtype=np.float32)


def overlap(a: Boxes, b: Boxes) -> float:
    """Return the share of the smaller of two boxes that lies inside the other."""
    ax, ay, aw, ah = a.tolist()
    bx, by, bw, bh = b.tolist()
    across, down = min(ax + aw, bx + bw) - max(ax, bx), min(ay + ah, by + bh) - max(ay, by)
    return max(across, 0) * max(down, 0) / min(aw * ah, bw * bh)
