"""The mouth opening's trajectory and its key shapes, under a coupled HMM for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from vvad.features.feature_set import Features, FeatureSet
from vvad.features.mouth_shape import MouthShape
from vvad.learning.hmm import Array, CoupledHMM
from vvad.learning.sequences import windows
from vvad.methods.method import Method, Sample, Scores, require_both_classes, under_prefix, with_prefix
from vvad.methods.training_steps import labelled_steps

_PARTS = 5
_COMPONENTS = 6
_FAINT_PIXELS = 0.15
"""Motion counts in proportion up to this, and by its logarithm beyond."""
_POOLED_STEPS = 5


@dataclass
class MultiscaleHMM(Method):
    """A detector that compares a window's likelihood under a speaking and a silent coupled HMM."""

    needs_labels = True

    part_steps: int = 3
    states: int = 3
    small_scale: bool = True
    """Without it, only the trajectory is modelled."""
    most_windows: int = 3000

    @property
    def feature_sets(self) -> tuple[FeatureSet, ...]:
        """Return the feature set that measures the mouth's opening."""
        return (MouthShape(),)

    def fit(self, samples: Sequence[Sample], *, seed: int = 0) -> Self:
        """Fit the paths' principal axes, a model for each class, and the calibration of their ratio."""
        from sklearn.decomposition import PCA  # Slow to import, and scoring does without it.
        from sklearn.linear_model import LogisticRegression

        require_both_classes(samples)
        steps = labelled_steps(samples, self.most_windows, seed)
        frozen = self._parts(MouthShape().extract(np.full((1, *MouthShape().size), 128, np.uint8)))
        x, truth, _ = steps.with_frozen(
            steps.take(lambda sample: self._parts(sample.features[MouthShape.name])), frozen
        )
        paths = x[..., : self._path_values].reshape(-1, self._path_values)
        self.axes_ = (
            PCA(min(_COMPONENTS, self._path_values)).fit(paths + 1e-9 * np.eye(*paths.shape)).components_
        )
        self.models_ = [
            CoupledHMM.fit(*self._layers(x[truth == kind]), states=self.states) for kind in (0, 1)
        ]
        platt = LogisticRegression(class_weight="balanced").fit(self._evidence(x)[:, None], truth)
        self.calibration_ = np.array([max(platt.coef_[0, 0], 0.01), platt.intercept_[0]])
        return self

    def score(self, sample: Sample) -> Scores:
        """Return each step's probability, from the likelihood ratio smoothed over a few steps."""
        evidence = uniform_filter1d(
            self._evidence(self._parts(sample.features[MouthShape.name])), _POOLED_STEPS
        )
        return expit(self.calibration_[0] * evidence + self.calibration_[1])

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield the mean size of each value of the paths and key poses, in the window around each step."""
        return (np.abs(self._parts(sample.features[MouthShape.name])).mean(axis=1) for sample in samples)

    def learned(self) -> Features:
        """Return both models, the principal axes and the calibration."""
        silent, speaking = map(vars, self.models_)
        return (
            with_prefix("0", silent)
            | with_prefix("1", speaking)
            | {"axes": self.axes_, "calibration": self.calibration_}
        )

    def restore(self, learned: Features) -> Self:
        """Load both models, the principal axes and the calibration."""
        self.models_ = [CoupledHMM(**under_prefix(kind, learned)) for kind in "01"]
        self.axes_, self.calibration_ = learned["axes"], learned["calibration"]
        return self

    @property
    def _path_values(self) -> int:
        return 4 * self.part_steps

    def _parts(self, features: Features) -> Array:
        """Shape (steps, parts, values): for each part of each step's window, its trajectory and then its key pose.

        The key pose is the most open. It is taken against the window's mean, so that whose mouth it is matters little.
        """
        spans = windows(len(features["place"]), _PARTS * self.part_steps + 1)
        place = features["place"][spans].astype(np.float64)
        paths = np.arcsinh(np.diff(place, axis=1) / _FAINT_PIXELS).reshape(len(spans), _PARTS, -1)
        poses = np.concatenate([place[:, 1:, 2:], 10 * features["contour"][spans[:, 1:]]], axis=2)
        poses = (poses - poses.mean(axis=1, keepdims=True)).reshape(len(spans), _PARTS, self.part_steps, -1)
        keys = np.take_along_axis(poses, poses[..., :1].argmax(axis=2, keepdims=True), axis=2)[:, :, 0]
        return np.concatenate([paths, np.arcsinh(keys / (2 * _FAINT_PIXELS))], axis=2)

    def _layers(self, parts: Array) -> tuple[Array, Array]:
        poses = parts[..., self._path_values :]
        return parts[..., : self._path_values] @ self.axes_.T, poses if self.small_scale else poses[..., :0]

    def _evidence(self, parts: Array) -> Array:
        """The log-likelihood ratio, with its long tails drawn in."""
        silent, speaking = (model.log_likelihood(*self._layers(parts)) for model in self.models_)
        return np.arcsinh((speaking - silent) / 10)
