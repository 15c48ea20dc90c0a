"""A kernel ELM on the pretrained embedding, which adapts the detector to a project's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vvad.features.feature_set import Features
from vvad.learning.machine import Machine
from vvad.methods.lips import OnLips
from vvad.methods.method import Sample, Scores
from vvad.methods.training_steps import labelled_steps


@dataclass
class LipsKernelELM(OnLips):
    """A kernel ELM on each encoder's embedding, blended with the pretrained answer."""

    most_windows: int = 1200
    prior_steps: int = 250
    """The pretrained answer counts as much as this many labelled steps of the rarer class, so few cannot spoil it."""

    def fit_heads(self, samples: Sequence[Sample], seed: int) -> list[Features]:
        """Fit a kernel ELM for each encoder, and note how far the number of labels lets it be trusted."""
        from vvad.learning.tuning import train_machine  # Slow to import, and scoring does without it.

        (kind,) = self.feature_sets
        steps = labelled_steps(samples, self.most_windows, seed)
        frozen = kind.extract(np.zeros((1, *kind.size), np.uint8))["embeddings"]
        x, truth, groups = steps.with_frozen(
            steps.take(lambda s: s.features[kind.name]["embeddings"]), frozen
        )
        trust = np.array(steps.rarer / (steps.rarer + self.prior_steps))
        machines = (
            train_machine(
                "kelm", "rbf", encoder_rows.astype(np.float32), truth, groups, channels=1, seed=seed
            )
            for encoder_rows in x.swapaxes(0, 1)
        )
        return [machine.arrays() | {"trust": trust} for machine in machines]

    def logits(self, features: Features, fold: int) -> Scores:
        """Return the head's logit and the encoder's for each step, weighted by the trust in the head."""
        head = self.heads_[fold]
        adapted = Machine.of(head).margins(features["embeddings"][:, fold].astype(np.float32))
        return head["trust"] * adapted + (1 - head["trust"]) * super().logits(features, fold)
