"""Dense trajectories (Wang, Kläser, Schmid and Liu) with shape, HOG, HOF and MBH descriptors.

Most trajectories are dropped for standing still. So a frame is described only once every trajectory through
it has ended, and only where one was kept.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vvad.features import trajectory_kernels as kernels
from vvad.features.feature_set import Features, FeatureSet, Marks
from vvad.features.flow import Flow, PyramidFlow
from vvad.features.names import FlowKind
from vvad.features.trajectory_kernels import Floats
from vvad.video.pictures import Image

_TIME_CELLS = 3
_QUALITY = 0.001
_MOST_DEVIATION = 50
_MOST_STEP = 20


@dataclass(frozen=True)
class TrajectorySettings:
    """The parameters of `dense_trajectories`. The defaults are the published ones.

    Parameters
    ----------
    length : int, default 15
        The steps in a trajectory, which must be a multiple of 3.
    patch : int, default 32
        The side of the described square in pixels, which must be a multiple of 4.
    stride : int, default 5
        The pixels between the points at which trajectories start.
    scales : int, default 8
        The most levels of the pyramid, each √2 times smaller than the one before.
    least_deviation : float, default √3
        A trajectory whose standard deviation is below this many pixels stands still, and is dropped.
    flow : "farneback" or "fast", default "farneback"
        The optical flow. "farneback" matches the reference program.
    staggered : bool, default False
        Whether to start the first trajectories over several frames. On a steady face they otherwise all end together,
        for ever.
    """

    length: int = 15
    patch: int = 32
    stride: int = 5
    scales: int = 8
    least_deviation: float = 3**0.5
    flow: FlowKind = "farneback"
    staggered: bool = False


def dense_trajectories(frames: Iterable[Image], settings: TrajectorySettings) -> Iterator[Features]:
    """Follow a dense grid of points through a sequence of pictures, and describe those that move.

    Parameters
    ----------
    frames : iterable of uint8 arrays
        Grey pictures of one size, shaped (height, width).
    settings : TrajectorySettings
        The trajectories' length, spacing and optical flow.

    Yields
    ------
    dict of arrays
        Batches of trajectories, the first of them empty. `points` has the columns last frame, mean x, mean y, deviation
        x, deviation y, length and scale. `shape` holds the steps over the length. `hog`, `hof`, `mbhx` and `mbhy` are
        ordered time, x cell, y cell, bin.
    """
    paths, summary = np.zeros((0, settings.length + 1, 2), np.float32), np.zeros((0, 6), np.float32)
    yield _Cohort(0, paths, summary, 1, (0, 0), settings).features()
    levels: list[_Level] = []
    for number, frame in enumerate(frames):
        if number == 0:
            scales = (2 ** (level / 2) for level in range(settings.scales))
            fitting = (scale for scale in scales if min(frame.shape) / scale >= settings.patch)
            levels = [_Level(frame.shape, scale, settings) for scale in fitting]
            if not levels:
                return
            motion = PyramidFlow(settings.flow, [level.size for level in levels])
        flows = motion.advance(frame)
        image = frame
        for index, level in enumerate(levels):
            image = np.asarray(cv2.resize(image, level.size)) if index else image
            yield from level.advance(number, image, flows[index] if flows else None)
    for _ in range(settings.length):
        for level in levels:
            yield from level.describe_oldest()


@dataclass(frozen=True)
class FaceTrajectories(FeatureSet):
    """Short trajectories on a small crop of the lower face, where a syllable is not lost in a half second."""

    name = "dt"

    size: tuple[int, int] = (64, 48)
    top: float = 0.55
    bottom: float = 1.02
    settings: TrajectorySettings = TrajectorySettings(
        length=6, patch=32, stride=5, scales=1, least_deviation=0.1, flow="fast", staggered=True
    )

    def extract(self, clip: Image) -> Features:
        """Return the clip's trajectories, each with its descriptors and the step at its middle."""
        # Mirroring the ends in time keeps them from looking still, and gives a short clip whole trajectories.
        length = self.settings.length
        padded = np.pad(clip, ((length, length), (0, 0), (0, 0)), mode="reflect")
        return self.located(dense_trajectories(padded, self.settings), len(clip), shift=length + length // 2)

    def marks(self, features: Features) -> Marks:
        """Return each trajectory's path, as strong as it is long."""
        points = features["points"]
        moves = features["shape"].reshape(len(points), self.settings.length, 2) * points[:, 5, None, None]
        paths = np.cumsum(np.pad(moves, ((0, 0), (1, 0), (0, 0))), axis=1)
        paths += points[:, None, 1:3] - paths.mean(axis=1, keepdims=True)
        return Marks(features["steps"], paths, np.zeros(len(points), np.float32), points[:, 5])


class _Cohort:
    """The kept trajectories of one level that end in the same frame."""

    def __init__(
        self,
        last: int,
        paths: Floats,
        summary: Floats,
        scale: float,
        size: tuple[int, int],
        settings: TrajectorySettings,
    ) -> None:
        self.first = last - settings.length
        self.last = last
        furthest = (np.array(size) - settings.patch) // 2
        corners = np.clip(
            np.rint(paths[:, :-1] / 2) - settings.patch // 4, 0, furthest
        )  # In blocks of 2×2 pixels.
        self.corners = np.ascontiguousarray(corners.transpose(1, 0, 2), np.int32)
        self.bounds = np.concatenate(
            [self.corners.min(axis=1, initial=1 << 20), -self.corners.max(axis=1, initial=0)], axis=1
        )
        self.sums = np.zeros((_TIME_CELLS, len(paths), 4, kernels.BINS), np.float32)
        self._points = np.column_stack(
            [np.full(len(paths), last), summary[:, :5], np.full(len(paths), scale)]
        )
        self._shape = np.diff(paths, axis=1) * (scale / summary[:, 4, None, None])

    def features(self) -> Features:
        count, steps = self._shape.shape[:2]
        batch = {"points": self._points.astype(np.float32), "shape": self._shape.reshape(count, 2 * steps)}
        for name, (first, stop) in kernels.CHANNELS.items():
            batch[name] = (
                self.sums[..., first:stop]
                .transpose(1, 0, 2, 3)
                .reshape(count, _TIME_CELLS * 4 * (stop - first))
            )
        return batch


class _Level:
    """One scale of the pyramid."""

    def __init__(self, shape: tuple[int, ...], scale: float, settings: TrajectorySettings) -> None:
        self.size = width, height = round(shape[1] / scale), round(shape[0] / scale)
        self._scale = scale
        self._settings = settings
        # Trajectories can converge, so each frame may add a full grid of them.
        room = (width // settings.stride) * (height // settings.stride) * (settings.length + 1)
        self._paths = np.empty((room, settings.length + 1, 2), np.float32)
        self._ended = np.empty_like(self._paths)
        self._ages = np.empty(room, np.int64)
        self._tips = np.empty((room, 2), np.float32)
        self._live = 0
        self._image: Image | None = None
        self._waiting: deque[tuple[int, Image, Flow]] = deque()
        self._cohorts: deque[_Cohort] = deque()
        self._integral = kernels.integral_buffer(width, height)

    def advance(self, number: int, image: Image, flow: Flow | None) -> Iterator[Features]:
        if flow is not None and self._image is not None:
            self._waiting.append((number - 1, self._image, flow))
            self._live, ended = kernels.advance(
                self._paths, self._ages, self._live, flow, self._ended, self._tips
            )
            self._keep_moving(number, self._ended[:ended])
        self._image = image
        quality = np.asarray(cv2.cornerMinEigenVal(image, 3, ksize=3), np.float32)
        fresh = kernels.sample_points(
            quality, _QUALITY * float(quality.max()), self._tips[: self._live], self._settings.stride
        )
        if self._settings.staggered:
            fresh = fresh[:: max(self._settings.length - number, 1)]
        added = slice(self._live, self._live + len(fresh))
        self._paths[added, 0], self._ages[added], self._live = fresh, 0, added.stop
        if len(self._waiting) == self._settings.length:
            yield from self.describe_oldest()

    def describe_oldest(self) -> Iterator[Features]:
        if not self._waiting:
            return
        number, image, flow = self._waiting.popleft()
        settings = self._settings
        through = [cohort for cohort in self._cohorts if cohort.first <= number]
        if through:
            bounds = np.min([cohort.bounds[number - cohort.first] for cohort in through], axis=0)
            corner, end = bounds[:2], settings.patch // 2 - bounds[2:]
            kernels.integrate(
                *_vector_fields(image, flow, *(2 * corner).tolist(), *(2 * end).tolist()), self._integral
            )
            per_cell = settings.length // _TIME_CELLS
            for cohort in through:
                age = number - cohort.first
                sums = cohort.sums[age // per_cell]
                kernels.accumulate(
                    self._integral, cohort.corners[age] - corner, settings.patch // 4, 1 / per_cell, sums
                )
        if self._cohorts and self._cohorts[0].last == number + 1:
            yield self._cohorts.popleft().features()

    def _keep_moving(self, last: int, paths: Floats) -> None:
        summary = kernels.summarise(paths, self._scale)
        deviation, length, largest_step = (
            np.maximum(summary[:, 2], summary[:, 3]),
            summary[:, 4],
            summary[:, 5],
        )
        jumps = (largest_step > _MOST_STEP) & (largest_step > 0.7 * length)
        kept = (deviation >= self._settings.least_deviation) & (deviation <= _MOST_DEVIATION) & ~jumps
        if kept.any():
            self._cohorts.append(
                _Cohort(last, paths[kept], summary[kept], self._scale, self.size, self._settings)
            )


def _vector_fields(
    image: Image, flow: Flow, left: int, top: int, right: int, bottom: int
) -> tuple[Floats, Floats]:
    """Magnitudes and angles, within a region, of the gradient, the flow and each flow component's gradient."""
    x, y = max(left - 1, 0), max(top - 1, 0)
    outer = np.s_[y : bottom + 1, x : right + 1]
    inner = np.s_[top - y : bottom - y, left - x : right - x]
    across, down = cv2.split(flow[outer])
    gradients = [
        (cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1))
        for plane in (image[outer], across, down)
    ]
    magnitudes, angles = np.empty((2, 4, bottom - top, right - left), np.float32)
    for field, (dx, dy) in enumerate([gradients[0], (across, down), *gradients[1:]]):
        cv2.cartToPolar(dx[inner], dy[inner], magnitudes[field], angles[field], angleInDegrees=True)
    return magnitudes, angles
