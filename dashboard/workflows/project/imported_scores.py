"""Imported scores on our own tracks."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from db.models import ImportedScores
from db.queries import imported_scores
from db.store import Session
from vvad.faces.matching import SAME_FACE, intersection_over_union
from vvad.samples import LabelledStretch
from vvad.tracks import Curve, Span, rasterise

_REACH_SECONDS = 0.25
"""A program may score only every few frames."""


def scores_for_stretches(
    session: Session, method: str, stretches: Sequence[LabelledStretch]
) -> Iterator[NDArray[np.float32]]:
    """Yield for each stretch a score for each of its own frames; NaN where the program scored no such face."""
    for video, of_video in groupby(stretches, lambda stretch: stretch.listing.id):
        rows = imported_scores.of_video(session, method, video)
        for stretch in of_video:
            scores = scores_on(stretch.seen, stretch.track, rows, stretch.times)
            yield scores[stretch.start - stretch.seen.start : stretch.stop - stretch.seen.start]


def scores_on(
    span: Span, track: int, rows: Sequence[ImportedScores], times: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Return a score for each frame of a track's span, whose times are `times`, or NaN where there is none.

    It is that of the imported box that fits ours best, or else that of the nearest frame within reach.
    """
    scores, best = np.full(len(span.boxes), np.nan, np.float32), np.full(len(span.boxes), SAME_FACE)
    for row in (row for row in rows if row.start < span.stop and row.start + len(row.scores) > span.start):
        theirs = Curve(row.start, row.scores).over(span.start, span.stop)
        if row.boxes is None:
            fit = np.full(len(best), float(row.track_id == track))
        else:
            fit = intersection_over_union(
                span.boxes, rasterise([Span(row.start, row.boxes)], span.start, span.stop)
            )
        better = (fit > best) & ~np.isnan(theirs)
        scores[better], best[better] = theirs[better], fit[better]
    if not len(known := np.flatnonzero(~np.isnan(scores))):
        return scores
    nearest = known[np.searchsorted((times[known[1:]] + times[known[:-1]]) / 2, times)]
    return np.where(np.abs(times[nearest] - times) <= _REACH_SECONDS, scores[nearest], np.nan)
