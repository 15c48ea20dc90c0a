"""Laplacian co-training over appearance and motion, which also learns from video that has no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vvad.features.feature_set import Features
from vvad.learning.machine import Machine
from vvad.methods.lips import OnStreams
from vvad.methods.method import Sample, Scores, under_prefix, with_prefix
from vvad.methods.training_steps import labelled_steps, unlabelled_steps
from vvad.timeline import UNSCORED

_SLOPE = 2.5
"""From margins to logits. There may be no labels to spare for fitting it."""


@dataclass
class LapCo(OnStreams):
    """Co-training between the motion and the appearance that each pretrained encoder sees."""

    uses_unlabelled = True

    graph_weight: float | Literal["auto"] = "auto"
    """With 0, this is standard co-training."""
    most_labelled: int = 400
    most_unlabelled: int = 500

    def fit_heads(self, samples: Sequence[Sample], seed: int) -> list[Features]:
        """Fit a pair of Laplacian SVMs for each encoder, on labelled and unlabelled steps."""
        from vvad.learning.laplacian import (
            LaplacianCoTraining,  # Slow to import, and scoring does without it.
        )

        known, other = (
            labelled_steps(samples, self.most_labelled, seed),
            unlabelled_steps(samples, self.most_unlabelled, seed),
        )
        x, truth, _ = known.with_frozen(known.take(self.streams), self.frozen_streams())
        if other.chosen.any():
            x = np.concatenate([x, other.take(self.streams)])
        truth = np.pad(truth, (0, len(x) - len(truth)), constant_values=UNSCORED)
        heads = []
        for encoder_rows in x.swapaxes(0, 1):
            fitted = LaplacianCoTraining(graph_weight=self.graph_weight, random_state=seed).fit(
                encoder_rows, truth
            )
            first, second = (machine.arrays() for machine in fitted.machines_)
            heads.append(with_prefix("0", first) | with_prefix("1", second))
        return heads

    def logits(self, features: Features, fold: int) -> Scores:
        """Return the mean of the two views' margins for each step, scaled to a logit."""
        views = enumerate(np.split(features["streams"][:, fold].astype(np.float32), 2, axis=1))
        return _SLOPE * np.mean(
            [Machine.of(under_prefix(str(n), self.heads_[fold])).margins(v) for n, v in views], axis=0
        )
