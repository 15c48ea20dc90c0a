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
from vvad.methods.method import Method, Sample, Scores, require_both_classes, under_prefix, with_prefix
from vvad.networks.encoders import Encoders, installed_encoders


@dataclass
class Lips(Method):
    """The mean of the encoders' logits. A known video that they were trained on gets the one that never saw it."""

    kind: ClassVar[type[LipMotion]] = LipMotion

    @cached_property
    def encoders(self) -> Encoders:
        """Return the installed encoders, unless `restore` has put a model file's in their place."""
        return installed_encoders()

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return the one feature set that runs the encoders."""
        return (self.kind(encoders=self.encoders),)

    def was_trained_on(self, fingerprint: str) -> bool:
        """Say whether the video is among those that the encoders were trained on."""
        return fingerprint in self.encoders.fold_of

    def score(self, sample: Sample) -> Scores:
        """Return each step's probability, from the mean logit of the encoders that never saw the video."""
        features, folds = sample.features[self.kind.name], self.encoders.folds_for(sample.fingerprint)
        return expit(np.mean([self.logits(features, fold) for fold in folds], axis=0))

    def logits(self, features: Features, fold: int) -> Scores:
        """Return the logit of speaking at each step, by the encoder of this fold."""
        return features["logits"][:, fold]

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield all the encoders' embeddings of each step, side by side."""
        return (sample.features[self.kind.name]["embeddings"].reshape(len(sample), -1) for sample in samples)

    def learned(self) -> Features:
        """Return the encoders' files, so that a model file means the same whichever weights a later release ships."""
        files = self.encoders.files
        return with_prefix("encoders", {name: np.frombuffer(data, np.uint8) for name, data in files.items()})

    def restore(self, learned: Features) -> Self:
        """Load the encoders that the model file holds."""
        self.encoders = Encoders(
            {name: data.tobytes() for name, data in under_prefix("encoders", learned).items()}
        )
        return self


@dataclass
class OnLips(Lips):
    """A head on each encoder. So a video can be scored without any encoder that saw it, whatever the protocol."""

    needs_labels = True

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Fit a head on each encoder. The encoders themselves stay as they are."""
        require_both_classes(samples)
        self.heads_ = self.fit_heads(samples, seed)
        return self

    @abstractmethod
    def fit_heads(self, samples: Sequence[Sample], seed: int) -> list[Features]:
        """Return, for each encoder, the arrays that `logits` then finds in `heads_`."""

    def learned(self) -> Features:
        """Return the encoders' files and each head's arrays."""
        arrays = super().learned()
        for fold, head in enumerate(self.heads_):
            arrays |= with_prefix(f"head{fold}", head)
        return arrays

    def restore(self, learned: Features) -> Self:
        """Load the encoders and their heads."""
        super().restore(learned)
        self.heads_ = [under_prefix(f"head{fold}", learned) for fold in range(self.encoders.count)]
        return self


@dataclass
class OnStreams(OnLips):
    """Heads that see motion and appearance apart."""

    kind = LipStreams

    def streams(self, sample: Sample) -> NDArray[np.floating]:
        """Return the sample's motion and appearance features, shaped (steps, encoders, values)."""
        return sample.features[self.kind.name]["streams"]

    def frozen_streams(self) -> NDArray[np.floating]:
        """Return the streams of one step of a frozen picture, which training adds as silent."""
        (kind,) = self.feature_sets
        return kind.extract(np.zeros((1, *kind.size), np.uint8))["streams"]

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield both streams of all the encoders at each step, side by side."""
        return (self.streams(sample).reshape(len(sample), -1) for sample in samples)
