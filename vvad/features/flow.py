"""Dense optical flow at every level of a pyramid."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.features.names import FlowKind
from vvad.video.pictures import Image

Flow = NDArray[np.float32]
"""Shape (height, width, 2): the motion across and down, in pixels of that level."""


class PyramidFlow:
    """The flow between a clip's consecutive frames, at each of `sizes`, which are (width, height) from the largest."""

    def __init__(self, kind: FlowKind, sizes: list[tuple[int, int]]) -> None:
        self._kind = kind
        self._sizes = sizes
        self._previous: list[Image] = []
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._dis.setFinestScale(1 if min(sizes[0]) >= 128 else 0)
        if min(sizes[0]) >= 128:
            self._dis.setPatchStride(6)
            self._dis.setGradientDescentIterations(8)
        self._dis.setVariationalRefinementIterations(0)

    def advance(self, frame: Image) -> list[Flow]:
        """Take the next grey frame, and return each level's flow from the frame before. The first frame gives none."""
        before = self._previous
        self._previous = after = (
            [self._shrunk(frame, size) for size in self._sizes] if self._kind == "farneback" else [frame]
        )
        if not before:
            return []
        if self._kind == "farneback":
            return self._farneback(before, after)
        flows = [np.asarray(self._dis.calc(before[0], after[0], None))]  # type: ignore[call-overload]
        for size in self._sizes[1:]:
            flows.append(_resized(flows[-1], size))
        return flows

    def _farneback(self, before: list[Image], after: list[Image]) -> list[Flow]:
        """Coarse to fine, with a median filter at each level, as Dense Trajectories does."""
        flows: list[Flow] = []
        flags = cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_FARNEBACK_GAUSSIAN
        for a, b, size in zip(before[::-1], after[::-1], self._sizes[::-1], strict=True):
            guess = _resized(flows[0], size) if flows else np.zeros((*a.shape, 2), np.float32)
            flow = cv2.calcOpticalFlowFarneback(a, b, guess, 0.5, 0, 10, 2, 7, 1.5, flags)
            flows.insert(0, np.asarray(cv2.merge([cv2.medianBlur(part, 5) for part in cv2.split(flow)])))
        return flows

    @staticmethod
    def _shrunk(frame: Image, size: tuple[int, int]) -> Image:
        sigma = (frame.shape[1] / size[0] - 1) / 2
        return (
            np.asarray(cv2.resize(cv2.GaussianBlur(frame.astype(np.float32), (0, 0), sigma), size))
            if sigma
            else frame
        )


def _resized(flow: Flow, size: tuple[int, int]) -> Flow:
    return np.asarray(cv2.resize(flow, size)) * np.float32(size[0] / flow.shape[1])
