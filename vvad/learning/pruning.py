"""The regularised ELM with sensitivity pruning (Pei, Wang and Tang)."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from vvad.learning.estimators import random_layer
from vvad.learning.kernels import Matrix
from vvad.learning.tuning import inner_folds

_SHARES = (1, 0.75, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.02)
_TOLERANCE = 0.002


def ridge(hidden: Matrix, targets: Matrix, weights: Matrix, cost: float) -> Matrix:
    """Return the output weights β = (HᵀWH + I/C)⁻¹ HᵀWT, where W holds the samples' `weights` and C is `cost`."""
    weighted = hidden.T * weights
    return linalg.solve(
        weighted @ hidden + np.eye(hidden.shape[1]) / cost, weighted @ targets, assume_a="pos"
    )


def sensitivity(hidden: Matrix, outputs: Matrix) -> Matrix:
    """Return how much each unit j matters, which is |β_j| · mean |h_j|."""
    return np.abs(outputs) * np.abs(hidden).mean(axis=0)


def pruning_path(
    hidden: Matrix, targets: Matrix, weights: Matrix, cost: float, sizes: Sequence[int]
) -> Iterator[tuple[NDArray[np.intp], Matrix]]:
    """Yield, at each of the falling sizes, the units that are left and their refitted output weights."""
    kept, outputs = np.arange(hidden.shape[1]), ridge(hidden, targets, weights, cost)
    for size in sizes:
        if size < len(kept):
            kept = np.sort(kept[np.argsort(-sensitivity(hidden[:, kept], outputs))[:size]])
            outputs = ridge(hidden[:, kept], targets, weights, cost)
        yield kept, outputs


class PrunedELM(ClassifierMixin, BaseEstimator):
    """A regularised extreme learning machine that drops its least useful units. It weighs two classes equally.

    Parameters
    ----------
    units : int, default 300
        The number of hidden units before pruning.
    C : float, default 0.03
        The inverse of the ridge. Less gives a smoother boundary.
    keep : int, optional
        The number of units to keep. By default it is the fewest that lose nothing in folds.
    random_state : int, default 0
        The seed of the hidden layer.

    Attributes
    ----------
    coefficients_ : array
        The output weight of each unit that is kept.
    sizes_, accuracies_ : list
        The numbers of units that the folds tried, and the held-out balanced accuracy at each.
    """

    def __init__(
        self, *, units: int = 300, C: float = 0.03, keep: int | None = None, random_state: int = 0
    ) -> None:
        self.units = units
        self.C = C
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier and prune it.

        Parameters
        ----------
        X : array of shape (samples, values)
            The training samples.
        y : array of shape (samples,)
            Their labels, of exactly two classes.
        groups : array of shape (samples,), optional
            Samples of one group stay together in the folds.

        Returns
        -------
        self
            The fitted classifier.
        """
        samples, labels = validate_data(self, X, y)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError("y must hold exactly two classes")
        weights, biases = random_layer(samples, self.units, self.random_state)
        hidden = np.tanh(samples @ weights.T + biases)
        sizes = sorted({max(round(share * self.units), 1) for share in _SHARES}, reverse=True)

        def path(rows: NDArray[np.intp], sizes: list[int]) -> list[tuple[NDArray[np.intp], Matrix]]:
            balance = compute_sample_weight("balanced", truth[rows])
            return list(pruning_path(hidden[rows], 2.0 * truth[rows] - 1, balance, self.C, sizes))

        folds = (
            []
            if self.keep
            else inner_folds(truth, np.arange(len(truth)) if groups is None else np.asarray(groups))
        )
        self.sizes_, self.accuracies_, keep = sizes if folds else [], [], self.keep or self.units // 2
        if folds:
            calls = np.hstack(
                [[hidden[test][:, k] @ beta > 0 for k, beta in path(train, sizes)] for train, test in folds]
            )
            held_out = np.concatenate([truth[test] for _, test in folds])
            self.accuracies_ = [float(balanced_accuracy_score(held_out, row)) for row in calls]
            keep = min(
                n
                for n, a in zip(sizes, self.accuracies_, strict=True)
                if a >= max(self.accuracies_) - _TOLERANCE
            )
        kept, self.coefficients_ = path(np.arange(len(truth)), [*(n for n in sizes if n > keep), keep])[-1]
        self.input_weights_, self.input_biases_ = weights[kept], biases[kept]
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """Return an output for each row of X, which is positive for the second of `classes_`."""
        check_is_fitted(self)
        return (
            np.tanh(validate_data(self, X, reset=False) @ self.input_weights_.T + self.input_biases_)
            @ self.coefficients_
        )

    def predict(self, X: ArrayLike) -> NDArray:
        """Return one of `classes_` for each row of X."""
        return self.classes_[(self.decision_function(X) > 0).astype(int)]
