"""The Laplacian SVM, and co-training with one for each of two views (Liu, Li, Jiang and Wang).

As in scikit-learn's semi-supervised estimators, y is 0 or 1, or −1 for a sample without a label.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from scipy.sparse import csgraph
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from vvad.learning.kernels import Kernel, Matrix
from vvad.learning.machine import Machine

UNLABELLED = -1

_GRAPH_WEIGHTS = (0.03, 0.3, 3.0)

Labels = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Manifold:
    """Samples with a kernel whose norm also counts roughness along their neighbour graph.

    An ordinary SVM on that kernel minimises hinge loss + ‖f‖² + weight · fᵀLf (Sindhwani, Niyogi and Belkin).
    """

    samples: Matrix
    kernel: Kernel
    expansion: Matrix
    """(I + weight · LK)⁻¹, which turns dual coefficients into ones for the plain kernel."""
    gram: Matrix

    @classmethod
    def of(cls, samples: Matrix, weight: float, neighbours: int, gamma: float | None = None) -> Self:
        """Build the kernel over the samples' graph of nearest neighbours. With a `weight` of 0 it is the plain RBF."""
        kernel = Kernel.scaled_to("rbf", samples, gamma=gamma)
        plain, expansion = kernel(samples, samples), np.eye(len(samples))
        if not weight:
            return cls(samples, kernel, expansion, plain)
        graph = kneighbors_graph(samples, min(neighbours, len(samples) - 1))
        expansion = linalg.inv(expansion + weight * (csgraph.laplacian(graph.maximum(graph.T)) @ plain))
        return cls(samples, kernel, expansion, plain @ expansion)

    def fit(self, labels: Labels, cost: float, *, balanced: bool) -> tuple[Machine, Matrix]:
        """Fit an SVM to the labelled samples, and return it with its margins on all the samples."""
        known = np.flatnonzero(labels != UNLABELLED)
        svm = SVC(C=cost, kernel="precomputed", class_weight="balanced" if balanced else None)
        svm.fit(self.gram[np.ix_(known, known)], labels[known])
        support, duals, bias = known[svm.support_], svm.dual_coef_[0], float(svm.intercept_[0])
        machine = Machine(self.kernel, self.samples, self.expansion[:, support] @ duals, bias)
        return machine, self.gram[:, support] @ duals + bias


class _SemiSupervised(ClassifierMixin, BaseEstimator):
    most_unlabelled: int
    random_state: int

    def predict(self, X: ArrayLike) -> Labels:
        """Return 0 or 1 for each row of X, by the sign of `decision_function`."""
        return (self.decision_function(X) > 0).astype(int)

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Matrix, Labels]:
        """The labelled samples, and a random draw of the others, since cost grows with the cube of their number."""
        samples, labels = validate_data(self, X, y, dtype=(np.float64, np.float32))
        if set(np.unique(labels).tolist()) - {UNLABELLED} != {0, 1}:
            raise ValueError("y must hold both 0 and 1, and −1 for samples without a label")
        self.classes_ = np.array([0, 1])
        drawn = np.random.default_rng(self.random_state).permutation(np.flatnonzero(labels == UNLABELLED))
        rows = np.concatenate([np.flatnonzero(labels != UNLABELLED), drawn[: self.most_unlabelled]])
        return samples[rows].astype(np.float64), labels[rows].astype(int)

    def _checked(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)


class LaplacianSVM(_SemiSupervised):
    """A support vector machine with an RBF kernel, whose boundary keeps away from dense unlabelled samples.

    Parameters
    ----------
    C : float, default 1.0
        The cost of an error on a labelled sample.
    graph_weight : float, default 1.0
        The cost of roughness along the graph of neighbours. At 0 this is a plain SVM on the labelled samples.
    gamma : float, optional
        The kernel's scale. By default it is 1 over the samples' total variance.
    neighbours : int, default 7
        How many of its nearest samples each one is joined to.
    most_unlabelled : int, default 2000
        At most this many unlabelled samples are drawn, since cost grows with the cube of their number.
    random_state : int, default 0
        The seed of that draw.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        graph_weight: float = 1.0,
        gamma: float | None = None,
        neighbours: int = 7,
        most_unlabelled: int = 2000,
        random_state: int = 0,
    ) -> None:
        self.C = C
        self.graph_weight = graph_weight
        self.gamma = gamma
        self.neighbours = neighbours
        self.most_unlabelled = most_unlabelled
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier to samples of which only some have labels.

        Parameters
        ----------
        X : array of shape (samples, values)
            The labelled and the unlabelled samples.
        y : array of shape (samples,)
            0 or 1, or −1 for a sample without a label.

        Returns
        -------
        self
            The fitted classifier.
        """
        samples, labels = self._training_data(X, y)
        manifold = Manifold.of(samples, self.graph_weight, self.neighbours, self.gamma)
        self.machine_, _ = manifold.fit(labels, self.C, balanced=False)
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """Return a margin for each row of X, which is positive for class 1."""
        return self.machine_.margins(self._checked(X))


