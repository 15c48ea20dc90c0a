"""Tolerant feature expansion (Kong, Zhang and Lou): a few labelled trajectories, widened by generated ones."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, softplus

from vvad.learning.trajectory_networks import FEATURES, Discriminator, Encoder, Generator, summary

Array = NDArray[Any]

_BATCH = 32
_JUMP = 3
_LEAST_JUMP = 0.3
_REJECTED_SHARE = 0.1
"""The discriminator rejects what it finds less real than all but this share of the originals' reconstructions."""


@dataclass(frozen=True, eq=False)
class Generation:
    """One round of generated samples, with their features and labels. Number 0 holds the originals."""

    number: int
    samples: Tensor
    features: Tensor
    labels: Tensor
    offset: float = 0.0
    rejected: int = 0
    rolled_back: bool = False


def mean_offset(new: Tensor, original: Tensor) -> float:
    """Return the paper's modified FID: how far the mean feature has moved, in units of the originals' spread."""
    spread = original.var(dim=0, correction=0).sum().sqrt().clamp(min=1e-6)
    return float((new.mean(dim=0) - original.mean(dim=0)).norm() / spread)


def jumps(offset: float, earlier: Sequence[float]) -> bool:
    """Say whether a generation has drifted so far that it is rolled back.

    The paper gives no rule. Ours is that the offset is several times the last one that was kept, and not small in
    itself.
    """
    return offset > max(_JUMP * max(earlier[-1:], default=0), _LEAST_JUMP)


