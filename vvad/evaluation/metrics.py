"""Figures for a set of scores. Counts are summed first and divided last."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from vvad.methods.method import DECISION


def confusion(
    truth: NDArray[np.int8], scores: NDArray[np.floating], threshold: float = DECISION
) -> NDArray[np.int64]:
    """[[tn, fp], [fn, tp]]"""
    return np.bincount(2 * truth + (scores >= threshold), minlength=4).reshape(2, 2)


def measure(truth: NDArray[np.int8], scores: NDArray[np.floating]) -> dict[str, Any]:
    """`truth` is 0 or 1 throughout. A figure that is undefined, such as precision with no alarms, is None."""
    counts = confusion(truth, scores).tolist()
    (tn, fp), (fn, tp) = counts
    recall, specificity = _share(tp, tp + fn), _share(tn, tn + fp)
    both = recall is not None and specificity is not None
    return {
        "accuracy": _share(tp + tn, len(truth)),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2 if both else None,
        "roc_auc": float(roc_auc_score(truth, scores)) if both else None,
        "precision": _share(tp, tp + fp),
        "recall": recall,
        "f1": _share(2 * tp, 2 * tp + fp + fn),
        "confusion": counts,
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
