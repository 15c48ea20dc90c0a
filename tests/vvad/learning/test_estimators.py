import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from vvad.learning.estimators import ExtremeLearningMachine, KernelELM, KernelSVM
from vvad.learning.kernels import Kernel

RANDOM = np.random.default_rng(0)
X, TEST = RANDOM.dirichlet(np.ones(12), 150), RANDOM.dirichlet(np.ones(12), 70)
X[X < 0.02] = 0
Y = (X[:, 0] + X[:, 5] > 0.15).astype(int)


@pytest.mark.parametrize(
    "estimator",
    [
        KernelSVM(),
        KernelELM(),
        KernelELM(kernel="exp-chi2"),
        KernelELM(kernel="precomputed"),
        ExtremeLearningMachine(units=20),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    reason = (
        "it feeds negative numbers to a χ² kernel, and expects an intercept with a precomputed linear one"
    )
    unfit = (
        {"check_class_weight_classifiers": reason} if getattr(estimator, "kernel", "rbf") != "rbf" else None
    )
    results = check_estimator(estimator, expected_failed_checks=unfit, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linear", pairwise.linear_kernel),
        ("polynomial", lambda a, b: pairwise.polynomial_kernel(a, b, 3, 0.7, 1)),
        ("rbf", lambda a, b: pairwise.rbf_kernel(a, b, 0.7)),
        ("sigmoid", lambda a, b: pairwise.sigmoid_kernel(a, b, 0.7, 1)),
        ("chi2", lambda a, b: 1 + 2 * pairwise.additive_chi2_kernel(a, b)),
        ("exp-chi2", lambda a, b: pairwise.chi2_kernel(a, b, 0.35)),
    ],
)
def test_kernels_agree_with_scikit_learn(name, expected):
    assert Kernel(name, gamma=0.7)(TEST, X) == pytest.approx(expected(TEST, X))
    assert Kernel(name, gamma=0.7)(X, X) == pytest.approx(expected(X, X))


def test_each_channel_counts_by_its_own_mean_distance():
    distances = [
        -pairwise.additive_chi2_kernel(np.ascontiguousarray(part)) for part in np.split(X, 3, axis=1)
    ]
    expected = np.exp(-np.mean([d / d.mean() for d in distances], axis=0))
    assert Kernel.scaled_to("exp-chi2", X, channels=3)(X, X) == pytest.approx(expected)


def test_kernel_elm_is_kernel_ridge_regression():
    ridge = KernelRidge(alpha=1 / 8, kernel="rbf", gamma=3).fit(X, 2 * Y - 1)
    assert KernelELM(C=8, gamma=3).fit(X, Y).decision_function(TEST) == pytest.approx(ridge.predict(TEST))


def test_the_svm_is_libsvm():
    assert KernelSVM(C=8, gamma=3).fit(X, Y).decision_function(TEST) == pytest.approx(
        SVC(C=8, gamma=3).fit(X, Y).decision_function(TEST), abs=0.01
    )


@pytest.mark.parametrize("units", [20, 600])
def test_the_elms_output_weights_are_the_pseudo_inverses(units):
    machine = ExtremeLearningMachine(units=units, random_state=0).fit(X, Y)
    hidden = np.tanh(X @ machine.input_weights_.T + machine.input_biases_)
    assert machine.coefficients_[:, 0] == pytest.approx(np.linalg.pinv(hidden) @ (2 * Y - 1), abs=1e-3)
