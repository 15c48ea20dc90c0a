"""The ways of dividing labelled data into what is trained on and what is tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.folds import assign_folds, group_numbers

Mask = NDArray[np.bool_]

_MOST_LEFT_OUT = 200
_PROVISOS = {"untrained": " (for methods that do not learn)"}


@dataclass(frozen=True)
class Unit:
    """What a protocol needs to know of one stretch of one face."""

    video: str
    """The same for copies of one file."""
    speaker: str | None
    split: str | None
    held_out: bool
    """Whether its dataset is one of those to test on."""
    silent: int
    speaking: int


@dataclass(frozen=True, eq=False)
class Fold:
    train: Mask
    test: Mask


def divide(protocol: str, units: Sequence[Unit], seed: int = 0) -> list[Fold]:
    """If the labels do not allow this protocol, the error says why, and names those that they do allow."""
    try:
        return _DIVISIONS[protocol](units, seed)
    except NotEnoughLabelsError as error:
        others = [name for name in _DIVISIONS if name != protocol and _allows(name, units)]
        listed = ", ".join(name + _PROVISOS.get(name, "") for name in others)
        offer = f" Or choose another protocol; these labels do allow: {listed}." if others else ""
        raise NotEnoughLabelsError(f"{error}{offer}") from None


def may_be_tested(protocol: str, unit: Unit) -> bool:
    """Whether the protocol can put this unit on a tested side. If not, it serves for training at most."""
    return {"split": unit.split == "test", "cross-dataset": unit.held_out}.get(protocol, True)


def independence(units: Sequence[Unit], folds: Sequence[Fold]) -> str:
    """What is true of these folds, whatever the protocol is called."""
    speakers = np.array([unit.speaker for unit in units])
    sides = [(set(speakers[fold.train]), set(speakers[fold.test])) for fold in folds]
    if any((train & test) - {None} for train, test in sides):
        return "speaker-dependent"
    return (
        "video-independent" if any(None in train | test for train, test in sides) else "speaker-independent"
    )


def speaker_folds(units: Sequence[Unit], seed: int) -> list[Fold]:
    folds = assign_folds(_groups(units), _counts(units), seed=seed)
    return [Fold(folds != fold, folds == fold) for fold in np.unique(folds)]


def _leave_one_out(units: Sequence[Unit], seed: int) -> list[Fold]:
    speaker_folds(units, seed)  # It needs just what folds need.
    groups = _groups(units)
    if groups.max() >= _MOST_LEFT_OUT:
        raise NotEnoughLabelsError(
            f"Leaving one out would train {groups.max() + 1:,} times; the limit is {_MOST_LEFT_OUT}."
        )
    return [Fold(groups != group, groups == group) for group in np.unique(groups)]


def _speaker_dependent(units: Sequence[Unit], seed: int) -> list[Fold]:
    """A model for each speaker, from their other videos. Speakers with too few are left out."""
    speakers, videos = np.array([unit.speaker for unit in units]), np.array([unit.video for unit in units])
    counts, found = _counts(units), []
    for speaker in sorted(set(speakers) - {None}):
        own = speakers == speaker
        folds = np.full(len(units), -1)
        try:
            folds[own] = assign_folds(np.unique(videos[own], return_inverse=True)[1], counts[own], seed=seed)
        except NotEnoughLabelsError:
            continue
        found += [Fold(own & (folds != fold), folds == fold) for fold in np.unique(folds[own])]
    if not found:
        raise NotEnoughLabelsError(
            "No named speaker has speaking frames in two videos and silent frames in two."
        )
    return found


def _fixed_split(units: Sequence[Unit], seed: int) -> list[Fold]:
    splits = np.array([unit.split for unit in units])
    train = (splits == "train") | (splits == "validation")
    return _one_fold(units, train, splits == "test", "in train/ folders", "in test/ folders")


def _cross_dataset(units: Sequence[Unit], seed: int) -> list[Fold]:
    test = np.array([unit.held_out for unit in units])
    return _one_fold(units, ~test, test, "in the datasets to train on", "in a dataset chosen to test on")


def _untrained(units: Sequence[Unit], seed: int) -> list[Fold]:
    """For methods that do not learn, even one video will do."""
    if not _counts(units).sum(axis=0).all():
        raise NotEnoughLabelsError("Frames of both kinds must be labelled, speaking and silent.")
    return [Fold(np.zeros(len(units), bool), np.ones(len(units), bool))]


def _one_fold(units: Sequence[Unit], train: Mask, test: Mask, trained: str, tested: str) -> list[Fold]:
    videos = np.array([unit.video for unit in units])
    train = train & ~np.isin(videos, videos[test])  # A copy of a test video teaches nothing fair.
    if not test.any():
        raise NotEnoughLabelsError(f"There are no labelled videos {tested}.")
    if not _counts(units)[train].sum(axis=0).all():
        raise NotEnoughLabelsError(f"The videos {trained} need both speaking and silent labels.")
    return [Fold(train, test)]


def _allows(protocol: str, units: Sequence[Unit]) -> bool:
    try:
        return bool(_DIVISIONS[protocol](units, 0))
    except NotEnoughLabelsError:
        return False


def _groups(units: Sequence[Unit]) -> NDArray[np.intp]:
    return group_numbers([unit.video for unit in units], [unit.speaker for unit in units])


def _counts(units: Sequence[Unit]) -> NDArray[np.int64]:
    return np.array([(unit.silent, unit.speaking) for unit in units])


_DIVISIONS: dict[str, Callable[[Sequence[Unit], int], list[Fold]]] = {
    "folds": speaker_folds,
    "leave-one-out": _leave_one_out,
    "speaker-dependent": _speaker_dependent,
    "split": _fixed_split,
    "cross-dataset": _cross_dataset,
    "untrained": _untrained,
}
