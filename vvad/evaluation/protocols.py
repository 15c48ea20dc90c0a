"""The ways of dividing labelled data into what is trained on and what is tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vvad.errors import NotEnoughLabelsError, check_choice
from vvad.evaluation.folds import assign_folds
from vvad.samples import LabelledStretch, groups_of

Mask = NDArray[np.bool_]
Stretches = Sequence[LabelledStretch]

_MOST_LEFT_OUT = 200
_PROVISOS = {"untrained": " (for methods that do not learn)"}


@dataclass(frozen=True, eq=False)
class Fold:
    """Which stretches are trained on and which are tested, as two masks."""

    train: Mask
    test: Mask


def divide(
    protocol: str, stretches: Stretches, seed: int = 0, *, test_datasets: Sequence[str] = ()
) -> list[Fold]:
    """Divide labelled stretches into folds.

    Parameters
    ----------
    protocol : str
        One of the names that `vvad.evaluation.cross_validate` takes.
    stretches : list of LabelledStretch
        From `TrackedVideo.stretches`.
    seed : int, default 0
        The seed for dealing speakers out to folds.
    test_datasets : list of str
        For "cross-dataset", the datasets to test on.

    Returns
    -------
    list of Fold
        If the labels do not allow this protocol, an error says why, and names the protocols that they do allow.
    """
    divisions: dict[str, Callable[[], list[Fold]]] = {
        "folds": lambda: speaker_folds(stretches, seed),
        "leave-one-out": lambda: _leave_one_out(stretches),
        "speaker-dependent": lambda: _speaker_dependent(stretches, seed),
        "split": lambda: _fixed_split(stretches),
        "cross-dataset": lambda: _cross_dataset(stretches, test_datasets),
        "untrained": lambda: _untrained(stretches),
    }
    check_choice("protocol", protocol, divisions)
    try:
        return divisions[protocol]()
    except NotEnoughLabelsError as error:
        others = [name for name, division in divisions.items() if name != protocol and _succeeds(division)]
        listed = ", ".join(name + _PROVISOS.get(name, "") for name in others)
        offer = f" Or choose another protocol; these labels do allow: {listed}." if others else ""
        raise NotEnoughLabelsError(f"{error}{offer}") from None


def may_be_tested(protocol: str, stretch: LabelledStretch, test_datasets: Sequence[str]) -> bool:
    """Say whether the protocol can put this stretch on a tested side. If not, it serves for training at most."""
    listing = stretch.listing
    return {"split": listing.split == "test", "cross-dataset": listing.dataset in test_datasets}.get(
        protocol, True
    )


def independence(stretches: Stretches, folds: Sequence[Fold]) -> str:
    """Return "speaker-independent", "video-independent" or "speaker-dependent", whichever is true of these folds.

    That does not depend on what the protocol is called.
    """
    speakers = np.array([stretch.speaker for stretch in stretches])
    sides = [(set(speakers[fold.train]), set(speakers[fold.test])) for fold in folds]
    if any((train & test) - {None} for train, test in sides):
        return "speaker-dependent"
    return (
        "video-independent" if any(None in train | test for train, test in sides) else "speaker-independent"
    )


def speaker_folds(stretches: Stretches, seed: int) -> list[Fold]:
    """Divide the stretches into up to five folds, so that no speaker and no video is on both sides of one."""
    folds = assign_folds(groups_of(stretches), _counts(stretches), seed=seed)
    return [Fold(folds != fold, folds == fold) for fold in np.unique(folds)]


def _leave_one_out(stretches: Stretches) -> list[Fold]:
    speaker_folds(stretches, 0)  # It needs just what folds need.
    groups = groups_of(stretches)
    if groups.max() >= _MOST_LEFT_OUT:
        raise NotEnoughLabelsError(
            f"Leaving one out would train {groups.max() + 1:,} times; the limit is {_MOST_LEFT_OUT}."
        )
    return [Fold(groups != group, groups == group) for group in np.unique(groups)]


def _speaker_dependent(stretches: Stretches, seed: int) -> list[Fold]:
    """A model for each speaker, from their other videos. Speakers with too few are left out."""
    speakers, videos = (
        np.array([stretch.speaker for stretch in stretches]),
        np.array([stretch.video.fingerprint for stretch in stretches]),
    )
    counts, all_folds = _counts(stretches), []
    for speaker in sorted(set(speakers) - {None}):
        of_speaker = speakers == speaker
        folds = np.full(len(stretches), -1)
        try:
            folds[of_speaker] = assign_folds(
                np.unique(videos[of_speaker], return_inverse=True)[1], counts[of_speaker], seed=seed
            )
        except NotEnoughLabelsError:
            continue
        all_folds += [
            Fold(of_speaker & (folds != fold), folds == fold) for fold in np.unique(folds[of_speaker])
        ]
    if not all_folds:
        raise NotEnoughLabelsError(
            "No named speaker has speaking frames in two videos and silent frames in two."
        )
    return all_folds


def _fixed_split(stretches: Stretches) -> list[Fold]:
    splits = np.array([stretch.listing.split for stretch in stretches])
    train = (splits == "train") | (splits == "validation")
    return _one_fold(stretches, train, splits == "test", "in train/ folders", "in test/ folders")


def _cross_dataset(stretches: Stretches, test_datasets: Sequence[str]) -> list[Fold]:
    test = np.array([stretch.listing.dataset in test_datasets for stretch in stretches])
    return _one_fold(stretches, ~test, test, "in the datasets to train on", "in a dataset chosen to test on")


def _untrained(stretches: Stretches) -> list[Fold]:
    """For methods that do not learn, even one video will do."""
    if not _counts(stretches).sum(axis=0).all():
        raise NotEnoughLabelsError("Frames of both kinds must be labelled, speaking and silent.")
    return [Fold(np.zeros(len(stretches), bool), np.ones(len(stretches), bool))]


def _one_fold(stretches: Stretches, train: Mask, test: Mask, trained: str, tested: str) -> list[Fold]:
    videos = np.array([stretch.video.fingerprint for stretch in stretches])
    train = train & ~np.isin(videos, videos[test])  # A copy of a test video teaches nothing fair.
    if not test.any():
        raise NotEnoughLabelsError(f"There are no labelled videos {tested}.")
    if not _counts(stretches)[train].sum(axis=0).all():
        raise NotEnoughLabelsError(f"The videos {trained} need both speaking and silent labels.")
    return [Fold(train, test)]


def _succeeds(division: Callable[[], list[Fold]]) -> bool:
    try:
        return bool(division())
    except NotEnoughLabelsError:
        return False


def _counts(stretches: Stretches) -> NDArray[np.int64]:
    return np.array([stretch.counts for stretch in stretches])
