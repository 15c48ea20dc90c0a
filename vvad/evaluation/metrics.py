"""Figures for a set of scores. Counts are summed first and divided last."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from vvad.methods.method import DECISION
from vvad.results import Measure, Measures, OperatingPoints

Truth = NDArray[np.int8]
Scores = NDArray[np.floating]


def confusion(truth: Truth, scores: Scores, threshold: float = DECISION) -> NDArray[np.int64]:
    """Count the cases as [[tn, fp], [fn, tp]]. A score from `threshold` up calls a case speaking."""
    return np.bincount(2 * truth + (scores >= threshold), minlength=4).reshape(2, 2)


def rates(counts: NDArray[np.number]) -> dict[Measure, NDArray[np.float64]]:
    """Compute the figures of confusion matrices shaped (..., 2, 2).

    A figure is NaN where it is undefined, as precision is with no alarms.
    """
    tn, fp, fn, tp = (counts[..., row, column].astype(np.float64) for row in (0, 1) for column in (0, 1))
    with np.errstate(invalid="ignore"):
        recall, false_alarms = tp / (tp + fn), fp / (fp + tn)
        return {
            "accuracy": (tp + tn) / (tp + tn + fp + fn),
            "balanced_accuracy": (recall + 1 - false_alarms) / 2,
            "precision": tp / (tp + fp),
            "recall": recall,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "miss_rate": 1 - recall,
            "false_alarm_rate": false_alarms,
        }


def measure(truth: Truth, scores: Scores) -> Measures:
    """Compute the figures for a set of scores.

    Parameters
    ----------
    truth : array of 0 and 1
        Whether each case is silent or speaking. Leave out the unlabelled ones, which are −1.
    scores : array of float
        A score from 0 to 1 for each case. From 0.5 up, it calls the case speaking.

    Returns
    -------
    dict
        The figures by name, such as "roc_auc", and the "confusion" matrix. A figure that is undefined is None.
    """
    # Slow to import, and the process that only hands out work and shows figures does without it.
    from sklearn.metrics import auc, average_precision_score, roc_curve

    counts = confusion(truth, scores)
    figures = {name: none_if_nan(float(value)) for name, value in rates(counts).items()}
    figures["roc_auc"] = figures["average_precision"] = figures["equal_error_rate"] = None
    if counts.sum(axis=1).all():
        false_alarms, hits, _ = roc_curve(truth, scores)
        figures["roc_auc"] = float(auc(false_alarms, hits))
        figures["average_precision"] = float(average_precision_score(truth, scores))
        figures["equal_error_rate"] = float(np.interp(1, false_alarms + hits, false_alarms))
    return cast(Measures, {**figures, "confusion": counts.tolist()})


def sweep(truth: Truth, scores: Scores, most: int = 400) -> NDArray[np.int64]:
    """Return confusion matrices at thresholds from above every score down to the lowest, for drawing curves."""
    thresholds = np.unique(
        np.quantile(scores, (1 - np.cos(np.linspace(0, np.pi, most))) / 2, method="nearest")
    )
    return _confusions(truth, scores, np.array([np.inf, *thresholds[::-1]]))


def operating_points(truth: Truth, scores: Scores) -> OperatingPoints:
    """Return what curves and a threshold's control need, as JSON: the `sweep`, and the matrix at each hundredth."""
    hundredths = (np.arange(101) / 100).astype(scores.dtype)
    return {
        "sweep": sweep(truth, scores).tolist(),
        "hundredths": _confusions(truth, scores, hundredths).tolist(),
    }


def _confusions(truth: Truth, scores: Scores, thresholds: Scores) -> NDArray[np.int64]:
    ordered = [np.sort(scores[truth == kind]) for kind in (0, 1)]
    below = [np.searchsorted(of_class, thresholds) for of_class in ordered]
    return np.array([[n, len(of_class) - n] for n, of_class in zip(below, ordered, strict=True)]).transpose(
        2, 0, 1
    )


def none_if_nan(value: float) -> float | None:
    """Return the value, or None in place of NaN, which JSON does not have."""
    return None if np.isnan(value) else float(value)
