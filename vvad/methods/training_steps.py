"""Choosing a bounded number of steps to train on, so that hours of labels cost no more than minutes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vvad.methods.method import Sample
from vvad.timeline import UNSCORED

_FROZEN_COPIES = 4


@dataclass(frozen=True, eq=False)
class TrainingSteps:
    """The steps that were drawn from some samples to train on."""

    samples: Sequence[Sample]
    chosen: NDArray[np.bool_]
    """Over all the samples' steps, end to end."""

    @property
    def truth(self) -> NDArray[np.int8]:
        """Return the truth of each chosen step."""
        return _truth(self.samples)[self.chosen]

    @property
    def groups(self) -> NDArray[np.int64]:
        """Return the group of each chosen step's sample."""
        return np.repeat([s.group for s in self.samples], [len(s) for s in self.samples])[self.chosen]

    @property
    def rarer(self) -> int:
        """Return how many steps of the rarer class there were to choose from."""
        truth = _truth(self.samples)
        return int(min(np.sum(truth == 0), np.sum(truth == 1)))

    def take(self, rows_of: Callable[[Sample], NDArray[Any]]) -> NDArray[Any]:
        """Return the chosen rows. `rows_of` gives one for each step, and is not asked of a sample with none chosen."""
        masks = np.split(self.chosen, np.cumsum([len(s) for s in self.samples])[:-1])
        return np.concatenate([rows_of(s)[m] for s, m in zip(self.samples, masks, strict=True) if m.any()])

    def with_frozen(
        self, rows: NDArray[Any], frozen: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.int8], NDArray[np.int64]]:
        """Return rows, truth and groups with a frozen picture's row added. It may never be labelled, but is silent."""
        return (
            np.concatenate([rows, *[frozen] * _FROZEN_COPIES]),
            np.pad(self.truth, (0, _FROZEN_COPIES)),
            np.pad(self.groups, (0, _FROZEN_COPIES), mode="wrap"),
        )


def labelled_steps(samples: Sequence[Sample], most: int, seed: int) -> TrainingSteps:
    """Draw up to half of `most` steps from each class."""
    return _draw(samples, (0, 1), most // 2, seed)


def unlabelled_steps(samples: Sequence[Sample], most: int, seed: int) -> TrainingSteps:
    """Draw up to `most` of the steps that have no label."""
    return _draw(samples, (UNSCORED,), most, seed)


def _draw(samples: Sequence[Sample], kinds: Sequence[int], most: int, seed: int) -> TrainingSteps:
    truth, random = _truth(samples), np.random.default_rng(seed)
    chosen = np.zeros(len(truth), bool)
    for kind in kinds:
        steps = np.flatnonzero(truth == kind)
        # Neighbouring windows nearly coincide, so every other one loses nothing.
        chosen[random.permutation(steps)[: min(-(-len(steps) // 2), most)]] = True
    return TrainingSteps(samples, chosen)


def _truth(samples: Sequence[Sample]) -> NDArray[np.int8]:
    return np.concatenate([sample.truth for sample in samples])
