"""The χ² kernel over several channels of histograms."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Histograms = NDArray[np.float32]
"""Shape (samples, channels, bins)."""


@njit(cache=True, fastmath=True, error_model="numpy")
def chi2_distances(a: Histograms, b: Histograms, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Σ over channels of weight · ½ Σ (x − y)² / (x + y), for each pair of a row of `a` and a row of `b`."""
    distances = np.empty((len(a), len(b)), np.float32)
    width = a.shape[1] * a.shape[2]
    left, right = a.reshape(len(a), width), b.reshape(len(b), width)
    halves = np.repeat(weights / np.float32(2), a.shape[2])
    for block in range(0, len(b), 64):  # A block of `b` stays in the processor's cache.
        for i in range(len(a)):
            for j in range(block, min(block + 64, len(b))):
                total = np.float32(0)
                for k in range(width):
                    difference = left[i, k] - right[j, k]
                    total += (
                        halves[k] * difference * difference / (left[i, k] + right[j, k] + np.float32(1e-12))
                    )
                distances[i, j] = total
    return distances


def channel_weights(training: Histograms) -> NDArray[np.float32]:
    """1 / (channels · A), where A is a channel's mean distance between training samples (Wang et al.)."""
    some = training[:: max(len(training) // 300, 1)]
    channels = [np.ascontiguousarray(some[:, [c]]) for c in range(some.shape[1])]
    means = np.array([chi2_distances(x, x, np.ones(1, np.float32)).mean() for x in channels])
    return (1 / (len(channels) * np.maximum(means, 1e-6))).astype(np.float32)


def exponential_chi2(a: Histograms, b: Histograms, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.exp(-chi2_distances(np.ascontiguousarray(a), np.ascontiguousarray(b), weights))
