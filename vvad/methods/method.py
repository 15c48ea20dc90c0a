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
class Company:
    """The stretches of all the faces in about a minute of one video. Both lists have an item for each."""

    starts: Sequence[int]
    """Its first step, counted from the start of the video."""
    features: Sequence[Mapping[str, Features]]


@dataclass(frozen=True, eq=False)
class Sample:
    """What a method sees of one stretch of one face. There are 25 steps a second, and `len(sample)` counts them.

    Parameters
    ----------
    features : mapping
        By the name of each feature set, the arrays that its `extract` returned.
    position : array of shape (steps,)
        How far through its video each step is, from 0 to 1. Only a control may use it.
    truth : array of shape (steps,)
        1 for speaking, 0 for silent and −1 for unlabelled.
    group : int, default 0
        Samples that share a speaker or a video share a group, and are never parted by a fold.
    fingerprint : str
        Its video's fingerprint, so that a pretrained method can own up to knowing it. It is empty only if the sample
        comes from no video.
    company : Company, optional
        All the faces around it, if a feature set has `needs_company`. It is itself number `place` among them.
    """

    features: Mapping[str, Features]
    position: NDArray[np.float64]
    truth: NDArray[np.int8]
    group: int = 0
    fingerprint: str = ""
    company: Company | None = None
    place: int = 0

    def unlabelled(self) -> Self:
        """Return a copy whose truth is hidden, as it is whenever a method scores."""
        return replace(self, truth=np.full_like(self.truth, UNSCORED))

    def __len__(self) -> int:
        return len(self.truth)


@dataclass
class Method(ABC):
    """The base of every detector. A subclass names its `feature_sets` and defines `score`.

    Subclasses are dataclasses whose fields are the parameters, which a run records.

    Attributes
    ----------
    needs_labels : bool, default False
        Whether `fit` must be called before `score`.
    uses_unlabelled : bool, default False
        Whether `fit` should also be given samples that have no label at all.
    hears : bool, default False
        Whether a high score means speaking and heard. If so, `inaudible` counts as not speaking when it is evaluated.
    dials : list of Dial
        The parameters that a page lets people turn while they watch the method's `traces`.
    """

    needs_labels: ClassVar[bool] = False
    uses_unlabelled: ClassVar[bool] = False
    hears: ClassVar[bool] = False
    dials: ClassVar[Sequence[Dial]] = ()

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return the feature sets that each sample must have. A subclass may set this as a class attribute."""
        return ()

    def as_published(self) -> Self:
        """Return the method with its paper's parameters, where the defaults depart from them."""
        return self

    def was_trained_on(self, fingerprint: str) -> bool:
        """Say whether weights that came with the method have seen a video.

        Parameters
        ----------
        fingerprint : str
            The video's fingerprint, as in `Sample.fingerprint`.

        Returns
        -------
        bool
            If true, an evaluation also gives that video's figures apart from the others'.
        """
        return False

    def insight(self) -> Insight:
        """Return what the latest `fit` has to show of itself, as JSON for a page."""
        return {}

    def traces(self, features: Mapping[str, Features]) -> list[Trace]:
        """Return the signals from which the scores are made, for a page to draw under the video."""
        return []

    def dark_level(self) -> float | None:
        """If the method counts dark pixels, return the share of the crop's median below which one is dark."""
        return None

    def learned(self) -> Features:
        """Return what `fit` has learned, for a model file.

        Returns
        -------
        dict of arrays
            All that `restore` needs, by name. The arrays may hold numbers or text, but no Python objects.
        """
        return {}

    def restore(self, learned: Features) -> Self:
        """Load what an earlier `fit` learned, in place of fitting.

        Parameters
        ----------
        learned : dict of arrays
            What `learned` returned.

        Returns
        -------
        self
            The method, ready to score.
        """
        return self

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Learn from labelled samples. By default there is nothing to learn.

        Parameters
        ----------
        samples : list of Sample
            The training samples. Steps whose `truth` is −1 have no label.
        seed : int, default 0
            The seed of everything that is random.

        Returns
        -------
        self
            The method, ready to score.
        """
        return self

    @abstractmethod
    def score(self, sample: Sample) -> Scores:
        """Say how surely the face is speaking at each step.

        Parameters
        ----------
        sample : Sample
            The features of one stretch.

        Returns
        -------
        array of shape (steps,)
            Scores from 0 (silent) to 1 (speaking). From 0.5 up, a step counts as speaking.
        """

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield the vectors that the Features page plots.

        By default they are all features that have a row for each step, at that step and the two on either side.
        Labels play no part.

        Parameters
        ----------
        samples : list of Sample
            The samples to plot.
        seed : int, default 0
            The seed of anything that is fitted to them, such as a codebook.

        Yields
        ------
        array of shape (steps, values)
            The vectors of each sample in turn.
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
    """Return the method's scores for the sample, or raise an error unless each step has one from 0 to 1.

    A method may be anybody's, and a wrong answer must not become a figure.
    """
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


def with_prefix(name: str, arrays: Features) -> Features:
    """Return the arrays with `name` and a dot before each key, so that several parts can share a model file."""
    return {f"{name}.{key}": values for key, values in arrays.items()}


def under_prefix(name: str, learned: Features) -> Features:
    """Return the arrays that `with_prefix` put under `name`, without that prefix."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): values for key, values in learned.items() if key.startswith(prefix)}


def require_both_classes(samples: Sequence[Sample]) -> None:
    """Raise `NotEnoughLabelsError` unless some step is labelled speaking and some step silent."""
    for truth, word in ((1, "speaking"), (0, "silent")):
        if not any(np.any(sample.truth == truth) for sample in samples):
            raise NotEnoughLabelsError(f"No frame is labelled {word}. Label some of both kinds first.")
