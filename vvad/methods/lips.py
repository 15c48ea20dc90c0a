"""The pretrained detector, and the base of methods that learn on top of its encoders."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vvad.features.feature_set import Features, FeatureSet
from vvad.features.lips import LipMotion, LipStreams
from vvad.methods.method import Method, Sample, Scores, require_both_classes, section, within
from vvad.networks.encoders import Encoders, installed


@dataclass
class Lips(Method):
    """The mean of the encoders' logits. A known video that they were trained on gets the one that never saw it."""

    kind: ClassVar[type[LipMotion]] = LipMotion

    @cached_property
    def encoders(self) -> Encoders:
        return installed()

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        return (self.kind(encoders=self.encoders),)

    def was_trained_on(self, fingerprint: str) -> bool:
        return fingerprint in self.encoders.fold_of

    def score(self, sample: Sample) -> Scores:
        features, fold = sample.features[self.kind.name], self.encoders.fold_of.get(sample.fingerprint)
        folds = range(self.encoders.count) if fold is None else [fold]
        return expit(np.mean([self.logits(features, fold) for fold in folds], axis=0))

    def logits(self, features: Features, fold: int) -> Scores:
        return features["logits"][:, fold]

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        return (sample.features[self.kind.name]["embeddings"].reshape(len(sample), -1) for sample in samples)

    def learned(self) -> Features:
        """With the encoders, so that a model file means the same whichever weights a later release ships."""
        files = self.encoders.files
        return within("encoders", {name: np.frombuffer(data, np.uint8) for name, data in files.items()})

    def restore(self, learned: Features) -> Self:
        self.encoders = Encoders(
            {name: data.tobytes() for name, data in section("encoders", learned).items()}
        )
        return self


@dataclass
class OnLips(Lips):
    """A head on each encoder. So a video can be scored without any encoder that saw it, whatever the protocol."""

    needs_labels = True

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        require_both_classes(samples)
        self.heads_ = self.fit_heads(samples, seed)
        return self

    @abstractmethod
    def fit_heads(self, samples: Sequence[Sample], seed: int) -> list[Features]:
        """For each encoder, the arrays that `logits` then finds in `heads_`."""

    def learned(self) -> Features:
        arrays = super().learned()
        for fold, head in enumerate(self.heads_):
            arrays |= within(f"head{fold}", head)
        return arrays

    def restore(self, learned: Features) -> Self:
        super().restore(learned)
        self.heads_ = [section(f"head{fold}", learned) for fold in range(self.encoders.count)]
        return self


@dataclass
class OnStreams(OnLips):
    """Heads that see motion and appearance apart."""

    kind = LipStreams

    def streams(self, sample: Sample) -> NDArray[np.floating]:
        return sample.features[self.kind.name]["streams"]

    def frozen_streams(self) -> NDArray[np.floating]:
        (kind,) = self.feature_sets
        return kind.extract(np.zeros((1, *kind.size), np.uint8))["streams"]

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        return (self.streams(sample).reshape(len(sample), -1) for sample in samples)
