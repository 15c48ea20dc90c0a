"""Methods that never look at the picture. A detector that does not beat them has shown nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vvad.features.feature_set import Features
from vvad.methods.method import Method, Sample, Scores


@dataclass
class Majority(Method):
    """A control that always answers with the commoner label."""

    needs_labels = True

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Note which label is the commoner. A tie goes to speaking."""
        truth = np.concatenate([sample.truth for sample in samples])
        self.answer_ = float(np.sum(truth == 1) >= np.sum(truth == 0))
        return self

    def learned(self) -> Features:
        """Return the answer, which is 0 or 1."""
        return {"answer": np.array(self.answer_)}

    def restore(self, learned: Features) -> Self:
        """Load the answer."""
        self.answer_ = float(learned["answer"])
        return self

    def score(self, sample: Sample) -> Scores:
        """Return the same answer for every step."""
        return np.full(len(sample), self.answer_)


@dataclass
class Position(Method):
    """A control that knows only how far through its video a frame is. It does well where speech is always mid-clip."""

    needs_labels = True

    bins: int = 20

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Count the share of speaking steps in each of `bins` equal parts of a video."""
        truth = np.concatenate([sample.truth for sample in samples])
        step_bins = np.concatenate([self._bin(sample) for sample in samples])
        silent, speaking = (np.bincount(step_bins[truth == kind], minlength=self.bins) + 1 for kind in (0, 1))
        self.share_ = speaking / (speaking + silent)
        return self

    def learned(self) -> Features:
        """Return each bin's share of speaking steps."""
        return {"share": self.share_}

    def restore(self, learned: Features) -> Self:
        """Load each bin's share of speaking steps."""
        self.share_ = learned["share"]
        return self

    def score(self, sample: Sample) -> Scores:
        """Return the share of speaking steps in each step's bin."""
        return self.share_[self._bin(sample)]

    def _bin(self, sample: Sample) -> NDArray[np.intp]:
        return np.minimum((sample.position * self.bins).astype(np.intp), self.bins - 1)
