"""The encoder, generator and discriminator of Kong, Zhang and Lou. Samples have shape (count, steps, points, axes)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

FEATURES = 10
"""Values in the global feature, and in each step's."""

_WIDTH = 16
_HIDDEN = 32
_LAYERS = 5


class GraphBlock(nn.Module):
    """Attention over the graph's edges, a graph convolution, and a convolution along time."""

    adjacency: Tensor

    def __init__(self, adjacency: Tensor, inputs: int, *, halving: bool) -> None:
        super().__init__()
        self.register_buffer("adjacency", adjacency)
        self.attention = nn.Parameter(torch.ones_like(adjacency))
        # Model files hold these weights under the attributes' names. `own` acts on the point itself.
        self.own, self.neighbours = nn.Linear(inputs, _WIDTH), nn.Linear(inputs, _WIDTH, bias=False)
        self.time, self.stride = nn.Linear(3 * _WIDTH, _WIDTH), 1 + halving

    def forward(self, x: Tensor) -> Tensor:
        """Map (count, steps, points, inputs) to the block's width, with half the steps if it is halving."""
        mixed = torch.relu(self.own(x) + (self.attention * self.adjacency) @ self.neighbours(x))
        padded, steps = nn.functional.pad(mixed, (0, 0, 0, 0, 1, 1)), x.shape[1]
        taps = torch.cat([padded[:, n : n + steps : self.stride] for n in range(3)], dim=3)
        return torch.relu(self.time(taps)) + mixed[:, :: self.stride]


class Trunk(nn.Module):
    """The graph blocks that reduce a whole sample to its global feature."""

    def __init__(self, points: int, axes: int, edges: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        links = torch.zeros(points, points)
        for a, b in edges:
            links[a, b] = links[b, a] = 1
        links /= links.sum(dim=1, keepdim=True).clamp(min=1)
        blocks = (GraphBlock(links, _WIDTH if n else 2 * axes, halving=n < 3) for n in range(_LAYERS))
        self.blocks, self.out = nn.Sequential(*blocks), nn.Linear(points * _WIDTH, FEATURES)

    def forward(self, x: Tensor) -> Tensor:
        """Return the global features, shaped (count, FEATURES), from the points' positions and velocities."""
        velocity = torch.diff(x, dim=1, prepend=x[:, :1])
        return self.out(self.blocks(torch.cat([x, 2 * velocity], dim=3)).mean(dim=1).flatten(1))


class Encoder(nn.Module):
    """The network that gives a sample a global feature, and a feature for each of its steps."""

    def __init__(self, points: int, axes: int, edges: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        self.trunk = Trunk(points, axes, edges)
        self.gru = nn.GRU(points * axes + FEATURES, FEATURES, 2, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        """Return features shaped (count, 1 + steps, FEATURES): the global one, then each step's."""
        whole = self.trunk(x)[:, None]
        return torch.cat(
            [whole, self.gru(torch.cat([x.flatten(2), whole.expand(-1, x.shape[1], -1)], dim=2))[0]], dim=1
        )


class Generator(nn.Module):
    """The network that turns an encoder's features back into a sample."""

    def __init__(self, points: int, axes: int) -> None:
        super().__init__()
        self.rnn = nn.RNN(2 * FEATURES, _HIDDEN, batch_first=True, bidirectional=True)
        self.out, self.shape = nn.Linear(2 * _HIDDEN, points * axes), (points, axes)

    def forward(self, features: Tensor) -> Tensor:
        """Map (count, 1 + steps, FEATURES) to samples shaped (count, steps, points, axes)."""
        steps = features[:, 1:]
        return self.out(self.rnn(torch.cat([steps, features[:, :1].expand_as(steps)], dim=2))[0]).unflatten(
            2, self.shape
        )


class Discriminator(nn.Module):
    """The network that judges a sample together with its feature, as in BiGAN."""

    def __init__(self, trunk: Trunk) -> None:
        super().__init__()
        self.trunk = trunk
        self.judge = nn.Sequential(nn.Linear(4 * FEATURES, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, x: Tensor, features: Tensor) -> Tensor:
        """Return a logit for each sample and its features, which is positive if the pair seems real."""
        return self.judge(torch.cat([self.trunk(x), summary(features)], dim=1))[:, 0]


def summary(features: Tensor) -> Tensor:
    """Return the global feature, and the mean and spread of the steps'."""
    steps = features[:, 1:]
    return torch.cat(
        [features[:, 0], steps.mean(dim=1), (steps.var(dim=1, correction=0) + 1e-6).sqrt()], dim=1
    )
