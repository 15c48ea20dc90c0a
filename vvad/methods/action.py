"""Speech as an action to recognise: local descriptors, a bag of words and a classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from vvad.features.bag_of_words import Codebooks
from vvad.features.feature_set import Features, FeatureSet
from vvad.features.interest_points import FaceInterestPoints, InterestPointSettings
from vvad.features.trajectories import FaceTrajectories, TrajectorySettings
from vvad.learning.kernels import KernelName, Matrix
from vvad.learning.machine import Machine
from vvad.methods.method import Method, Sample, Scores, require_both_classes, under_prefix, with_prefix
from vvad.methods.training_steps import labelled_steps

_WHOLE_FACE: dict[str, Any] = {"size": (195, 315), "top": -0.15, "bottom": 1.15}
_MOST_BATCHES = 200
_MOST_WHEN_STILL = 0.45


@dataclass
class ActionRecognition(Method):
    """A classifier on histograms of visual words, from interest points, trajectories or both."""

    needs_labels = True

    interest_points: FaceInterestPoints | None = None
    trajectories: FaceTrajectories | None = None
    learner: Literal["svm", "elm", "kelm"] = "svm"
    kernel: KernelName = "exp-chi2"
    words: int = 63
    window: int = 19
    """Steps pooled into a frame's histogram."""
    stillness: float = 2.0
    most_windows: int = 2500
    """The classifier trains on at most this many, which bounds its time and memory."""

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return those of the two kinds of local descriptor that are set."""
        return tuple(kind for kind in (self.interest_points, self.trajectories) if kind)

    def as_published(self) -> Self:
        """Return a copy that takes the whole face, the published descriptors and 2,000 words."""
        return replace(
            self,
            interest_points=self.interest_points
            and FaceInterestPoints(**_WHOLE_FACE, settings=InterestPointSettings()),
            trajectories=self.trajectories and FaceTrajectories(**_WHOLE_FACE, settings=TrajectorySettings()),
            words=2000,
        )

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Learn the codebooks, and then the classifier on the labelled steps' histograms."""
        from vvad.learning.tuning import train_machine  # Slow to import, and scoring does without it.

        require_both_classes(samples)
        self.codebooks_ = self._fit_codebooks(samples, seed)
        steps = labelled_steps(samples, self.most_windows, seed)
        channels = sum(len(books.centres) for books in self.codebooks_.values())
        frozen = np.tile(np.eye(self.words + 1, dtype=np.float32)[-1], (1, channels))
        rows = steps.with_frozen(steps.take(lambda sample: self._histograms(sample, self.codebooks_)), frozen)
        self.machine_ = train_machine(self.learner, self.kernel, *rows, channels=channels, seed=seed)
        return self

    def score(self, sample: Sample) -> Scores:
        """Return the classifier's probability for each step's histogram."""
        histograms = self._histograms(sample, self.codebooks_)
        # A learner may fail to fit the frozen face that it was shown, but a window with no descriptor is silent.
        still = np.all(histograms[:, self.words :: self.words + 1] == 1, axis=1)
        return np.minimum(self.machine_.probability(histograms), np.where(still, _MOST_WHEN_STILL, 1))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield the histograms' square roots, so that straight-line distance is close to the kernel's χ² distance."""
        codebooks = self._fit_codebooks(samples, seed)
        return (np.sqrt(self._histograms(sample, codebooks)) for sample in samples)

    def learned(self) -> Features:
        """Return the classifier's arrays and the codebooks."""
        arrays = self.machine_.arrays()
        for kind, books in self.codebooks_.items():
            arrays |= with_prefix(f"codebook.{kind}", books.centres)
        return arrays

    def restore(self, learned: Features) -> Self:
        """Load the classifier and the codebooks."""
        self.codebooks_ = {
            kind.name: Codebooks(under_prefix(f"codebook.{kind.name}", learned)) for kind in self.feature_sets
        }
        self.machine_ = Machine.of(learned)
        return self

    def _fit_codebooks(self, samples: Sequence[Sample], seed: int) -> dict[str, Codebooks]:
        some = samples[:: len(samples) // _MOST_BATCHES + 1]
        return {
            kind.name: Codebooks.fit(
                (sample.features[kind.name] for sample in some), len(some), words=self.words, seed=seed
            )
            for kind in self.feature_sets
        }

    def _histograms(self, sample: Sample, codebooks: dict[str, Codebooks]) -> Matrix:
        """Shape (steps, channels × bins)."""
        parts = [
            books.histograms(sample.features[kind], len(sample), window=self.window, stillness=self.stillness)
            for kind, books in codebooks.items()
        ]
        return np.concatenate(parts, axis=1).reshape(len(sample), -1)


def create_recogniser(descriptors: str, learner: Literal["svm", "elm", "kelm"]) -> ActionRecognition:
    """Make the method for a learner and its `descriptors`, which are "stip", "dt" or "stip+dt"."""
    kinds = descriptors.split("+")
    return ActionRecognition(
        FaceInterestPoints() if "stip" in kinds else None,
        FaceTrajectories() if "dt" in kinds else None,
        learner,
    )
