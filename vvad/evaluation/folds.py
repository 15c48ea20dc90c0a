"""Dividing data so that no speaker and no video is on both sides."""

import numpy as np
from numpy.typing import NDArray

from vvad.errors import NotEnoughLabelsError

FOLDS = 5


def assign_folds(groups: NDArray[np.intp], counts: NDArray[np.int64], *, seed: int) -> NDArray[np.intp]:
    """Return a fold for each stretch, given its group and its (silent, speaking) frame counts.

    Largest first, each group goes to the fold that holds least of what it brings.
    """
    totals = np.zeros((groups.max() + 1, 2))
    np.add.at(totals, groups, counts)
    if len(totals) < 2:
        raise NotEnoughLabelsError(
            "All labels belong to one speaker or one video, so nobody is left to test on. "
            "Label a video of someone else."
        )
    for column, word in enumerate(("silent", "speaking")):
        if np.count_nonzero(totals[:, column]) < 2:
            raise NotEnoughLabelsError(
                f"Fewer than two speakers or videos have frames labelled {word}, so that class cannot be both "
                "learned and tested. Label some in another video."
            )
    shares = totals / totals.sum(axis=0)
    held = np.zeros((min(FOLDS, len(totals)), 2))
    fold_of = np.zeros(len(totals), np.intp)
    shuffled = np.random.default_rng(seed).permutation(len(totals))
    for group in shuffled[np.argsort(-shares[shuffled].sum(axis=1), kind="stable")]:
        brings = shares[group] > 0
        # A fold that lacks one of the group's classes comes first, so that no class ends up in a single fold.
        rarest = np.argmax(shares[group])
        fold_of[group] = np.lexsort(
            (held.sum(axis=1), held @ shares[group], held[:, rarest] > 0, held[:, brings].any(axis=1))
        )[0]
        held[fold_of[group]] += shares[group]
    return fold_of[groups]
