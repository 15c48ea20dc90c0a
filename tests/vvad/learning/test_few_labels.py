"""Each algorithm of the few-label methods, against an answer found another way."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph
from scipy.stats import norm
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import SVC

from vvad.features.mouth_shape import contour_descriptor
from vvad.features.point_grid import trajectories
from vvad.learning.hmm import CoupledHMM
from vvad.learning.laplacian import LaplacianCoTraining, LaplacianSVM
from vvad.learning.pruning import PrunedELM, pruning_path, ridge
from vvad.learning.sequences import sparse_consensus, windows


def few(y, each):
    kept = np.concatenate([np.flatnonzero(y == kind)[:each] for kind in (0, 1)])
    return np.where(np.isin(np.arange(len(y)), kept), y, -1)


def test_without_the_graph_a_laplacian_svm_is_an_svc():
    x, y = make_moons(200, noise=0.2, random_state=0)
    partial = few(y, 20)
    ours = LaplacianSVM(C=3, gamma=2, graph_weight=0).fit(x, partial)
    theirs = SVC(C=3, gamma=2).fit(x[partial >= 0], y[partial >= 0])
    assert ours.decision_function(x) == pytest.approx(theirs.decision_function(x), abs=1e-6)


def test_with_it_one_label_a_class_solves_two_moons():
    (x, y), (fresh, answers) = (make_moons(300, noise=0.05, random_state=seed) for seed in (0, 1))
    scores = [
        LaplacianSVM(C=1000, gamma=10, graph_weight=w).fit(x, few(y, 1)).score(fresh, answers)
        for w in (100, 0)
    ]
    assert scores[0] == 1
    assert scores[1] < 0.9


def test_the_laplacian_svm_is_at_the_minimum_of_the_papers_objective():
    x, y = make_moons(40, noise=0.2, random_state=0)
    partial = few(y, 6)
    machine = LaplacianSVM(C=2, gamma=1, graph_weight=0.5, neighbours=4).fit(x, partial).machine_
    gram, graph = rbf_kernel(machine.basis, gamma=1), kneighbors_graph(machine.basis, 4)
    laplacian, signs = csgraph.laplacian(graph.maximum(graph.T)), 2 * y[partial >= 0] - 1

    def objective(alpha):
        f = gram @ alpha
        return (
            2 * np.maximum(1 - signs * (f[:12] + machine.bias), 0).sum()
            + (alpha @ f + 0.5 * f @ (laplacian @ f)) / 2
        )

    nudges = np.random.default_rng(0).normal(0, 0.02, (200, 40))
    assert objective(machine.coefficients) < min(objective(machine.coefficients + nudge) for nudge in nudges)


def test_one_view_teaches_the_other_a_cluster_that_had_no_label():
    """Each class is two far clusters in each view, paired at random. The labels reach only one of each."""
    random = np.random.default_rng(0)
    y, (a, b) = np.arange(400) % 2, random.integers(2, size=(2, 400))
    a[:2] = b[:2] = 0
    x = np.hstack([4 * np.eye(4)[2 * y + cluster] + random.normal(0, 0.3, (400, 4)) for cluster in (a, b)])
    alone, together = (LaplacianCoTraining(rounds=n, C=10).fit(x, few(y, 1)).score(x, y) for n in (0, 20))
    assert alone < 0.95 < 0.99 < together


def test_ridge_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    hidden, targets, weights = random.normal(size=(50, 8)), random.normal(size=50), random.random(50)
    assert ridge(hidden, targets, weights, 4) == pytest.approx(
        Ridge(0.25, fit_intercept=False).fit(hidden, targets, weights).coef_
    )


def test_pruning_drops_planted_useless_units_first():
    random = np.random.default_rng(0)
    hidden, useful = np.tanh(random.normal(size=(600, 30))), np.sort(random.permutation(30)[:10])
    targets = hidden[:, useful] @ random.choice([-1, 1], 10) + random.normal(0, 0.3, 600)
    *_, (kept, outputs) = pruning_path(hidden, targets, np.ones(600), 100, [25, 15, 10])
    assert kept.tolist() == useful.tolist()
    assert np.abs(outputs) == pytest.approx(1, abs=0.1)


def test_a_pruned_elm_keeps_few_units_for_an_easy_task():
    x, y = make_blobs(400, 5, centers=2, random_state=0)
    fitted = PrunedELM(units=100).fit(x[:300], np.array(["a", "b"])[y[:300]])
    assert len(fitted.coefficients_) <= 10
    assert fitted.score(x[300:], np.array(["a", "b"])[y[300:]]) == 1


@given(st.integers(1, 40), st.integers(1, 5), st.integers(0, 99))
def test_each_segment_gives_one_snippet(steps, length, seed):
    spans = np.tile(np.arange(3 * length), (steps, 1))
    picked = sparse_consensus(np.eye(3 * length), spans, 3, np.random.default_rng(seed))
    assert picked.reshape(steps, 3, length).sum(axis=2) == pytest.approx(1 / 3)
    assert windows(steps, 3 * length)[:, 3 * length // 2].tolist() == list(range(steps))


def test_the_hmms_likelihood_is_the_sum_over_every_path():
    random = np.random.default_rng(0)
    upper, lower = random.normal(size=(30, 4, 2)).cumsum(axis=1), random.normal(size=(30, 4, 1))
    model = CoupledHMM.fit(upper, lower, states=2)
    total = 0
    for path in product(product(range(2), repeat=2), repeat=4):
        chance = model.start[path[0]] * np.prod(
            [model.moves[n][a][b[n]] for a, b in pairwise(path) for n in (0, 1)]
        )
        for layer, (values, (means, variances)) in enumerate(
            ((upper[0], model.upper), (lower[0], model.lower))
        ):
            states = [pair[layer] for pair in path]
            chance *= norm.pdf(values, means[states], np.sqrt(variances[states])).prod()
        total += chance
    assert model.log_likelihood(upper, lower)[0] == pytest.approx(np.log(total))
    assert not model.moves[0, 1, :, 0].any(), "a layer never goes back"
    fits = [
        CoupledHMM.fit(upper, lower, states=2, iterations=n).log_likelihood(upper, lower).sum()
        for n in (0, 1, 12)
    ]
    assert fits == sorted(fits)


@given(st.floats(0, 6.3), st.floats(0.2, 9), st.integers(0, 199))
def test_a_contours_descriptor_ignores_pose_but_not_shape(turn, scale, start):
    def ellipse(width):
        angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
        return width * np.cos(angles) + 1j * np.sin(angles)

    def described(points):
        return contour_descriptor(np.column_stack([points.real, points.imag]))

    moved = np.roll(ellipse(2), start) * scale * np.exp(1j * turn) + 7 - 3j
    assert described(moved) == pytest.approx(described(ellipse(2)), abs=0.003)
    assert described(ellipse(1)).max() < 0.001 < 0.1 < described(moved).max()


def test_points_are_carried_by_the_flow():
    flow = np.zeros((9, 2, 12, 12), np.float16)
    flow[:, 1] = 0.5
    paths = trajectories({"flow": flow}, windows(9, 5))
    assert paths[4, :, 7].tolist() == [[0, -1], [0, -0.5], [0, 0], [0, 0.5], [0, 1]]


def test_expansion_learns_and_rebuilds_trajectories_of_known_classes(monkeypatch):
    pytest.importorskip("torch", reason="needs the torch extra")
    from vvad.learning.expansion import FeatureExpansion, jumps

    random = np.random.default_rng(0)
    y, phase = np.arange(240) % 3, np.linspace(0, 5, 12) + random.uniform(0, 6.3, (240, 1))
    waves = np.stack([np.cos(phase) * (y != 1)[:, None], np.sin(phase) * (y != 0)[:, None]], axis=2)
    x = waves[:, :, None] * np.linspace(0.5, 1, 4)[:, None] + random.normal(0, 0.03, (240, 12, 4, 2))
    model = FeatureExpansion([(0, 1), (1, 2), (2, 3)], generations=3, per_generation=90).fit(x[:30], y[:30])
    assert np.mean(model.predict(x[30:]) == y[30:]) > 0.9
    assert np.mean((model.reconstruct(x[30:]) - x[30:]) ** 2) < 0.15 * x.var()
    assert [generation.number for generation in model.generations_] == [0, 1, 2, 3]
    made = model.generations_[-1]
    # By arithmetic on the generated paths: across, down, or both.
    swing = made.samples.numpy().std(axis=1).mean(axis=1)
    assert (
        np.mean(
            np.digitize(np.arctan2(swing[:, 1], swing[:, 0]), [0.4, 1.17]) == np.array([0, 2, 1])[made.labels]
        )
        > 0.9
    )
    assert (jumps(0.5, [0.4]), jumps(2.0, [0.4]), jumps(0.2, [0.01])) == (False, True, False)

    # With every generation rolled back, the classifier must be that of the originals alone.
    monkeypatch.setattr("vvad.learning.expansion.jumps", lambda *_: True)
    undone, plain = (
        FeatureExpansion([(0, 1)], generations=count, batches=20).fit(x[:30], y[:30]) for count in (2, 0)
    )
    assert [generation.rolled_back for generation in undone.generations_] == [False, True, True]
    assert undone.weights_ == pytest.approx(plain.weights_)
