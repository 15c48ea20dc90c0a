"""A trained two-class learner as plain data, which scores without scikit-learn and is safe to store."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vvad.learning.kernels import Kernel, Matrix


@dataclass(frozen=True, eq=False)
class Machine:
    """A trained learner whose probability is logistic(hidden · coefficients + bias).

    With a kernel, the hidden layer is the kernel against each row of `basis`. Without one it is an ELM's: the
    tanh of each row's product with the square-rooted input, whose last column is the unit's bias.
    """

    kernel: Kernel | None
    basis: Matrix
    coefficients: NDArray[np.float64]
    bias: float

    @classmethod
    def of(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        """Rebuild a machine from what `arrays` gave."""
        kernel = json.loads(str(arrays["kernel"]))
        return cls(
            kernel and Kernel(**kernel), arrays["basis"], arrays["coefficients"], float(arrays["bias"])
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the machine as arrays for a model file, with its kernel as JSON."""
        return {
            "kernel": np.array(json.dumps(self.kernel and asdict(self.kernel))),
            "basis": self.basis,
            "coefficients": self.coefficients,
            "bias": np.array(self.bias),
        }

    def margins(self, x: Matrix) -> Matrix:
        """Return the logit of class 1 for each row of `x`."""
        hidden = (
            self.kernel(x, self.basis)
            if self.kernel
            else np.tanh(np.sqrt(x) @ self.basis[:, :-1].T + self.basis[:, -1])
        )
        return hidden @ self.coefficients + self.bias

    def probability(self, x: Matrix) -> Matrix:
        """Return the probability of class 1 for each row of `x`."""
        return expit(self.margins(x))

    def calibrated(self, slope: float, shift: float) -> Self:
        """Return a copy whose margins are `slope` times these, plus `shift`."""
        return type(self)(self.kernel, self.basis, slope * self.coefficients, slope * self.bias + shift)
