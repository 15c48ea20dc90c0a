"""Jordan et al.'s Muon optimiser, for convolutions. PyTorch's own takes only matrices, and works in half precision."""

from collections.abc import Iterable

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """Momentum whose every direction takes a step of one size. The steps are scaled to be as large as AdamW's."""

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        """Move each weight that has a gradient."""
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            step = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(step.view(weight.shape), alpha=0.2 * group["lr"] * max(step.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return the matrix with all of its singular values brought near to 1."""
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
