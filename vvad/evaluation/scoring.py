"""Held-out scores, and the figures that they earn at the level of frames and of clips."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vvad.evaluation.boundaries import Judged, boundary_f1, boundary_figures, outside_collar
from vvad.evaluation.intervals import FIGURES, bootstrap, interval
from vvad.evaluation.metrics import measure, operating_points
from vvad.evaluation.protocols import Fold
from vvad.methods.method import Method, Sample, Scores, checked_scores
from vvad.timeline import UNSCORED

LEVELS = ("frame", "clip")

_MOST_SPEAKERS = 500


def held_out_scores(
    method: Method, samples: Sequence[Sample], fold: Fold, seed: int
) -> tuple[list[Scores], float, dict[str, Any]]:
    """Fit on one side and score the other, with its labels hidden. Then the seconds spent scoring, and its insight."""
    method.fit(list(compress(samples, fold.train)), seed=seed)
    began = time.perf_counter()
    scores = [checked_scores(method, sample.unlabelled()) for sample in compress(samples, fold.test)]
    return scores, time.perf_counter() - began, method.insight()


def results_of(
    whole: dict[str, list[Judged]], *, collar: float = 0, seed: int = 0
) -> dict[str, dict[str, Any]]:
    """By method and then by level. The parts are `joined`, and cover the same frames for every method."""
    results: dict[str, dict[str, Any]] = {name: {} for name in whole}
    trimmed = {
        name: [replace(p, truth=outside_collar(p.truth, p.edges, collar)) for p in parts]
        for name, parts in whole.items()
    }
    boundaries = {
        name: boundary_figures(parts) | {"boundary_f1": boundary_f1(parts)} for name, parts in whole.items()
    }
    for level in LEVELS:
        resampled = {}
        for name, parts in (trimmed if level == "frame" else whole).items():
            truth, scores, groups = cases(parts, level)
            resampled[name] = bootstrap(truth, scores, groups, seed)
            results[name][level] = measure(truth, scores) | boundaries[name] | _breakdowns(parts, level)
            results[name][f"{level} points"] = operating_points(truth, scores) if len(truth) else None
            results[name][level]["intervals"] = {
                figure: interval(values) for figure, values in resampled[name].items()
            }
        for name, own in results.items():
            own[level]["gaps"] = {
                other: {
                    figure: interval(resampled[name][figure] - resampled[other][figure]) for figure in FIGURES
                }
                for other in results
                if other != name
            }
    return results


def joined(parts: Sequence[Judged]) -> list[Judged]:
    """In order, with parts that continue each other made one."""
    chains: list[list[Judged]] = []
    for part in sorted(parts, key=lambda part: (part.video, part.track, part.start)):
        last = chains[-1][-1] if chains else None
        if last and (last.track, last.start + len(last.truth)) == (part.track, part.start):
            chains[-1].append(part)
        else:
            chains.append([part])
    return [
        replace(
            chain[0],
            edges=np.concatenate([chain[0].edges[:1], *(part.edges[1:] for part in chain)]),
            truth=np.concatenate([part.truth for part in chain]),
            scores=np.concatenate([part.scores for part in chain]),
        )
        for chain in chains
    ]


def cases(
    parts: Sequence[Judged], level: str
) -> tuple[NDArray[np.int8], NDArray[np.floating], NDArray[np.intp]]:
    """The truth, score and group of each frame or clip in joined parts."""
    truth, scores = np.concatenate([p.truth for p in parts]), np.concatenate([p.scores for p in parts])
    part_of, known = np.repeat(np.arange(len(parts)), [len(p.truth) for p in parts]), truth != UNSCORED
    groups = np.array([p.group for p in parts], np.intp)[part_of]
    if level == "frame":
        return truth[known], scores[known], groups[known]
    clip_of, means = clips(truth, scores, part_of, [p.video for p in parts])
    first = np.unique(clip_of, return_index=True)[1]
    return truth[known][first], means, groups[known][first]


def clips(
    truth: NDArray[np.int8], scores: NDArray[np.floating], part_of: NDArray[np.intp], videos: Sequence[int]
) -> tuple[NDArray[np.intp], NDArray[np.floating]]:
    """The clip of each frame that has a truth, and each clip's score, which is its frames' mean.

    A video with one label throughout is a clip; in any other, each segment is. `videos` has each part's.
    """
    known = truth != UNSCORED
    segment_of = np.cumsum((np.diff(truth, prepend=truth[:1]) != 0) | (np.diff(part_of, prepend=0) != 0))
    video_of = np.unique(videos, return_inverse=True)[1][part_of]
    silent, speaking = (np.bincount(video_of, truth == kind) > 0 for kind in (0, 1))
    names = np.where((silent & speaking)[video_of], segment_of, -1 - video_of)[known]
    _, clip_of, frames = np.unique(names, return_inverse=True, return_counts=True)
    return clip_of, np.bincount(clip_of, scores[known]) / frames


def _breakdowns(parts: Sequence[Judged], level: str) -> dict[str, Any]:
    speakers, assistance, pretraining = defaultdict(list), defaultdict(list), defaultdict(list)
    for part in parts:
        speakers[part.speaker].append(part)
        assistance["assisted" if part.assisted else "unassisted"].append(part)
        pretraining["seen" if part.seen else "unseen"].append(part)
    named = {
        name: own for name, own in speakers.items() if name is not None and len(speakers) <= _MOST_SPEAKERS
    }
    return {
        title: {
            name: measure(*cases(own, level)[:2]) | {"videos": len({p.video for p in own})}
            for name, own in groups.items()
        }
        for title, groups in (
            ("speakers", named),
            ("assistance", assistance if "assisted" in assistance else {}),
            ("pretraining", pretraining if "seen" in pretraining else {}),
        )
    }