@dataclass
class FeatureExpansion:
    """A classifier of trajectories, which generates more training samples from the few that it is given.

    Parameters
    ----------
    edges : list of (int, int)
        The pairs of points that are joined in the graph.
    generations : int, default 5
        The rounds of generating. With 0 it learns from the originals alone.
    per_generation : int, default 300
        The samples made in each round, before the discriminator rejects some.
    noise : float, default 0.3
        What is added to features to make new ones, in their standard deviations.
    adversarial_weight : float, default 0.01
        The weight of the discriminator, beside 1 for reconstruction. More lets samples stray further.
    batches : int, default 120
        The batches in each stage of training.
    seed : int, default 0
        The seed of everything that is random.

    Attributes
    ----------
    generations_ : list of Generation
        After `fit`, the originals and then each round's samples.
    """

    edges: Sequence[tuple[int, int]]
    generations: int = 5
    per_generation: int = 300
    noise: float = 0.3
    adversarial_weight: float = 0.01
    batches: int = 120
    seed: int = 0
    generations_: list[Generation] = field(default_factory=list, init=False, repr=False)

    def fit(self, X: Array, y: Array) -> Self:
        """Train the encoder, generate samples, and fit a classifier to the originals and those that are kept.

        Parameters
        ----------
        X : array of shape (samples, steps, points, axes)
            The trajectories.
        y : array of shape (samples,)
            Their labels, of at least two classes.

        Returns
        -------
        self
            The fitted classifier.
        """
        self.classes_, numbers = np.unique(y, return_inverse=True)
        if X.ndim != 4 or len(X) != len(y) or len(self.classes_) < 2:
            raise ValueError("X must have shape (count, steps, points, axes), and y at least two classes")
        self.scale_ = max(float(X.std()), 1e-6)
        x, labels = torch.tensor(X / self.scale_, dtype=torch.float32), torch.from_numpy(numbers)
        with torch.random.fork_rng([]):
            torch.manual_seed(self.seed)
            self._train_encoder(x, labels)
            self.generations_ = [Generation(0, x, self._encode(x), labels)]
            if self.generations:
                self._expand(*self._train_adversaries())
        kept = [generation for generation in self.generations_ if not generation.rolled_back]
        features, truth = torch.cat([summary(g.features) for g in kept]), torch.cat([g.labels for g in kept])
        fresh = LogisticRegression(alpha=10, class_weight="balanced", max_iter=500).fit(
            features.numpy(), truth.numpy()
        )
        self.weights_ = np.column_stack([fresh.coef_, fresh.intercept_])
        return self

    def transform(self, X: Array) -> Array:
        """Return the features that the classifier decides on, with a row for each trajectory."""
        return summary(self._encode(torch.tensor(X / self.scale_, dtype=torch.float32))).numpy()

    def reconstruct(self, X: Array) -> Array:
        """Encode trajectories, and generate them again from their features.

        Parameters
        ----------
        X : array of shape (samples, steps, points, axes)
            The trajectories.

        Returns
        -------
        array
            The generator's version of them, in the same shape and units.
        """
        with torch.no_grad():
            return (
                self.generator_(self._encode(torch.tensor(X / self.scale_, dtype=torch.float32))).numpy()
                * self.scale_
            )

    def decision_function(self, X: Array) -> Array:
        """Return each trajectory's margin for the second of two classes, or with more, a margin for each."""
        margins = self.transform(X) @ self.weights_[:, :-1].T + self.weights_[:, -1]
        return margins[:, 0] if len(self.weights_) == 1 else margins

    def predict(self, X: Array) -> Array:
        """Choose a class for each trajectory.

        Parameters
        ----------
        X : array of shape (samples, steps, points, axes)
            The trajectories.

        Returns
        -------
        array of shape (samples,)
            One of `classes_` for each.
        """
        margins = self.decision_function(X)
        return self.classes_[(margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(axis=1)]

    def arrays(self) -> dict[str, Array]:
        """Return all that `predict` needs, as arrays for a model file."""
        weights = {f"encoder.{name}": value.numpy() for name, value in self.encoder_.state_dict().items()}
        return weights | {"scale": np.array(self.scale_), "weights": self.weights_, "classes": self.classes_}

    def restore(self, arrays: dict[str, Array], points: int, axes: int) -> Self:
        """Load what `arrays` gave, for trajectories with this many points and axes, and return self."""
        self.encoder_ = Encoder(points, axes, self.edges)
        wanted = self.encoder_.state_dict()
        self.encoder_.load_state_dict(
            {k: torch.tensor(arrays[f"encoder.{k}"].reshape(v.shape)) for k, v in wanted.items()}
        )
        self.scale_, self.weights_, self.classes_ = (
            float(arrays["scale"]),
            arrays["weights"],
            arrays["classes"],
        )
        return self

    def _encode(self, x: Tensor) -> Tensor:
        with torch.no_grad():
            return torch.cat([self.encoder_(part) for part in x.split(256)])

    def _train_encoder(self, x: Tensor, labels: Tensor) -> None:
        """With a classifier, then with a generator, then with both."""
        encoder = self.encoder_ = Encoder(x.shape[2], x.shape[3], self.edges)
        generator = self.generator_ = Generator(x.shape[2], x.shape[3])
        classifier = nn.Linear(FEATURES, len(self.classes_))

        def classifying(rows: Tensor) -> Tensor:
            return cross_entropy(classifier(encoder.trunk(x[rows])), labels[rows])

        def rebuilding(rows: Tensor) -> Tensor:
            return mse_loss(generator(encoder(x[rows])), x[rows])

        def both(rows: Tensor) -> Tensor:
            features = encoder(x[rows])
            return cross_entropy(classifier(features[:, 0]), labels[rows]) + mse_loss(
                generator(features), x[rows]
            )

        optimiser = _optimiser(encoder, generator, classifier)
        stages: list[tuple[Callable[[Tensor], Tensor], int]] = [(classifying, 1), (rebuilding, 2), (both, 1)]
        for loss, divisor in stages:
            for rows in _batches(labels, self.batches // divisor):
                _descend(optimiser, loss(rows))

    def _train_adversaries(self) -> tuple[list[Generator], Discriminator]:
        """With the encoder frozen and the generator begun afresh. The generator is kept at two ages."""
        (original,) = self.generations_
        generator = Generator(original.samples.shape[2], original.samples.shape[3])
        judge = Discriminator(deepcopy(self.encoder_.trunk))
        making, judging, kept = _optimiser(generator), _optimiser(judge, rate=5e-4), []
        for index, rows in enumerate(_batches(original.labels, self.batches)):
            x, features = original.samples[rows], original.features[rows]
            made = generator(features)
            loss = mse_loss(made, x)
            if index % 2:  # The discriminator is the costly part, and learns quickly.
                loss = loss + self.adversarial_weight * softplus(-judge(made, features)).mean()
            _descend(making, loss)
            if index % 2:
                real, fake = judge(torch.cat([x, made.detach()]), features.repeat(2, 1, 1)).chunk(2)
                _descend(judging, (softplus(-real) + softplus(fake)).mean())
            if index == self.batches * 3 // 4:
                kept.append(deepcopy(generator))
        self.generator_ = generator
        return [generator, *kept], judge

    @torch.no_grad()
    def _expand(self, generators: list[Generator], judge: Discriminator) -> None:
        (original,) = self.generations_
        spread = original.features.std(dim=0, correction=0)
        bar = judge(generators[0](original.features), original.features).quantile(_REJECTED_SHARE)
        for number in range(1, self.generations + 1):
            kept = [generation for generation in self.generations_ if not generation.rolled_back]
            pool, pool_labels = torch.cat([g.features for g in kept]), torch.cat([g.labels for g in kept])
            rows = _balanced(pool_labels, self.per_generation)
            features = pool[rows] + self.noise * spread * torch.randn(len(rows), *spread.shape)
            made = generators[number % len(generators)](features)
            accepted = judge(made, features) >= bar
            if not accepted.any():
                continue
            samples, labels = made[accepted], pool_labels[rows][accepted]
            encoded = self._encode(samples)
            # Against originals in the same mix of classes, so that only drift counts.
            means = torch.stack(
                [
                    summary(original.features[original.labels == k]).mean(dim=0)
                    for k in range(len(self.classes_))
                ]
            )
            offset = mean_offset(
                summary(encoded) - means[labels] + summary(original.features).mean(dim=0),
                summary(original.features),
            )
            back = jumps(offset, [g.offset for g in kept[1:]])
            self.generations_.append(
                Generation(number, samples, encoded, labels, offset, int((~accepted).sum()), back)
            )


def _balanced(labels: Tensor, count: int) -> Tensor:
    return torch.multinomial(1 / labels.bincount()[labels], count, replacement=True)


def _batches(labels: Tensor, count: int) -> Iterable[Tensor]:
    return _balanced(labels, max(count, 1) * _BATCH).split(_BATCH)


def _optimiser(*modules: nn.Module, rate: float = 5e-3) -> torch.optim.Optimizer:
    return torch.optim.Adam([p for module in modules for p in module.parameters()], rate, fused=True)


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
