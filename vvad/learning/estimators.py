"""A support vector machine, an extreme learning machine and its kernel form, as scikit-learn classifiers.

Each is linear in a hidden layer: `decision_function` is `hidden(X) @ coefficients_ + intercept_`. With more than
two classes there is one output for each, against the rest.
"""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from vvad.learning.kernels import Kernel, KernelName, Matrix

ClassWeight = Literal["balanced"] | dict[Any, float] | None


class _Classifier(ClassifierMixin, BaseEstimator, ABC):
    class_weight: ClassWeight
    coefficients_: Matrix
    intercept_: Matrix

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier to labelled samples.

        Parameters
        ----------
        X : array of shape (samples, values)
            The training samples. With a precomputed kernel it is their square kernel matrix.
        y : array of shape (samples,)
            Their labels, of at least two classes.

        Returns
        -------
        self
            The fitted classifier.
        """
        samples, labels = validate_data(self, X, y, dtype=(np.float64, np.float32))
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs two")
        targets = np.where(labels[:, None] == self.classes_[len(self.classes_) == 2 :], 1.0, -1.0)
        self.intercept_ = np.zeros(targets.shape[1])
        self._solve(samples, targets, compute_sample_weight(self.class_weight, labels))
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """Compute the classifier's outputs.

        Parameters
        ----------
        X : array of shape (samples, values)
            The samples. With a precomputed kernel it is their kernel against each training sample.

        Returns
        -------
        array of shape (samples,) or (samples, classes)
            With two classes, a margin that is positive for the second. With more, a margin for each class.
        """
        check_is_fitted(self)
        samples = validate_data(self, X, dtype=(np.float64, np.float32), reset=False)
        outputs = self._hidden(samples) @ self.coefficients_ + self.intercept_
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Choose a class for each sample.

        Parameters
        ----------
        X : array of shape (samples, values)
            The samples, as `decision_function` takes them.

        Returns
        -------
        array of shape (samples,)
            One of `classes_` for each sample.
        """
        outputs = self.decision_function(X)
        return self.classes_[(outputs > 0).astype(int) if outputs.ndim == 1 else outputs.argmax(axis=1)]

    @abstractmethod
    def _solve(self, samples: Matrix, targets: Matrix, weights: Matrix) -> None:
        """`targets` are ±1, a column for each output."""

    @abstractmethod
    def _hidden(self, samples: Matrix) -> Matrix: ...


class _KernelClassifier(_Classifier):
    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelName | Literal["precomputed"] = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        offset: float | None = None,
        channels: int = 1,
        class_weight: ClassWeight = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.offset = offset
        self.channels = channels
        self.class_weight = class_weight

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.positive_only = self.kernel in ("chi2", "exp-chi2")
        return tags

    def _solve(self, samples: Matrix, targets: Matrix, weights: Matrix) -> None:
        if self.kernel == "precomputed":
            if samples.shape[0] != samples.shape[1]:
                raise ValueError("a precomputed kernel matrix must be square")
        else:
            self.support_ = samples
            self.kernel_ = Kernel.scaled_to(
                self.kernel,
                samples,
                channels=self.channels,
                gamma=self.gamma,
                degree=self.degree,
                offset=self.offset,
            )
        self._solve_dual(self._hidden(samples).astype(np.float64), targets, weights)

    def _hidden(self, samples: Matrix) -> Matrix:
        if self.__sklearn_tags__().input_tags.positive_only:
            check_non_negative(samples, f"{type(self).__name__} with a χ² kernel")
        return samples if self.kernel == "precomputed" else self.kernel_(samples, self.support_)

    @abstractmethod
    def _solve_dual(self, gram: Matrix, targets: Matrix, weights: Matrix) -> None: ...


