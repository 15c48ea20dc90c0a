"""Fitting a method on a project's labels, and scoring tracks with it."""

import numpy as np

from dashboard.workflows.corpus import labelled_items, samples_of, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Report, Stage, Work
from db.catalogue import chosen_datasets
from vvad.features.cache import FeatureCache
from vvad.features.stretches import pieces
from vvad.methods.method import Method, require_both_classes, score_piece
from vvad.tracks import Curve, Span
from vvad.video.indexed import IndexedVideo


def train(project: Project, work: Work, method: Method, datasets: list[str] | None = None) -> Method:
    with project.store.read() as session:
        items = labelled_items(project, session, chosen_datasets(session, datasets))
    samples = samples_of(
        project, with_features(project, work, items, method.feature_sets), method.feature_sets
    )
    require_both_classes(samples)
    work.stage = Stage("Training")
    return work.run(method.fit, samples)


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