class LaplacianCoTraining(_SemiSupervised):
    """Two Laplacian SVMs, each on one view of the samples, which label the unlabelled ones for each other.

    Parameters
    ----------
    split : int, optional
        The first `split` columns are one view and the rest the other. By default each has half.
    graph_weight : float or "auto", default "auto"
        With 0 this is standard co-training. With "auto", it is the weight at which the two views agree best on the
        unlabelled samples, which needs no labels to be held out.
    rounds : int, default 8
        How often the views teach each other.
    per_round : int, default 10
        The samples of each class that a view labels in each round.
    C, neighbours, most_unlabelled, random_state
        These are as for `LaplacianSVM`.

    Attributes
    ----------
    graph_weight_ : float
        The weight that `fit` used.
    """

    def __init__(
        self,
        *,
        split: int | None = None,
        C: float = 1.0,
        graph_weight: float | Literal["auto"] = "auto",
        neighbours: int = 7,
        rounds: int = 8,
        per_round: int = 10,
        most_unlabelled: int = 2000,
        random_state: int = 0,
    ) -> None:
        self.split = split
        self.C = C
        self.graph_weight = graph_weight
        self.neighbours = neighbours
        self.rounds = rounds
        self.per_round = per_round
        self.most_unlabelled = most_unlabelled
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit both views to samples of which only some have labels.

        Parameters
        ----------
        X : array of shape (samples, values)
            The labelled and the unlabelled samples, with the two views side by side.
        y : array of shape (samples,)
            0 or 1, or −1 for a sample without a label.

        Returns
        -------
        self
            The fitted classifier.
        """
        samples, labels = self._training_data(X, y)
        weights = _GRAPH_WEIGHTS if self.graph_weight == "auto" else (self.graph_weight,)
        if np.all(labels != UNLABELLED):
            weights = weights[:1]
        tried = (
            (w, [Manifold.of(view, w, self.neighbours) for view in self._views(samples)]) for w in weights
        )
        self.graph_weight_, manifolds = max(tried, key=lambda pair: self._agreement(pair[1], labels))
        taught = [labels.copy(), labels.copy()]
        for _ in range(self.rounds if np.any(labels == UNLABELLED) else 0):
            margins = [
                m.fit(view_labels, self.C, balanced=True)[1]
                for m, view_labels in zip(manifolds, taught, strict=True)
            ]
            for teacher, pupil in zip(margins, taught[::-1], strict=True):
                _teach(teacher, pupil, self.per_round)
        self.machines_ = [
            m.fit(view_labels, self.C, balanced=True)[0]
            for m, view_labels in zip(manifolds, taught, strict=True)
        ]
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """Return the mean of the two views' margins for each row of X, which is positive for class 1."""
        views = zip(self.machines_, self._views(self._checked(X)), strict=True)
        return np.mean([machine.margins(view) for machine, view in views], axis=0)

    def _views(self, samples: Matrix) -> list[Matrix]:
        return np.split(samples, [self.split or samples.shape[1] // 2], axis=1)

    def _agreement(self, manifolds: list[Manifold], labels: Labels) -> float:
        """Cohen's kappa, which a pair of views that call everything one class does not earn."""
        calls = np.array(
            [m.fit(labels, self.C, balanced=True)[1][labels == UNLABELLED] > 0 for m in manifolds]
        )
        return float(cohen_kappa_score(*calls)) if calls.any() and not calls.all() else 0.0


def _teach(margins: Matrix, labels: Labels, count: int) -> None:
    """Label, in place, the samples of each class that the other view is surest of."""
    for kind, sign in ((1, 1), (0, -1)):
        open_rows = np.flatnonzero((labels == UNLABELLED) & (sign * margins > 0))
        labels[open_rows[np.argsort(-sign * margins[open_rows])[:count]]] = kind
