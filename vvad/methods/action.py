"""Speech as an action to recognise: local descriptors, a bag of words and a kernel classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vvad.features.bag_of_words import Codebooks
from vvad.features.feature_set import FeatureSet
from vvad.features.trajectories import FaceTrajectories
from vvad.learning.kernel_machine import KernelMachine, fit_kernel_machine
from vvad.learning.kernels import Histograms
from vvad.methods.method import Method, Sample, Scores, require_both_classes


@dataclass
class ActionRecognition(Method):
    needs_labels = True

    descriptors: tuple[FeatureSet, ...] = (FaceTrajectories(),)
    words: int = 63
    window: int = 19
    """Steps pooled into a frame's histogram."""
    stillness: float = 2.0
    most_windows: int = 2500
    """The classifier trains on at most this many, which bounds its time and memory."""

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        return self.descriptors

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        require_both_classes(samples)
        self.codebooks_ = self._fit_codebooks(samples, seed)
        truth = np.concatenate([sample.truth for sample in samples])
        chosen = np.zeros(len(truth), bool)
        random = np.random.default_rng(seed)
        for kind in (0, 1):
            steps = np.flatnonzero(truth == kind)
            # Neighbouring windows nearly coincide, so every other one loses nothing.
            chosen[random.permutation(steps)[: min(-(-len(steps) // 2), self.most_windows // 2)]] = True
        masks = np.split(chosen, np.cumsum([len(sample) for sample in samples])[:-1])
        windows = [
            self._histograms(s, self.codebooks_)[mask]
            for s, mask in zip(samples, masks, strict=True)
            if mask.any()
        ]
        groups = np.repeat([sample.group for sample in samples], [len(sample) for sample in samples])
        self.machine_: KernelMachine = fit_kernel_machine(
            np.concatenate(windows), truth[chosen], groups[chosen]
        )
        return self

    def score(self, sample: Sample) -> Scores:
        return self.machine_.probability(self._histograms(sample, self.codebooks_))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Square roots, so that straight-line distance is close to the χ² distance that the kernel uses."""
        codebooks = self._fit_codebooks(samples, seed)
        return (np.sqrt(self._histograms(sample, codebooks)).reshape(len(sample), -1) for sample in samples)

    def _fit_codebooks(self, samples: Sequence[Sample], seed: int) -> list[Codebooks]:
        some = samples[:: len(samples) // 500 + 1]
        return [
            Codebooks.fit(
                (sample.features[kind.name] for sample in some), len(some), words=self.words, seed=seed
            )
            for kind in self.descriptors
        ]

    def _histograms(self, sample: Sample, codebooks: list[Codebooks]) -> Histograms:
        parts = [
            books.histograms(
                sample.features[kind.name], len(sample), window=self.window, stillness=self.stillness
            )
            for kind, books in zip(self.descriptors, codebooks, strict=True)
        ]
        return np.concatenate(parts, axis=1)
