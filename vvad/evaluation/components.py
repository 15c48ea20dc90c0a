"""A method's feature space, seen along its first principal components."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from vvad.errors import NotEnoughLabelsError
from vvad.methods.method import Method, Sample
from vvad.timeline import UNSCORED

MOST_POINTS = 100_000


def principal_components(
    method: Method, samples: Sequence[Sample]
) -> tuple[list[NDArray[np.intp]], NDArray[np.float32], NDArray[np.float64]]:
    """The labelled steps of each sample that are shown, their three coordinates, and the variance explained."""
    labelled = [np.flatnonzero(sample.truth != UNSCORED) for sample in samples]
    every = -(-sum(map(len, labelled)) // MOST_POINTS) or 1
    shown = [steps[index % every :: every] for index, steps in enumerate(labelled)]
    vectors = np.concatenate(
        [found[steps] for found, steps in zip(method.embed(samples), shown, strict=True)], dtype=np.float32
    )
    if len(vectors) < 4 or not np.ptp(vectors, axis=0).any():
        raise NotEnoughLabelsError("The labelled frames are too few, or too alike, to plot. Label some more.")
    analysis = PCA(3, random_state=0)
    return shown, analysis.fit_transform(vectors), analysis.explained_variance_ratio_
