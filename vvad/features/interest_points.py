"""Space-time interest points (Laptev) with HOG and HOF descriptors.

Frames stream through ring buffers, so memory does not depend on a video's length. Everything after the
derivatives is blurred widely anyway, and is kept at half size.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vvad.features import interest_point_kernels as kernels
from vvad.features.feature_set import Features, FeatureSet, Marks
from vvad.features.interest_point_kernels import Floats
from vvad.video.pictures import Image

_SMALLEST_SIDE = 16


@dataclass(frozen=True)
class InterestPointSettings:
    """The parameters of `interest_points`. The defaults are the published ones.

    Parameters
    ----------
    levels : int, default 3
        The most levels of the pyramid, each half the size of the one before.
    spatial_variances, temporal_variances : tuple of float
        The scales σ², in pixels squared, and τ², in frames squared. Every pair is searched at every level.
    k : float, default 0.0005
        The weight of the trace in the response, det − k · trace³.
    threshold : float, default 1e-9
        The least response of a point, for grey levels from 0 to 1.
    border : int, default 5
        The pixels along each edge of a level in which no point is sought.
    """

    levels: int = 3
    spatial_variances: tuple[float, ...] = (4, 8)
    temporal_variances: tuple[float, ...] = (2, 4)
    k: float = 0.0005
    threshold: float = 1e-9
    border: int = 5


def interest_points(frames: Iterable[Image], settings: InterestPointSettings) -> Iterator[Features]:
    """Find and describe the space-time interest points in a sequence of pictures.

    Parameters
    ----------
    frames : iterable of uint8 arrays
        Grey pictures of one size, shaped (height, width).
    settings : InterestPointSettings
        The scales and the threshold.

    Yields
    ------
    dict of arrays
        Batches of points, the first of them empty. `points` has the columns frame, x, y, σ², τ² and response, in the
        full picture's pixels. `hog` and `hof` are ordered time, y cell, x cell, bin, and each cell sums to 1.
    """
    yield _batch(
        np.zeros((0, 6), np.float32), np.zeros((0, 18, kernels.HOG_BINS)), np.zeros((0, 18, kernels.HOF_BINS))
    )
    scales: list[_Scale] = []
    for number, frame in enumerate(frames):
        pyramid = [frame.astype(np.float32) / np.float32(255)]
        while len(pyramid) < settings.levels and min(pyramid[-1].shape) >= 2 * _SMALLEST_SIDE:
            pyramid.append(np.asarray(cv2.pyrDown(pyramid[-1])))
        if number == 0 and min(frame.shape) >= _SMALLEST_SIDE:
            scales = [
                _Scale(level, image.shape, sigma2, settings)
                for level, image in enumerate(pyramid)
                for sigma2 in settings.spatial_variances
            ]
        for scale in scales:
            yield from scale.advance(pyramid[scale.level])
    for scale in scales:
        yield from scale.drain()


@dataclass(frozen=True)
class FaceInterestPoints(FeatureSet):
    """Fine scales and a low threshold on a small crop of the lower face, where the published ones find little."""

    name = "stip"

    size: tuple[int, int] = (64, 48)
    top: float = 0.55
    bottom: float = 1.02
    settings: InterestPointSettings = InterestPointSettings(
        levels=1, spatial_variances=(1, 2), temporal_variances=(0.5, 1), k=0, threshold=1e-12, border=2
    )

    def extract(self, clip: Image) -> Features:
        """Return the clip's interest points, each with its descriptors and its step."""
        # Mirroring the ends in time keeps them from looking still.
        margin = _radius(2 * max(self.settings.temporal_variances))
        padded = np.pad(clip, ((margin, margin), (0, 0), (0, 0)), mode="reflect")
        return self.located(interest_points(padded, self.settings), len(clip), shift=margin)

    def marks(self, features: Features) -> Marks:
        """Return a circle of radius 2σ for each point, as strong as its response."""
        points = features["points"]
        return Marks(features["steps"], points[:, None, 1:3], 2 * np.sqrt(points[:, 3]), points[:, 5])


def _radius(variance: float) -> int:
    return math.ceil(3 * math.sqrt(variance))


def _gaussian(variance: float) -> Floats:
    """Cut at 3σ."""
    return np.asarray(
        cv2.getGaussianKernel(2 * _radius(variance) + 1, math.sqrt(variance)), np.float32
    ).ravel()


def _batch(points: Floats, hog: np.ndarray, hof: np.ndarray) -> Features:
    cells = {"hog": hog, "hof": hof}
    shares = {
        name: sums / np.maximum(sums.sum(axis=-1, keepdims=True), 1e-12) for name, sums in cells.items()
    }
    return {"points": points} | {
        name: values.reshape(len(points), 18 * values.shape[-1]).astype(np.float32)
        for name, values in shares.items()
    }


