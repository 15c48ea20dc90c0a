"""Held-out scores, and the figures that they earn at the level of frames and of clips."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from vvad.evaluation.boundaries import ScoredStretch, boundary_f1, boundary_figures, outside_collar
from vvad.evaluation.intervals import FIGURES, bootstrap, interval
from vvad.evaluation.metrics import measure, operating_points
from vvad.evaluation.protocols import Fold
from vvad.methods.method import Method, Sample, Scores, checked_scores, fitted_copy
from vvad.results import Figures, Insight, Level, MethodResults, OperatingPoints, SubsetMeasures
from vvad.timeline import UNSCORED

_MOST_SPEAKERS = 500


@dataclass
class HeldOut:
    """One method's scores for what it was not trained on."""

    scores: list[Scores] = field(default_factory=list)
    seconds: float = 0
    """Of one core. It stays 0 for a method that does not look at the picture here."""
    insights: list[Insight] = field(default_factory=list)

    @property
    def frames_per_second(self) -> float | None:
        """Return how fast the scores were made, or None if that was not measured."""
        return sum(map(len, self.scores)) / self.seconds if self.seconds else None


def held_out_scores(method: Method, samples: Sequence[Sample], fold: Fold, seed: int) -> HeldOut:
    """Fit a copy of the method on one side of the fold, and score the other with its labels hidden."""
    fitted = fitted_copy(method, list(compress(samples, fold.train)), seed)
    began = time.perf_counter()
    scores = [checked_scores(fitted, sample.unlabelled()) for sample in compress(samples, fold.test)]
    return HeldOut(scores, time.perf_counter() - began, [insight] if (insight := fitted.insight()) else [])


def results_of(
    whole: dict[str, list[ScoredStretch]], *, collar: float = 0, seed: int = 0
) -> dict[str, MethodResults]:
    """Compute each method's figures. Its stretches must be `joined`, and cover the same frames as the others'."""
    trimmed = {
        name: [replace(p, truth=outside_collar(p.truth, p.edges, collar)) for p in parts]
        for name, parts in whole.items()
    }
    edges = {name: (boundary_figures(parts), boundary_f1(parts)) for name, parts in whole.items()}

    def at(level: Level, scored: dict[str, list[ScoredStretch]]) -> dict[str, Figures]:
        counted = {name: cases(parts, level) for name, parts in scored.items()}
        resampled = {name: bootstrap(*counted[name], seed) for name in scored}
        return {
            name: {
                **measure(*counted[name][:2]),
                **edges[name][0],
                "boundary_f1": edges[name][1],
                "speakers": _by_speaker(parts, level),
                "assistance": _either_way(parts, level, [p.assisted for p in parts], "assisted"),
                "pretraining": _either_way(parts, level, [p.seen for p in parts], "seen"),
                "intervals": {figure: interval(values) for figure, values in resampled[name].items()},
                "gaps": {
                    other: {f: interval(resampled[name][f] - resampled[other][f]) for f in FIGURES}
                    for other in scored
                    if other != name
                },
                "frames_per_second": None,
            }
            for name, parts in scored.items()
        }

    frames, whole_clips = at("frame", trimmed), at("clip", whole)
    return {
        name: {
            "frame": frames[name],
            "frame points": _points(trimmed[name], "frame"),
            "clip": whole_clips[name],
            "clip points": _points(whole[name], "clip"),
            "insight": [],
        }
        for name in whole
    }


def joined(parts: Sequence[ScoredStretch]) -> list[ScoredStretch]:
    """Return the stretches in order, with those that continue each other made one."""
    chains: list[list[ScoredStretch]] = []
    for part in sorted(parts, key=lambda part: (part.video, part.track, part.start)):
        last = chains[-1][-1] if chains else None
        if last and (last.video, last.track, last.start + len(last.truth)) == (
            part.video,
            part.track,
            part.start,
        ):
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
    parts: Sequence[ScoredStretch], level: str
) -> tuple[NDArray[np.int8], NDArray[np.floating], NDArray[np.intp]]:
    """Return the truth, score and group of each labelled frame or clip, by `level`, in `joined` stretches."""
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
    """Return the clip of each frame that has a truth, and each clip's score, which is its frames' mean.

    A video with one label throughout is a clip; in any other, each segment is. `videos` has each part's.
    """
    known = truth != UNSCORED
    segment_of = np.cumsum((np.diff(truth, prepend=truth[:1]) != 0) | (np.diff(part_of, prepend=0) != 0))
    video_of = np.unique(videos, return_inverse=True)[1][part_of]
    silent, speaking = (np.bincount(video_of, truth == kind) > 0 for kind in (0, 1))
    names = np.where((silent & speaking)[video_of], segment_of, -1 - video_of)[known]
    _, clip_of, frames = np.unique(names, return_inverse=True, return_counts=True)
    return clip_of, np.bincount(clip_of, scores[known]) / frames


def _points(parts: Sequence[ScoredStretch], level: Level) -> OperatingPoints | None:
    truth, scores, _ = cases(parts, level)
    return operating_points(truth, scores) if len(truth) else None


def _by_speaker(parts: Sequence[ScoredStretch], level: Level) -> dict[str, SubsetMeasures]:
    speakers = [part.speaker for part in parts]
    return _subsets(parts, level, speakers) if len(set(speakers)) <= _MOST_SPEAKERS else {}


def _either_way(
    parts: Sequence[ScoredStretch], level: Level, flags: list[bool], word: str
) -> dict[str, SubsetMeasures]:
    """Empty unless some part has the flag."""
    return _subsets(parts, level, [word if flag else f"un{word}" for flag in flags]) if any(flags) else {}


def _subsets(
    parts: Sequence[ScoredStretch], level: Level, names: Sequence[str | None]
) -> dict[str, SubsetMeasures]:
    members = defaultdict(list)
    for name, part in zip(names, parts, strict=True):
        if name is not None:
            members[name].append(part)
    return {
        name: {**measure(*cases(subset, level)[:2]), "videos": len({part.video for part in subset})}
        for name, subset in members.items()
    }