class KernelSVM(_KernelClassifier):
    """A support vector machine, solved by LIBSVM, on any kernel of `vvad.learning.kernels`.

    Parameters
    ----------
    C : float, default 1.0
        The cost of a training error. Less gives a smoother boundary.
    kernel : str, default "rbf"
        One of "linear", "polynomial", "rbf", "sigmoid", "chi2", "exp-chi2" and "precomputed". The χ² kernels take no
        negative values.
    gamma : float, optional
        The kernel's scale. By default it follows from the spread of the training samples.
    degree : int, default 3
        The power of the polynomial kernel.
    offset : float, optional
        The constant in the polynomial kernel, by default 1, or in the sigmoid, by default 0.
    channels : int, default 1
        For the χ² kernels, how many histograms of equal length stand side by side in a sample.
    class_weight : "balanced" or dict, optional
        The weight of each class's errors. By default every sample counts the same.
    """

    def _solve_dual(self, gram: Matrix, targets: Matrix, weights: Matrix) -> None:
        self.coefficients_ = np.zeros_like(targets)
        for output, wanted in enumerate(targets.T):
            svm = SVC(C=self.C, kernel="precomputed").fit(gram, wanted, sample_weight=weights)
            self.coefficients_[svm.support_, output], self.intercept_[output] = (
                svm.dual_coef_[0],
                svm.intercept_[0],
            )


class KernelELM(_KernelClassifier):
    """A kernel extreme learning machine. It outputs T (K + I/C)⁻¹ k, which is kernel ridge regression on ±1 targets.

    Parameters
    ----------
    C : float, default 1.0
        The inverse of the ridge. Less gives a smoother boundary.
    kernel, gamma, degree, offset, channels, class_weight
        These are as for `KernelSVM`.
    """

    def _solve_dual(self, gram: Matrix, targets: Matrix, weights: Matrix) -> None:
        regularised = gram + np.diag(1 / (self.C * np.maximum(weights, 1e-12)))
        try:
            self.coefficients_ = linalg.cho_solve(linalg.cho_factor(regularised, check_finite=False), targets)
        except linalg.LinAlgError:  # The sigmoid and the additive χ² kernels are not positive definite.
            self.coefficients_ = np.linalg.solve(regularised, targets)


class ExtremeLearningMachine(_Classifier):
    """A random layer of tanh units on the centred and scaled input, and output weights by the pseudo-inverse.

    Parameters
    ----------
    units : int, default 100
        The number of hidden units.
    class_weight : "balanced" or dict, optional
        The weight of each class's errors. By default every sample counts the same.
    random_state : int or RandomState, optional
        The seed of the hidden layer.
    """

    def __init__(
        self, *, units: int = 100, class_weight: ClassWeight = None, random_state: Any = None
    ) -> None:
        self.units = units
        self.class_weight = class_weight
        self.random_state = random_state

    def _solve(self, samples: Matrix, targets: Matrix, weights: Matrix) -> None:
        self.input_weights_, self.input_biases_ = random_layer(samples, self.units, self.random_state)
        roots = np.sqrt(weights)[:, None]
        self.coefficients_ = _least_norm_solution(roots * self._hidden(samples), roots * targets)

    def _hidden(self, samples: Matrix) -> Matrix:
        return np.tanh(samples @ self.input_weights_.T + self.input_biases_)


def random_layer(samples: Matrix, units: int, random_state: Any) -> tuple[Matrix, Matrix]:
    """Draw weights, shaped (units, values), and biases that put each tanh unit's bend within the samples."""
    random = check_random_state(random_state)
    spread = max(float(np.sqrt(samples.var(axis=0).sum())), 1e-12)
    weights = random.standard_normal((units, samples.shape[1])) / spread
    return weights, random.uniform(-1, 1, units) - weights @ samples.mean(axis=0)


def _least_norm_solution(hidden: Matrix, targets: Matrix) -> Matrix:
    """H⁺ T, as the limit of ridge regression, through whichever of HᵀH and HHᵀ is smaller."""
    tall = hidden.shape[0] >= hidden.shape[1]
    square = hidden.T @ hidden if tall else hidden @ hidden.T
    square[np.diag_indices_from(square)] += 1e-13 * np.trace(square) + 1e-300
    factor = linalg.cho_factor(square, check_finite=False)
    return (
        linalg.cho_solve(factor, hidden.T @ targets) if tall else hidden.T @ linalg.cho_solve(factor, targets)
    )
