"""The luminance detector of Siatras, Nikolaidis, Krinidis and Pitas. An open mouth is dark; no training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, uniform_filter1d
from scipy.special import chdtri, expit, ndtri

from vvad.features.feature_set import Features, FeatureSet
from vvad.features.luminance import LEVELS, MouthLuminance, dark_share
from vvad.methods.method import DECISION, Dial, Method, Sample, Scores, Trace

Signal = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Statistics:
    """The two detectors over a signal, with the silent mean removed, and the thresholds they must pass."""

    x: Signal
    averager: Signal
    energy: Signal
    averager_threshold: float
    energy_threshold: float

    @property
    def ratios(self) -> NDArray[np.float64]:
        """Return each detector over its threshold, both in units of x, shaped (2, steps)."""
        return np.array(
            [self.averager / self.averager_threshold, np.sqrt(self.energy / self.energy_threshold)]
        )

    @property
    def scores(self) -> Signal:
        """Return a score for each step. Speech needs both detectors, so it follows the one nearer to failing."""
        return expit(2 * np.arcsinh(self.ratios.min(axis=0) - 1))


@dataclass
class Luminance(Method):
    """A detector that finds speech where the share of dark pixels at the mouth rises above its silent noise."""

    dials = (
        Dial("darkness", "Dark below this share of the median", LEVELS.round(2).tolist()),
        Dial("window", "Window N, in 25ths of a second", range(3, 52, 2)),
        Dial("false_alarm_rate", "False-alarm rate", (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.1, 0.2)),
        Dial("drift", "Silent level follows changes slower than (0: never)", range(52)),
    )

    darkness: float = 0.6
    """A pixel is dark below this share of the region's median."""
    window: int = 17
    """N, in steps."""
    false_alarm_rate: float = 0.01
    least_sigma: float = 0.005
    most_sigma: float = 0.008
    """Bounds on the noise, as shares of the region. The upper one is for a face that never falls silent."""
    drift: int = 7
    """Darkness that lasts this many steps is shadow, a smile or a turn of the head, and counts as the silent level.

    With 0 the silent level is one mean for the whole stretch, as in the paper.
    """
    start: Literal["quietest", "first"] = "quietest"
    """Where silence is first assumed. The paper takes the first frames, which misleads if they are speech."""

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return the feature set that counts the mouth's dark pixels."""
        return (MouthLuminance(),)

    def as_published(self) -> Self:
        """Return a copy with the paper's window, its one silent level, and silence assumed at the start."""
        return replace(self, drift=0, start="first", window=9, most_sigma=1)

    def score(self, sample: Sample) -> Scores:
        """Return a score for each step, which passes 0.5 where both detectors pass their thresholds."""
        return self._statistics(sample).scores

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield both detectors, the signal and its swing at each step, each relative to a threshold."""
        for sample in samples:
            detectors = self._statistics(sample)
            swing = np.sqrt(np.maximum(detectors.energy / self.window - detectors.averager**2, 0))
            yield np.arcsinh(
                np.column_stack(
                    [*detectors.ratios, np.array([detectors.x, swing]).T / detectors.averager_threshold]
                )
            )

    def traces(self, features: Mapping[str, Features]) -> list[Trace]:
        """Return the signal, the two detectors with their thresholds, and the score."""
        x = dark_share(features[MouthLuminance.name], self.darkness)
        detectors = self.statistics(x)
        return [
            Trace("x[n]: share of dark pixels", x),
            Trace("T1: averager, and its threshold", detectors.averager, detectors.averager_threshold),
            Trace("T2: energy, and its threshold", detectors.energy, detectors.energy_threshold),
            Trace("Score with these parameters", detectors.scores, DECISION),
        ]

    def dark_level(self) -> float:
        """Return the share of the region's median below which a pixel counts as dark."""
        return self.darkness

    def statistics(self, x: Signal) -> Statistics:
        """Estimate the noise from the silent steps, and the silent steps from the noise, in turn."""
        x = x - lower_envelope(x, self.drift) if self.drift else x
        mean = self._moving_mean(x)
        spread = np.sqrt(np.maximum(self._moving_mean(x**2) - mean**2, 0))
        centre = int(np.argmin(mean + 3 * spread)) if self.start == "quietest" else self.window // 2
        silent = np.abs(np.arange(len(x)) - centre) <= self.window // 2
        for _ in range(5):
            centred = x if self.drift else x - x[silent].mean()
            sigma = float(np.clip(x[silent].std(), self.least_sigma, self.most_sigma))
            detectors = Statistics(
                x=centred,
                averager=self._moving_mean(centred),
                energy=np.maximum(self._moving_mean(centred**2), 0) * self.window,
                averager_threshold=averager_threshold(sigma, self.window, self.false_alarm_rate),
                energy_threshold=energy_threshold(sigma, self.window, self.false_alarm_rate),
            )
            silent = detectors.ratios.max(axis=0) < 1
            if silent.sum() < 3:
                break
        return detectors

    def _statistics(self, sample: Sample) -> Statistics:
        return self.statistics(dark_share(sample.features[MouthLuminance.name], self.darkness))

    def _moving_mean(self, x: Signal) -> Signal:
        return uniform_filter1d(x, self.window, mode="reflect")


def lower_envelope(x: Signal, steps: int) -> Signal:
    """Return the signal with every peak narrower than `steps` cut off."""
    return uniform_filter1d(grey_opening(uniform_filter1d(x, 2), steps), 3)


def averager_threshold(sigma: float, window: int, false_alarm_rate: float) -> float:
    """Return σ/√N · Q⁻¹(p). The mean of N samples of noise passes it with probability p."""
    return float(sigma / np.sqrt(window) * -ndtri(false_alarm_rate))


def energy_threshold(sigma: float, window: int, false_alarm_rate: float) -> float:
    """Return σ² · the upper p-quantile of χ² with N degrees.

    The sum of the squares of N samples of noise passes it with probability p.
    """
    return float(sigma**2 * chdtri(window, false_alarm_rate))
