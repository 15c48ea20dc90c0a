"""What the network learns from: roomy crops of a face, with a target for each step."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from vvad.networks.motion import Planes
from vvad.timeline import UNSCORED
from vvad.video.pictures import Image

_SHARPENING = 1.5
"""A mean of teachers is less sure than it has reason to be."""


class TargetSource(Enum):
    """Where targets come from, with the share of training that each kind gets."""

    FRAME_LABELS = 0.22
    SPEAKING_CLIP = 0.09
    SILENT_CLIP = 0.2
    TEACHER = 0.12
    SOUND = 0.37


@dataclass(frozen=True, eq=False)
class Hearing:
    """The sound of one stretch, moved into step with its lips, and what that sound says of the face."""

    power: Planes
    targets: NDArray[np.float32]
    """The chance of speaking at each step, or NaN where the sound cannot tell."""
    own: NDArray[np.bool_]
    """The steps at which the sound is this face's, whether of its words or of the pauses between them."""


@dataclass(frozen=True, eq=False)
class Example:
    """The steadied crops of one stretch, with what the network should answer at each step."""

    pictures: Image
    targets: NDArray[np.float32]
    """The chance of speaking at each step, or NaN where nothing is known."""
    source: TargetSource
    group: int
    """Examples that share a person or a video share a group."""
    hearing: Hearing | None = None

    @classmethod
    def of(
        cls,
        pictures: Image,
        truth: NDArray[np.int8],
        teachers: NDArray[np.float32],
        group: int,
        hearing: Hearing | None = None,
    ) -> Self:
        """Make an example from its labels, or else from its sound, or else from `teachers`.

        Those are a row of scores for each teacher, with NaN where it gave none. One label for a whole clip says
        little of each step, so there the teachers get half the say.
        """
        logits = np.ma.masked_invalid(logit(np.clip(teachers, 0.01, 0.99))).mean(axis=0).filled(np.nan)
        taught, labels = expit(_SHARPENING * logits), np.where(truth == UNSCORED, np.nan, truth)
        if np.any(truth != truth[0]):
            targets, source = labels, TargetSource.FRAME_LABELS
        elif truth[0] != UNSCORED:
            targets = np.where(np.isnan(taught), labels, (labels + taught) / 2)
            source = TargetSource.SPEAKING_CLIP if truth[0] else TargetSource.SILENT_CLIP
        elif hearing and np.isfinite(hearing.targets).any():
            targets, source = np.where(np.isnan(hearing.targets), taught, hearing.targets), TargetSource.SOUND
        else:
            targets, source = taught, TargetSource.TEACHER
        return cls(pictures, targets.astype(np.float32), source, group, hearing)


def drawing_chances(examples: Sequence[Example]) -> NDArray[np.float64]:
    """Return the chance of drawing each example. A person's share grows only with the square root of their time."""
    lengths = np.array([np.isfinite(example.targets).sum() for example in examples], np.float64)
    groups = np.array([example.group for example in examples])
    weights = lengths / np.sqrt(np.bincount(groups, lengths)[groups])
    for source in {example.source for example in examples}:
        from_source = np.array([example.source == source for example in examples])
        weights[from_source] *= source.value / weights[from_source].sum()
    return weights / weights.sum()


def divide(
    examples: Sequence[Example], folds: int, seed: int, settled: Mapping[int, int] | None = None
) -> NDArray[np.intp]:
    """Return a fold for each example. Groups stay whole, and each source is spread evenly.

    `settled` has the folds of the groups that must keep theirs.
    """
    groups = np.array([example.group for example in examples])
    lengths = np.bincount(groups, [len(example.targets) for example in examples])
    kinds = {example.group: example.source for example in examples}
    held: dict[object, NDArray[np.float64]] = defaultdict(lambda: np.zeros(folds))
    fold_of, total = np.zeros(len(lengths), np.intp), np.zeros(folds)
    for group in sorted(
        np.random.default_rng(seed).permutation(list(kinds)).tolist(), key=lambda g: -lengths[g]
    ):
        fold_of[group] = (settled or {}).get(group, np.lexsort((total, held[kinds[group]]))[0])
        for tally in (total, held[kinds[group]]):
            tally[fold_of[group]] += np.sqrt(lengths[group])
    return fold_of[groups]
