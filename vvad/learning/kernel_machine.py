"""A χ² support vector machine whose cost and probabilities come from folds within its own training data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.svm import SVC

from vvad.learning.kernels import Histograms, channel_weights, exponential_chi2

_COSTS = (0.1, 1.0, 10.0)
_INNER_FOLDS = 3


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """Data only: probability = logistic(Σ coefficient · kernel(x, support) + bias)."""

    support: Histograms
    channel_weights: NDArray[np.float32]
    coefficients: NDArray[np.float64]
    bias: float

    def probability(self, histograms: Histograms) -> NDArray[np.float64]:
        return expit(
            exponential_chi2(histograms, self.support, self.channel_weights) @ self.coefficients + self.bias
        )


def fit_kernel_machine(
    histograms: Histograms, truth: NDArray[np.int8], groups: NDArray[np.int64]
) -> KernelMachine:
    """Both classes count equally, however many samples each has."""
    weights = channel_weights(histograms)
    gram = exponential_chi2(histograms, histograms, weights).astype(np.float64)
    cost, slope = 1.0, 2.0
    if folds := _inner_folds(truth, groups):
        held_out = np.concatenate([truth[test] for _, test in folds])
        margins = {
            cost: np.concatenate(
                [
                    _svm(cost)
                    .fit(gram[np.ix_(train, train)], truth[train])
                    .decision_function(gram[np.ix_(test, train)])
                    for train, test in folds
                ]
            )
            for cost in _COSTS
        }
        cost = max(_COSTS, key=lambda cost: roc_auc_score(held_out, margins[cost]))
        platt = LogisticRegression(fit_intercept=False, class_weight="balanced").fit(
            margins[cost][:, None], held_out
        )
        slope = max(float(platt.coef_[0, 0]), 0.1)
    svm = _svm(cost).fit(gram, truth)
    return KernelMachine(
        histograms[svm.support_], weights, slope * svm.dual_coef_[0], slope * float(svm.intercept_[0])
    )


def _svm(cost: float) -> SVC:
    return SVC(C=cost, kernel="precomputed", class_weight="balanced")


def _inner_folds(
    truth: NDArray[np.int8], groups: NDArray[np.int64]
) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """None if the groups are too few to hold any out and keep both classes."""
    count = min(len(np.unique(groups)), _INNER_FOLDS)
    folds = list(GroupKFold(count).split(truth, truth, groups)) if count > 1 else []
    return folds if all(len(np.unique(truth[train])) == 2 for train, _ in folds) else []
