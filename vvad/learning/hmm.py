"""A two-layer, coupled, left-to-right hidden Markov model with diagonal Gaussian outputs (Pei, Wang and Tang).

Each layer's next state depends on the present state of both. Sequences have shape (count, steps, values).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_PRIOR = 0.5
"""Imaginary counts for each allowed transition, and imaginary samples of the overall spread for each state."""


@dataclass(frozen=True, eq=False)
class CoupledHMM:
    """A model of two sequences that run side by side, each with hidden states that depend on both.

    Make one with `CoupledHMM.fit`. To classify, fit one for each class and compare their `log_likelihood`.
    """

    start: Array
    """Shape (states, states), by the states of the two layers."""
    moves: Array
    """Shape (2, states, states, states): for each layer, from both present states to its next."""
    upper: Array
    lower: Array
    """Each layer's means and variances, shaped (2, states, values)."""

    @classmethod
    def fit(cls, upper: Array, lower: Array, *, states: int = 3, iterations: int = 12) -> Self:
        """Fit a model by Baum-Welch, starting from states that each hold an equal share of the time.

        Parameters
        ----------
        upper, lower : array of shape (sequences, steps, values)
            What each layer outputs. The two may differ in their number of values.
        states : int, default 3
            The number of states in each layer.
        iterations : int, default 12
            The rounds of Baum-Welch.

        Returns
        -------
        CoupledHMM
            The fitted model.
        """
        steps = upper.shape[1]
        distances = np.linspace(0, states - 1, steps)[:, None] - np.arange(states)
        shares = np.broadcast_to(np.exp(-(distances**2)), (len(upper), steps, states))
        onward = np.triu(np.ones((states, states)))
        allowed = np.stack(np.broadcast_arrays(onward[:, None, :], onward[None, :, :]))
        model = cls(
            np.full((states, states), states**-2.0),
            _rows(allowed),
            _gaussians(upper, shares),
            _gaussians(lower, shares),
        )
        for _ in range(iterations):
            occupied, moved = model._expectations(upper, lower)
            model = cls(
                _rows(occupied[:, 0].sum(axis=0).ravel() + _PRIOR).reshape(states, states),
                _rows(allowed * (np.stack([moved.sum(axis=3), moved.sum(axis=2)]) + _PRIOR)),
                _gaussians(upper, occupied.sum(axis=3)),
                _gaussians(lower, occupied.sum(axis=2)),
            )
        return model

    def log_likelihood(self, upper: Array, lower: Array) -> Array:
        """Compute how well the model explains each pair of sequences.

        Parameters
        ----------
        upper, lower : array of shape (sequences, steps, values)
            What each layer outputs.

        Returns
        -------
        array of shape (sequences,)
            The natural logarithm of each pair's density.
        """
        outputs, offsets = self._outputs(upper, lower)
        return np.log(self._forward(outputs)[1]).sum(axis=1) + offsets

    @property
    def _transitions(self) -> Array:
        """Between pairs of states."""
        return np.einsum("abc,abd->abcd", *self.moves).reshape(self.start.size, -1)

    def _outputs(self, upper: Array, lower: Array) -> tuple[Array, Array]:
        """Each step's density in each pair of states over the largest, and for each sequence the log of those."""
        logs = _log_density(upper, self.upper)[..., None] + _log_density(lower, self.lower)[..., None, :]
        logs = logs.reshape(*logs.shape[:2], -1)
        largest = logs.max(axis=2, keepdims=True)
        return np.maximum(np.exp(logs - largest), 1e-150), largest.sum(axis=(1, 2))

    def _forward(self, outputs: Array) -> tuple[Array, Array]:
        """The forward algorithm, scaled to sum to 1 at each step; and the scales."""
        alphas, scales, transitions = np.empty_like(outputs), np.empty(outputs.shape[:2]), self._transitions
        for step in range(outputs.shape[1]):
            alpha = (alphas[:, step - 1] @ transitions if step else self.start.ravel()) * outputs[:, step]
            scales[:, step] = alpha.sum(axis=1)
            alphas[:, step] = alpha / scales[:, step, None]
        return alphas, scales

    def _expectations(self, upper: Array, lower: Array) -> tuple[Array, Array]:
        """The chance of each pair of states at each step, and the expected count of each move between pairs."""
        outputs, transitions = self._outputs(upper, lower)[0], self._transitions
        alphas, scales = self._forward(outputs)
        betas, moved = np.ones_like(alphas), np.zeros_like(transitions)
        for step in range(outputs.shape[1] - 1, 0, -1):
            onward = outputs[:, step] * betas[:, step] / scales[:, step, None]
            moved += alphas[:, step - 1].T @ onward * transitions
            betas[:, step - 1] = np.minimum(onward @ transitions.T, 1e150)
        return (alphas * betas).reshape(*outputs.shape[:2], *self.start.shape), moved.reshape(
            self.start.shape * 2
        )


def _rows(counts: Array) -> Array:
    return counts / counts.sum(axis=-1, keepdims=True)


def _gaussians(values: Array, shares: Array) -> Array:
    x, weights = np.concatenate(list(values)), shares.reshape(-1, shares.shape[2]).T
    mass = weights.sum(axis=1, keepdims=True) + _PRIOR
    means = (weights @ x + _PRIOR * x.mean(axis=0)) / mass
    squares = (weights @ x**2 + _PRIOR * (x**2).mean(axis=0)) / mass
    return np.stack([means, np.maximum(squares - means**2, 0) + 0.02 * x.var(axis=0) + 1e-2])


def _log_density(values: Array, gaussians: Array) -> Array:
    means, variances = gaussians
    return -0.5 * ((values[..., None, :] - means) ** 2 / variances + np.log(2 * np.pi * variances)).sum(
        axis=-1
    )