class _Ring:
    """The latest frames of a sequence. Before its first frame, that frame stands still."""

    def __init__(self, length: int, shape: tuple[int, ...], dtype: type = np.float32) -> None:
        self.frames: np.ndarray = np.zeros((length, *shape), dtype)
        self.count = 0

    @property
    def next(self) -> np.ndarray:
        """Write the next frame here, then `commit`."""
        return self.frames[self.count % len(self.frames)]

    def commit(self) -> None:
        if not self.count:
            self.frames[1:] = self.frames[0]
        self.count += 1

    def slots(self, ages: np.ndarray) -> np.ndarray:
        """Where the frames of these ages lie; the newest is of age 0."""
        return (self.count - 1 - ages) % len(self.frames)

    def filter(self, weights: Floats) -> Floats:
        """Weighted sums over time. Each row of `weights` has a column for each age."""
        by_slot = weights[:, self.slots(np.arange(len(self.frames)))]
        return (by_slot @ self.frames.reshape(len(self.frames), -1)).reshape(
            len(weights), *self.frames.shape[1:]
        )


class _Scale:
    """One pyramid level and one σ², with every τ²."""

    def __init__(
        self, level: int, shape: tuple[int, ...], sigma2: float, settings: InterestPointSettings
    ) -> None:
        self.level = level
        self._blur = _gaussian(sigma2)
        self._delay = _radius(max(settings.temporal_variances)) + 1
        self._blurred = _Ring(2 * self._delay + 1, (shape[0] + 2, shape[1] + 2))
        self._detectors = [
            _Detector(level, shape, sigma2, tau2, settings) for tau2 in settings.temporal_variances
        ]
        weights = []
        for tau2 in settings.temporal_variances:
            smoothing = np.pad(_gaussian(tau2), self._delay - _radius(tau2))
            weights += [smoothing, (np.roll(smoothing, -1) - np.roll(smoothing, 1)) * math.sqrt(tau2) / 2]
        self._weights = np.array(weights, np.float32)
        self._frames = 0

    def advance(self, image: Floats) -> Iterator[Features]:
        blurred = cv2.sepFilter2D(image, -1, self._blur, self._blur, borderType=cv2.BORDER_REPLICATE)
        cv2.copyMakeBorder(blurred, 1, 1, 1, 1, cv2.BORDER_REPLICATE, self._blurred.next)
        self._frames += 1
        yield from self._step()

    def drain(self) -> Iterator[Features]:
        """After its last frame, too, a video stands still."""
        for _ in range(self._delay + max(detector.delay for detector in self._detectors)):
            self._blurred.next[:] = self._blurred.frames[self._blurred.slots(np.array(0))]
            yield from self._step()

    def _step(self) -> Iterator[Features]:
        self._blurred.commit()
        filtered = self._blurred.filter(self._weights)
        for detector, smooth, change in zip(self._detectors, filtered[::2], filtered[1::2], strict=True):
            frame = self._blurred.count - 1 - self._delay - detector.delay
            yield from detector.advance(
                smooth, change[1:, 1:], frame if 0 < frame < self._frames - 1 else None
            )


class _Detector:
    """One σ² and one τ²: from smoothed frames and their time derivatives to described maxima."""

    def __init__(
        self, level: int, shape: tuple[int, ...], sigma2: float, tau2: float, settings: InterestPointSettings
    ) -> None:
        half = (shape[0] // 2, shape[1] // 2)
        self._level, self._sigma2, self._tau2, self._settings = level, sigma2, tau2, settings
        self._space, self._time = _gaussian((2 * sigma2 - 0.25) / 4), _gaussian(2 * tau2)[None]
        self.delay = _radius(2 * tau2) + 1
        self._products, self._gradients = np.empty((6, *half), np.float32), np.empty((2, *half), np.float32)
        self._moments = _Ring(self._time.size, (6, *half))
        self._responses = _Ring(3, half)
        self._magnitudes, self._bins = (
            _Ring(2 * self.delay + 1, half),
            _Ring(2 * self.delay + 1, half, np.uint8),
        )
        reach = round(4 * math.sqrt(tau2))
        self._patch_ages = self.delay - np.arange(-reach, reach)

    def advance(self, smooth: Floats, change: Floats, frame: int | None) -> Iterator[Features]:
        """`frame` is the number of the one that is `delay` behind these, or None if it lies outside the video."""
        sigma, settings = math.sqrt(self._sigma2), self._settings
        kernels.second_moments(smooth, change, sigma / 2, self._products, self._gradients)
        moments = self._moments.next
        for product, moment in zip(self._products, moments, strict=True):
            cv2.sepFilter2D(product, -1, self._space, self._space, moment, borderType=cv2.BORDER_REPLICATE)
        kernels.bin_maps(
            self._gradients,
            moments,
            4 * sigma / math.sqrt(self._tau2),
            self._magnitudes.next,
            self._bins.next,
        )
        for ring in (self._moments, self._magnitudes, self._bins):
            ring.commit()
        kernels.harris3d(self._moments.filter(self._time)[0], settings.k, self._responses.next)
        self._responses.commit()
        if frame is None:
            return
        middle = int(self._responses.slots(np.array(1)))
        peaks = kernels.maxima(
            self._responses.frames, middle, settings.threshold, max(settings.border // 2, 1)
        )
        if len(peaks):
            slots = self._bins.slots(self._patch_ages)
            hog, hof = kernels.describe(peaks, self._magnitudes.frames, self._bins.frames, slots, 9 * sigma)
            points = np.tile(
                np.array([frame, 0, 0, self._sigma2 * 4**self._level, self._tau2, 0], np.float32),
                (len(peaks), 1),
            )
            points[:, 1:3], points[:, 5] = (2 * peaks[:, :2] + 0.5) * 2**self._level, peaks[:, 2]
            yield _batch(points, hog, hof)
