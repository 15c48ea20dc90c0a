"""What every method has in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from vvad.errors import NotEnoughLabelsError, WorkbenchError
from vvad.features.feature_set import Features, FeatureSet
from vvad.results import Insight, JsonValue
from vvad.timeline import UNSCORED

DECISION = 0.5
"""A score from here up means speaking."""

Scores = NDArray[np.floating]

_CONTEXT_STEPS = 2


@dataclass(frozen=True)
class Dial:
    """A parameter that a page lets people turn while they watch a method's workings."""

    field: str
    title: str
    values: Sequence[float]


@dataclass(frozen=True, eq=False)
class Trace:
    """A signal within a method, with a value for each step, and the threshold that it is held against."""

    title: str
    values: NDArray[np.floating]
    threshold: float | None = None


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
    dials: ClassVar[Sequence[Dial]] = ()

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        return ()

    def as_published(self) -> Self:
        """With its paper's parameters, where the defaults depart from them."""
        return self

    def was_trained_on(self, fingerprint: str) -> bool:
        """Whether weights that came with the method have seen this video."""
        return False

    def insight(self) -> Insight:
        """What the latest `fit` has to show of itself, as JSON for a page."""
        return {}

    def traces(self, features: Mapping[str, Features]) -> list[Trace]:
        """Return the signals from which the scores are made, for a page to draw under the video."""
        return []

    def dark_level(self) -> float | None:
        """If the method counts dark pixels, return the share of the crop's median below which one is dark."""
        return None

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
        """Yield, for each sample, the vectors that the Features page plots, shaped (steps, values).

        By default they are all features that have a row for each step, at that step and the two on either side.
        Labels play no part.
        """
        for sample in samples:
            arrays = (values for kind in self.feature_sets for values in sample.features[kind.name].values())
            if not (columns := [v.reshape(len(sample), -1) for v in arrays if v.shape[:1] == (len(sample),)]):
                raise WorkbenchError(
                    f"{type(self).__name__} has no feature with a value for each step to plot."
                )
            around = np.arange(len(sample))[:, None] + np.arange(-_CONTEXT_STEPS, _CONTEXT_STEPS + 1)
            yield np.nan_to_num(np.hstack(columns)[around.clip(0, len(sample) - 1)].reshape(len(sample), -1))


def fitted_copy(method: Method, samples: Sequence[Sample], seed: int) -> Method:
    """Fit a copy, so that nothing learned on one fold can reach the next."""
    copied = deepcopy(method)
    copied.fit(samples, seed=seed)
    return copied


def parameters_of(method: Method) -> dict[str, JsonValue]:
    """Return the method's fields as JSON. A value that JSON cannot hold, such as an estimator, is given by `repr`."""
    return json.loads(json.dumps(asdict(method), default=repr))


def checked_scores(method: Method, sample: Sample) -> Scores:
    """A method may be anybody's, and a wrong answer must not become a figure."""
    try:
        scores = np.asarray(method.score(sample), np.float64)
    except AttributeError as error:
        if method.needs_labels and error.obj is method:
            raise WorkbenchError(
                f"{type(method).__name__} has not been fitted: it has no {error.name}."
            ) from error
        raise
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
