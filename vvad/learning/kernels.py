"""The thesis's five kernels, and the exponential χ² over several channels that is the default for histograms."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

Matrix = NDArray[np.floating]
KernelName = Literal["linear", "polynomial", "rbf", "sigmoid", "chi2", "exp-chi2"]


@dataclass(frozen=True)
class Kernel:
    """A kernel with its scale fixed, as data that a model file can hold."""

    name: KernelName
    gamma: float = 1.0
    degree: int = 3
    offset: float = 1.0
    channel_weights: tuple[float, ...] = (1.0,)
    """For the χ² kernels. The columns are this many histograms of equal length, side by side."""

    @classmethod
    def scaled_to(
        cls,
        name: KernelName,
        x: Matrix,
        *,
        channels: int = 1,
        gamma: float | None = None,
        degree: int = 3,
        offset: float | None = None,
    ) -> Self:
        """Make a kernel whose scale suits the training samples `x`, shaped (samples, values).

        Unless it is given, `gamma` is 1 over the data's total variance, or for dot products its mean square.
        """
        weights = np.full(channels, 1 / channels)
        if name == "exp-chi2":  # Each channel over its mean distance between training samples (Wang et al.).
            parts = np.split(x[:: len(x) // 300 + 1], channels, axis=1)
            weights /= [max(float(chi2_distances(part, part, (1.0,)).mean()), 1e-6) for part in parts]
        spread = x.var(axis=0).sum() if name == "rbf" else (x**2).sum(axis=1).mean()
        scale = 1.0 if name in {"linear", "chi2", "exp-chi2"} else 1 / max(float(spread), 1e-12)
        usual_offset = 0.0 if name == "sigmoid" else 1.0
        return cls(
            name, gamma or scale, degree, usual_offset if offset is None else offset, tuple(weights.tolist())
        )

    def __call__(self, a: Matrix, b: Matrix) -> Matrix:
        """Return the kernel of each row of `a` with each row of `b`, shaped (rows of a, rows of b)."""
        match self.name:
            case "linear":
                return a @ b.T
            case "polynomial":
                return (self.gamma * a @ b.T + self.offset) ** self.degree
            case "sigmoid":
                return np.tanh(self.gamma * a @ b.T + self.offset)
            case "rbf":
                return np.exp(
                    -self.gamma
                    * np.maximum((a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1), 0)
                )
            case "chi2":  # 1 − Σ (x − y)² / (½ (x + y))
                return 1 - 4 * chi2_distances(a, b, self.channel_weights)
            case "exp-chi2":
                return np.exp(-self.gamma * chi2_distances(a, b, self.channel_weights))
        raise ValueError(f"unknown kernel {self.name!r}")


def chi2_distances(a: Matrix, b: Matrix, channel_weights: tuple[float, ...]) -> Matrix:
    """Return Σ over channels of weight · ½ Σ (x − y)² / (x + y), for each row of `a` with each row of `b`."""
    if a.shape[1] != b.shape[1] or a.shape[1] % len(channel_weights):
        raise ValueError("the histograms must be equally long, and divide into the channels")
    kind = np.result_type(a, b, np.float32)
    halves = np.repeat(np.array(channel_weights, kind) / 2, a.shape[1] // len(channel_weights))
    return _chi2(np.array(a, kind, order="C"), np.array(b, kind, order="C"), halves, kind.type(1e-20), a is b)


@njit(cache=True, fastmath=True, error_model="numpy")
def _chi2(a: Matrix, b: Matrix, weights: Matrix, tiny: float, symmetric: bool) -> Matrix:
    distances = np.zeros((len(a), len(b)), a.dtype)
    for block in range(0, len(b), 64):  # A block of `b` stays in the processor's cache.
        for i in range(block if symmetric else 0, len(a)):
            for j in range(block, min(block + 64, len(b))):
                total = tiny - tiny
                for k in range(len(weights)):
                    difference = a[i, k] - b[j, k]
                    total += weights[k] * difference * difference / (a[i, k] + b[j, k] + tiny)
                distances[i, j] = total
                if symmetric:
                    distances[j, i] = total
    return distances
