"""A method's feature space, seen along its first principal components."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from vvad.errors import NotEnoughLabelsError
from vvad.methods.method import Method, Sample

MOST_POINTS = 100_000


def principal_components(
    method: Method, samples: Sequence[Sample], shown: Sequence[NDArray[np.intp]]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Return three coordinates for the `shown` steps of each sample, and the share of the variance along each."""
    parts = [embedded[steps] for embedded, steps in zip(method.embed(samples), shown, strict=True)]
    vectors = np.concatenate(parts, dtype=np.float32)
    if len(vectors) < 4 or not np.ptp(vectors, axis=0).any():
        raise NotEnoughLabelsError("The faces' frames are too few, or too alike, to plot.")
    vectors = np.pad(vectors, ((0, 0), (0, max(3 - vectors.shape[1], 0))))
    analysis = PCA(3, random_state=0)
    return analysis.fit_transform(vectors), analysis.explained_variance_ratio_
