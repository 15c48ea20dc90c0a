"""What every method has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from vvad.errors import NotEnoughLabelsError, WorkbenchError
from vvad.features.cache import FeatureCache
from vvad.features.feature_set import Features, FeatureSet
from vvad.features.stretches import Stretch, cut_clips
from vvad.timeline import UNSCORED
from vvad.video.indexed import IndexedVideo

DECISION = 0.5
"""A score from here up means speaking."""

Scores = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Sample:
    """One stretch of one face, as methods see it. Each array has a value for each step."""

    features: Mapping[str, Features]
    position: NDArray[np.float64]
    """How far through its video the step is, from 0 to 1. Only a control may use it."""
    truth: NDArray[np.int8]
    group: int = 0
    """Samples that share a speaker or a video share a group, and are never parted by a fold."""
    fingerprint: str = ""
    """Its video's, so that a pretrained method can own up to knowing it. Empty only if it comes from no video."""

    @classmethod
    def of(
        cls,
        video: IndexedVideo,
        stretch: Stretch,
        features: Mapping[str, Features],
        truth: NDArray[np.int8] | None = None,
        group: int = 0,
    ) -> Self:
        """`truth` is for the stretch's own frames. Its context is left unlabelled, as it is another's own."""
        by_step = np.full(len(stretch.step_times), UNSCORED, np.int8)
        if truth is not None:
            own = (stretch.step_frames >= stretch.start) & (stretch.step_frames < stretch.stop)
            by_step[own] = truth[stretch.step_frames[own] - stretch.start]
        return cls(features, stretch.step_times / video.clock.duration, by_step, group, video.fingerprint)

    def unlabelled(self) -> Self:
        return replace(self, truth=np.full_like(self.truth, UNSCORED))

    def __len__(self) -> int:
        return len(self.truth)


@dataclass
class Method(ABC):
    """Subclasses are dataclasses whose fields are the parameters, which a run records."""

    needs_labels: ClassVar[bool] = False
    uses_unlabelled: ClassVar[bool] = False
    """Whether `fit` should also be given samples that have no label at all."""

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        return ()

    def as_published(self) -> Self:
        """With its paper's parameters, where the defaults depart from them."""
        return self

    def was_trained_on(self, fingerprint: str) -> bool:
        """Whether weights that came with the method have seen this video."""
        return False

    def insight(self) -> dict[str, Any]:
        """What the latest `fit` has to show of itself, as JSON for a page."""
        return {}

    def learned(self) -> Features:
        """What `fit` found, as the arrays of a model file."""
        return {}

    def restore(self, learned: Features) -> Self:
        return self

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        return self

    @abstractmethod
    def score(self, sample: Sample) -> Scores:
        """For each step, from 0 (silent) to 1 (speaking)."""

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """For each sample, the vectors the method decides on, shaped (steps, values). Labels play no part."""
        raise NotImplementedError(f"{type(self).__name__} has no features")


def score_piece(
    method: Method, video: IndexedVideo, stretches: Sequence[Stretch], cache: FeatureCache | None
) -> list[NDArray[np.float32]]:
    """For each stretch, a score for each of its own frames."""
    sets = method.feature_sets
    features: list[Mapping[str, Features]]
    if cache is None:
        clips = iter(cut_clips(video, [(stretch, kind) for stretch in stretches for kind in sets]))
        features = [{kind.name: kind.extract(next(clips)) for kind in sets} for _ in stretches]
    else:
        cache.complete(video, stretches, sets)
        features = [cache.stored(stretch, sets) for stretch in stretches]
    samples = (Sample.of(video, s, own) for s, own in zip(stretches, features, strict=True))
    return [s.to_frames(checked_scores(method, sample)) for s, sample in zip(stretches, samples, strict=True)]


def checked_scores(method: Method, sample: Sample) -> Scores:
    """A method may be anybody's, and a wrong answer must not become a figure."""
    scores = np.asarray(method.score(sample), np.float64)
    if scores.shape != (len(sample),) or not np.all((scores >= 0) & (scores <= 1)):
        raise WorkbenchError(f"{type(method).__name__}.score must give one number from 0 to 1 for each step.")
    return scores


def within(name: str, arrays: Features) -> Features:
    """The arrays as a section of what a method has learned."""
    return {f"{name}.{key}": values for key, values in arrays.items()}


def section(name: str, learned: Features) -> Features:
    prefix = f"{name}."
    return {key.removeprefix(prefix): values for key, values in learned.items() if key.startswith(prefix)}


def require_both_classes(samples: Sequence[Sample]) -> None:
    for truth, word in ((1, "speaking"), (0, "silent")):
        if not any(np.any(sample.truth == truth) for sample in samples):
            raise NotEnoughLabelsError(f"No frame is labelled {word}. Label some of both kinds first.")
