"""Held-out scores, and the figures that they earn at the level of frames and of clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vvad.evaluation.metrics import measure
from vvad.methods.method import Method, Sample, Scores
from vvad.timeline import UNSCORED, runs


@dataclass(frozen=True, eq=False)
class Judged:
    """Truth and scores for consecutive frames of a track."""

    video: int
    track: int
    start: int
    truth: NDArray[np.int8]
    scores: NDArray[np.float32]


def held_out_scores(
    method: Method, samples: Sequence[Sample], tested: NDArray[np.bool_], seed: int
) -> list[Scores]:
    """Fit on the samples that are not tested, and score those that are, with their labels hidden."""
    method.fit(list(compress(samples, ~tested)), seed=seed)
    return [method.score(sample.unlabelled()) for sample in compress(samples, tested)]


def results_of(judged: Sequence[Judged]) -> dict[str, Any]:
    truth, scores = _labelled(judged)
    return {"frame": measure(truth, scores), "clip": measure(*clips(judged))}


def clips(judged: Sequence[Judged]) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
    """Each clip's truth and mean score. A video with one label throughout is a clip; in others, each segment is."""
    found: list[tuple[int, float]] = []
    for _, group in groupby(sorted(judged, key=lambda j: (j.video, j.track, j.start)), lambda j: j.video):
        parts = list(group)
        truth, scores = _labelled(parts)
        if len(np.unique(truth)) == 1:
            found.append((truth[0], scores.mean()))
            continue
        truth, scores = _in_a_row(parts)
        found += [(kind, scores[a:b].mean()) for kind in (0, 1) for a, b in runs(truth == kind)]
    return np.array([kind for kind, _ in found], np.int8), np.array([score for _, score in found])


def _labelled(judged: Sequence[Judged]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    truth, scores = np.concatenate([j.truth for j in judged]), np.concatenate([j.scores for j in judged])
    return truth[truth != UNSCORED], scores[truth != UNSCORED]


def _in_a_row(parts: list[Judged]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The parts end to end, with an unscored frame between any two that do not continue each other."""
    truth, scores = (np.concatenate([getattr(part, name) for part in parts]) for name in ("truth", "scores"))
    ends = np.cumsum([len(part.truth) for part in parts])
    breaks = [
        end
        for end, a, b in zip(ends, parts, parts[1:], strict=False)
        if (a.track, a.start + len(a.truth)) != (b.track, b.start)
    ]
    return np.insert(truth, breaks, UNSCORED), np.insert(scores, breaks, 0)
