"""Training a learner on histograms, with its one parameter and its threshold chosen by folds within that data."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from vvad.learning.estimators import ExtremeLearningMachine, KernelELM, KernelSVM
from vvad.learning.kernels import Kernel, KernelName, Matrix
from vvad.learning.machine import Machine

Learner = Literal["svm", "elm", "kelm"]

_CHOICES = {"svm": (1.0, 0.1, 10.0), "kelm": (1.0, 0.1, 10.0), "elm": (0.1, 0.03, 0.2)}
"""C, or an ELM's units for each of its samples. The first serves when nothing can be held out."""
_INNER_FOLDS = 3


def train_machine(
    learner: Learner,
    kernel_name: KernelName,
    x: Matrix,
    truth: NDArray[np.int8],
    groups: NDArray[np.int64],
    *,
    channels: int,
    seed: int,
) -> Machine:
    """Train a learner on the rows of `x`, and calibrate its margins on folds that keep each group whole.

    Both classes count equally, however many samples each has. `channels` is the number of histograms in a row.
    """
    kernel = None if learner == "elm" else Kernel.scaled_to(kernel_name, x, channels=channels)
    inputs = kernel(x, x) if kernel else np.sqrt(x)

    def fit(choice: float, rows: NDArray[np.intp]) -> ExtremeLearningMachine | KernelELM | KernelSVM:
        if not kernel:
            units = max(round(choice * len(rows)), 2)
            return ExtremeLearningMachine(units=units, class_weight="balanced", random_state=seed).fit(
                inputs[rows], truth[rows]
            )
        estimator = (KernelSVM if learner == "svm" else KernelELM)(
            C=choice, kernel="precomputed", class_weight="balanced"
        )
        return estimator.fit(inputs[np.ix_(rows, rows)], truth[rows])

    best, slope, shift = _CHOICES[learner][0], 2.0, 0.0
    if folds := inner_folds(truth, groups):
        held_out = np.concatenate([truth[test] for _, test in folds])
        margins = {
            choice: np.concatenate(
                [
                    fit(choice, train).decision_function(
                        inputs[np.ix_(test, train)] if kernel else inputs[test]
                    )
                    for train, test in folds
                ]
            )
            for choice in _CHOICES[learner]
        }
        best = max(margins, key=lambda choice: roc_auc_score(held_out, margins[choice]))
        platt = LogisticRegression(class_weight="balanced").fit(margins[best][:, None], held_out)
        if platt.coef_[0, 0] > 0:
            slope, shift = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    fitted = fit(best, np.arange(len(x)))
    coefficients, bias = fitted.coefficients_[:, 0].astype(np.float64), float(fitted.intercept_[0])
    if isinstance(fitted, ExtremeLearningMachine):
        basis = np.column_stack([fitted.input_weights_, fitted.input_biases_])
    else:
        basis, coefficients = x[coefficients != 0], coefficients[coefficients != 0]
    return Machine(kernel, basis, coefficients, bias).calibrated(slope, shift)


def inner_folds(
    truth: NDArray[np.integer], groups: NDArray[np.integer]
) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Return each fold's rows to train and to test on, or no folds if some would train on a single class.

    Groups stay whole, so there are no folds either if the groups are too few to hold any out.
    """
    count = min(len(np.unique(groups)), _INNER_FOLDS)
    folds = list(GroupKFold(count).split(truth, truth, groups)) if count > 1 else []
    return folds if all(len(np.unique(truth[train])) == 2 for train, _ in folds) else []
