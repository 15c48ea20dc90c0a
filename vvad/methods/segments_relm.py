"""Three sparse snippets of appearance and motion, their consensus, and a pruned regularised ELM."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vvad.features.feature_set import Features
from vvad.learning.sequences import sparse_consensus, windows
from vvad.methods.lips import OnStreams
from vvad.methods.method import Sample, Scores
from vvad.methods.training_steps import labelled_steps
from vvad.results import Insight, Pruning

_SLOPE = 3.5
"""From outputs of ±1 to logits."""


@dataclass
class SegmentsRELM(OnStreams):
    """A pruned ELM on each encoder's streams, averaged over one snippet from each part of a window."""

    segments: int = 3
    segment_steps: int = 3
    units: int = 300
    pruned: bool = True
    most_windows: int = 2000

    def fit_heads(self, samples: Sequence[Sample], seed: int) -> list[Features]:
        """Fit a pruned ELM for each encoder, on snippets that are drawn at random."""
        from vvad.learning.pruning import PrunedELM  # Slow to import, and scoring does without it.

        random, steps = np.random.default_rng(seed), labelled_steps(samples, self.most_windows, seed)
        rows = steps.take(lambda sample: self._consensus(self.streams(sample), random))
        x, truth, groups = steps.with_frozen(rows, self.frozen_streams())
        machines = [
            PrunedELM(units=self.units, keep=None if self.pruned else self.units, random_state=seed).fit(
                encoder_rows, truth, groups
            )
            for encoder_rows in x.swapaxes(0, 1)
        ]
        self.pruning_: Pruning = {
            "units": machines[0].sizes_,
            "accuracy": np.mean([machine.accuracies_ for machine in machines], axis=0).tolist(),
            "kept": [len(machine.coefficients_) for machine in machines],
        }
        return [
            {"weights": m.input_weights_, "biases": m.input_biases_, "outputs": m.coefficients_}
            for m in machines
        ]

    def insight(self) -> Insight:
        """Return the held-out accuracy at each number of units, if pruning measured it."""
        return {"pruning": self.pruning_} if self.pruning_["units"] else {}

    def logits(self, features: Features, fold: int) -> Scores:
        """Return the ELM's output for the snippets around each step, scaled to a logit."""
        head, x = self.heads_[fold], self._consensus(features["streams"][:, fold], None)
        return _SLOPE * np.tanh(x @ head["weights"].T + head["biases"]) @ head["outputs"]

    def _consensus(self, streams: np.ndarray, random: np.random.Generator | None) -> np.ndarray:
        return sparse_consensus(
            streams, windows(len(streams), self.segments * self.segment_steps), self.segments, random
        )
