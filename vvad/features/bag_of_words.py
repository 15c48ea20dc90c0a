"""From local descriptors to one histogram of visual words for each step."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import correlate1d

from vvad.features.feature_set import Features

_NOT_DESCRIPTORS = {"steps", "points"}
_SAMPLES_PER_WORD = 100
_MOST_SAMPLES = 100_000


@dataclass(frozen=True, eq=False)
class Codebooks:
    """One k-means codebook for each descriptor, shaped (words, values)."""

    centres: dict[str, NDArray[np.float32]]

    @classmethod
    def fit(cls, batches: Iterable[Features], count: int, *, words: int, seed: int) -> Codebooks:
        """Cluster a sample that takes equally from each of the `count` batches, so that no face dominates."""
        from sklearn.cluster import KMeans  # Slow to import, and scoring does without it.

        random = np.random.default_rng(seed)
        share = -(-min(words * _SAMPLES_PER_WORD, _MOST_SAMPLES) // count)
        taken: dict[str, list[NDArray[np.float32]]] = {}
        for batch in batches:
            rows = random.permutation(len(batch["steps"]))[:share]
            for name in sorted(batch.keys() - _NOT_DESCRIPTORS):
                taken.setdefault(name, []).append(batch[name][rows].astype(np.float32))
        centres = {}
        for name, parts in taken.items():
            sample = np.unique(np.concatenate(parts), axis=0)
            if len(sample) > words:
                sample = (
                    KMeans(words, init="random", n_init=1, max_iter=10, random_state=seed)
                    .fit(sample)
                    .cluster_centers_
                )
            centres[name] = np.resize(sample, (words, sample.shape[1]))
        return cls(centres)

    def histograms(
        self, descriptors: Features, steps: int, *, window: int, stillness: float
    ) -> NDArray[np.float32]:
        """Count the descriptors' words in a triangular window of steps centred on each step.

        A still face gives no descriptors, and that is evidence. So the last bin holds `stillness` imaginary
        descriptors a step: it fills an empty histogram and fades as real ones arrive.

        The result is shaped (steps, descriptors, words + 1), and each histogram sums to 1.
        """
        words = len(next(iter(self.centres.values())))
        counts = np.full((steps, len(self.centres), words + 1), stillness, np.float32)
        for channel, (name, centres) in enumerate(self.centres.items()):
            cells = descriptors["steps"] * words + _nearest(descriptors[name], centres)
            counts[:, channel, :words] = np.bincount(cells, minlength=steps * words).reshape(steps, words)
        pooled = correlate1d(counts, np.bartlett(window + 2)[1:-1], axis=0, mode="reflect")
        return pooled / pooled.sum(axis=2, keepdims=True)


def _nearest(descriptors: NDArray[np.floating], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    half_norms = (centres**2).sum(axis=1) / 2
    blocks = np.array_split(descriptors, len(descriptors) // 4096 + 1)
    return np.concatenate(
        [(block.astype(np.float32) @ centres.T - half_norms).argmax(axis=1) for block in blocks]
    )
