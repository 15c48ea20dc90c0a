"""Speech as an action to recognise: local descriptors, a bag of words and a classifier."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from vvad.features.bag_of_words import Codebooks
from vvad.features.feature_set import Features, FeatureSet
from vvad.features.interest_points import FaceInterestPoints, InterestPointSettings
from vvad.features.trajectories import FaceTrajectories, TrajectorySettings
from vvad.learning.kernels import Kernel, KernelName, Matrix
from vvad.learning.machine import Machine
from vvad.methods.method import Method, Sample, Scores, require_both_classes

_WHOLE_FACE: dict[str, Any] = {"size": (195, 315), "top": -0.15, "bottom": 1.15}
_MOST_BATCHES = 200
_FROZEN_WINDOWS = 4


@dataclass
class ActionRecognition(Method):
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
        return tuple(kind for kind in (self.interest_points, self.trajectories) if kind)

    def as_published(self) -> Self:
        return replace(
            self,
            interest_points=self.interest_points
            and FaceInterestPoints(**_WHOLE_FACE, settings=InterestPointSettings()),
            trajectories=self.trajectories and FaceTrajectories(**_WHOLE_FACE, settings=TrajectorySettings()),
            words=2000,
        )

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        from vvad.learning.tuning import train_machine  # Slow to import, and scoring does without it.

        require_both_classes(samples)
        self.codebooks_ = self._fit_codebooks(samples, seed)
        lengths = [len(sample) for sample in samples]
        truth = np.concatenate([sample.truth for sample in samples])
        chosen = np.zeros(len(truth), bool)
        random = np.random.default_rng(seed)
        for kind in (0, 1):
            steps = np.flatnonzero(truth == kind)
            # Neighbouring windows nearly coincide, so every other one loses nothing.
            chosen[random.permutation(steps)[: min(-(-len(steps) // 2), self.most_windows // 2)]] = True
        masks = np.split(chosen, np.cumsum(lengths)[:-1])
        windows = [
            self._histograms(s, self.codebooks_)[mask]
            for s, mask in zip(samples, masks, strict=True)
            if mask.any()
        ]
        groups = np.repeat([sample.group for sample in samples], lengths)
        channels = sum(len(books.centres) for books in self.codebooks_.values())
        # A frozen picture may never occur in the labels, and is silent all the same.
        frozen = np.tile(np.eye(self.words + 1, dtype=np.float32)[-1], (_FROZEN_WINDOWS, channels))
        self.machine_ = train_machine(
            self.learner,
            self.kernel,
            np.concatenate([*windows, frozen]),
            np.pad(truth[chosen], (0, len(frozen))),
            np.pad(groups[chosen], (0, len(frozen)), mode="wrap"),
            channels=channels,
            seed=seed,
        )
        return self

    def score(self, sample: Sample) -> Scores:
        return self.machine_.probability(self._histograms(sample, self.codebooks_))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Square roots, so that straight-line distance is close to the χ² distance that the kernel uses."""
        codebooks = self._fit_codebooks(samples, seed)
        return (np.sqrt(self._histograms(sample, codebooks)) for sample in samples)

    def learned(self) -> Features:
        machine = self.machine_
        return {
            f"codebook.{kind}.{name}": centres
            for kind, books in self.codebooks_.items()
            for name, centres in books.centres.items()
        } | {
            "kernel": np.array(json.dumps(machine.kernel and asdict(machine.kernel))),
            "basis": machine.basis,
            "coefficients": machine.coefficients,
            "bias": np.array(machine.bias),
        }

    def restore(self, learned: Features) -> Self:
        self.codebooks_ = {}
        for kind in self.feature_sets:
            prefix = f"codebook.{kind.name}."
            self.codebooks_[kind.name] = Codebooks(
                {key.removeprefix(prefix): v for key, v in learned.items() if key.startswith(prefix)}
            )
        kernel = json.loads(str(learned["kernel"]))
        self.machine_ = Machine(
            kernel and Kernel(**kernel), learned["basis"], learned["coefficients"], float(learned["bias"])
        )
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


def named(descriptors: str, learner: Literal["svm", "elm", "kelm"]) -> ActionRecognition:
    """`descriptors` is "stip", "dt" or "stip+dt"."""
    kinds = descriptors.split("+")
    return ActionRecognition(
        FaceInterestPoints() if "stip" in kinds else None,
        FaceTrajectories() if "dt" in kinds else None,
        learner,
    )
