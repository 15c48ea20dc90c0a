"""Scoring a video's tracks with a method, on all the workers."""

import numpy as np

from dashboard.workflows.work import Report, Work
from vvad.features.cache import FeatureCache
from vvad.features.stretches import pieces
from vvad.methods.method import Method, score_piece
from vvad.tracks import Curve, Span
from vvad.video.indexed import IndexedVideo


def score_tracks(
    work: Work,
    method: Method,
    video: IndexedVideo,
    tracks: dict[int, list[Span]],
    cache: FeatureCache,
    report: Report,
) -> dict[int, Curve]:
    curves = {
        track: Curve(spans[0].start, np.full(spans[-1].stop - spans[0].start, np.nan, np.float32))
        for track, spans in tracks.items()
    }
    groups = pieces(video, tracks)
    results = work.map(score_piece, ((method, video, stretches, cache) for stretches in groups))
    for done, (stretches, scored) in enumerate(zip(groups, results, strict=True), 1):
        for stretch, values in zip(stretches, scored, strict=True):
            curves[stretch.track].between(stretch.start, stretch.stop)[:] = values
        report(done / len(groups))
    return curves
