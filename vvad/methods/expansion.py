"""Tolerant feature expansion on the trajectories of a grid of points on the lower face. It needs PyTorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from vvad.extras import require_torch
from vvad.features.feature_set import Features, FeatureSet
from vvad.features.point_grid import EDGES, POINTS, PointGrid, trajectories
from vvad.learning.sequences import windows
from vvad.methods.method import Method, Sample, Scores, require_both_classes
from vvad.methods.training_steps import labelled_steps
from vvad.results import Generation, Insight

if TYPE_CHECKING:
    from vvad.learning.expansion import FeatureExpansion

_FAINT_PIXELS = 0.3
"""Motion counts in proportion up to this, and by its logarithm beyond."""
_POOLED_STEPS = 5
_SHOWN_POINTS = 250
_SHOWN_SAMPLES = 2


@dataclass
class Expansion(Method):
    """A classifier of the grid's paths over `window` steps, trained on labelled paths and on generated ones."""

    needs_labels = True

    window: int = 16
    generations: int = 5
    batches: int = 120
    most_windows: int = 2000

    def __post_init__(self) -> None:
        require_torch("The expansion method")

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return the flow that carries the grid of points."""
        return (PointGrid(),)

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Train the networks on the paths around the labelled steps."""
        require_both_classes(samples)
        steps = labelled_steps(samples, self.most_windows, seed)
        rows = steps.take(self._paths)
        x, truth, _ = steps.with_frozen(rows, np.zeros_like(rows[:1]))
        self.model_ = self._model(seed).fit(x, truth)
        return self

    def score(self, sample: Sample) -> Scores:
        """Return the classifier's probability for each step, with its margins smoothed over a few steps."""
        return expit(uniform_filter1d(self.model_.decision_function(self._paths(sample)), _POOLED_STEPS))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield how far each point moves along each axis, in the window around each step."""
        return (self._paths(sample).std(axis=1).reshape(len(sample), -1) for sample in samples)

    def learned(self) -> Features:
        """Return the encoder's and the classifier's weights."""
        return self.model_.arrays()

    def restore(self, learned: Features) -> Self:
        """Load the encoder and the classifier."""
        self.model_ = self._model(0).restore(learned, *POINTS.shape)
        return self

    def insight(self) -> Insight:
        """Return each generation along the originals' principal components, with some paths and its confusion."""
        from sklearn.decomposition import PCA
        from sklearn.metrics import confusion_matrix

        model, generations = self.model_, list[Generation]()
        samples = [g.samples.numpy() * model.scale_ for g in model.generations_]
        axes = PCA(3).fit(model.transform(samples[0]))
        for g, x in zip(model.generations_, samples, strict=True):
            labels, shown = g.labels.numpy(), slice(None, None, len(x) // _SHOWN_POINTS + 1)
            paths = [np.sinh(x[labels == kind][:_SHOWN_SAMPLES]) * _FAINT_PIXELS for kind in (0, 1)]
            generations.append(
                {
                    "number": g.number,
                    "offset": g.offset,
                    "rejected": g.rejected,
                    "rolled_back": g.rolled_back,
                    "points": axes.transform(model.transform(x[shown])).astype(float).round(3).tolist(),
                    "labels": labels[shown].tolist(),
                    "confusion": confusion_matrix(labels, model.predict(x), labels=[0, 1]).tolist(),
                    "paths": [class_paths.astype(float).round(2).tolist() for class_paths in paths],
                }
            )
        return {"generations": generations}

    def _model(self, seed: int) -> FeatureExpansion:
        from vvad.learning.expansion import FeatureExpansion

        return FeatureExpansion(EDGES, self.generations, batches=self.batches, seed=seed)

    def _paths(self, sample: Sample) -> NDArray[np.float32]:
        paths = trajectories(sample.features[PointGrid.name], windows(len(sample), self.window))
        return np.arcsinh(paths / np.float32(_FAINT_PIXELS))
