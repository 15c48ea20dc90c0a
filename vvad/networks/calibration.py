"""Turning a network's logits into true odds, by Platt's scaling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from vvad.networks.examples import Example, drawing_chances

Logits = NDArray[np.float32]

_LEAST_CALIBRATING_STEPS = 750


def platt(examples: Sequence[Example], logits: Sequence[Logits]) -> tuple[float, float]:
    """Return the slope and shift that make logits true odds where speech and silence are equally common.

    With too little of either, such as from one lecture, the logits are left as they are.
    """
    targets = np.concatenate([[], *(example.targets for example in examples)])
    if min(np.sum(targets < 0.5), np.sum(targets > 0.5)) < _LEAST_CALIBRATING_STEPS:
        return 1, 0
    weights = np.concatenate(
        [
            np.full(len(e.targets), chance / len(e.targets))
            for e, chance in zip(examples, drawing_chances(examples), strict=True)
        ]
    )
    x, known = np.concatenate(logits), np.isfinite(targets)
    # A soft target is a silent and a speaking case, each with its share of the weight.
    shares = np.array([1 - targets[known], targets[known]]) * weights[known]
    shares *= known.sum() / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
    fitted = LogisticRegression().fit(
        np.tile(x[known], 2)[:, None], np.repeat([0, 1], known.sum()), shares.ravel()
    )
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
