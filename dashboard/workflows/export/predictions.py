"""A method's scores for a project's faces, to hand to another program's scorer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from dashboard.workflows.project import Project
from dashboard.workflows.project.imported_scores import scores_on
from dashboard.workflows.project.tracked_videos import tracked_video
from dashboard.workflows.work import Work
from db.models import Video
from db.queries import imported_scores
from db.queries.filters import is_video
from db.queries.lanes import lanes
from db.queries.selected_labels import boxes_of, video_named
from db.store import Session
from vvad.errors import WorkbenchError
from vvad.formats.records import Target, VideoRecord
from vvad.methods import registry
from vvad.methods.frame_rates import has_low_rate, low_rate_notice
from vvad.tracks import Curve
from vvad.wording import many


def with_scores(
    project: Project, work: Work, session: Session, name: str, videos: Iterable[VideoRecord], target: Target
) -> Iterator[VideoRecord]:
    """Yield the labelled videos with their faces' scores, by an imported method or one that needs no labels.

    A video that an imported table lacks is left out, and counted in the target. Zeros would say that it is silent,
    and the official scorer needs the same rows in the truth as in the predictions.
    """
    method = None if name in imported_scores.methods(session) else registry.create(name)
    if method and method.needs_labels:
        raise WorkbenchError(
            f"{name} would be scoring the labels that it learned from. Use “vvad evaluate” for it."
        )
    covered, at_low_rates = imported_scores.videos_of(session, name), 0
    for record in (record for record in videos if record.labelled):
        video = video_named(session, record.name)
        if method:
            curves = tracked_video(project, session, video).score(method, work.map)
            at_low_rates += bool(curves) and has_low_rate(record.clock)
        elif video.id in covered:
            curves = _imported_curves(session, name, video, record)
        else:
            target.left_out[f"{name} has no scores for their video"] += record.labelled_frames
            continue
        by_face = {
            lane.number: curves.get(lane.id)
            for lane in lanes(session, is_video(video.id), layer=project.layer)
        }
        yield replace(record, faces=[replace(face, scores=by_face[face.number]) for face in record.faces])
    if at_low_rates:
        target.notes.append(low_rate_notice(many(at_low_rates, "scored video")))


def _imported_curves(session: Session, name: str, video: Video, record: VideoRecord) -> dict[int, Curve]:
    rows, curves = imported_scores.of_video(session, name, video.id), {}
    for track, spans in boxes_of(session, video).items():
        curves[track] = Curve(0, np.zeros(video.frame_count, np.float32))
        for span in spans:
            scores = scores_on(span, track, rows, record.clock.middles[span.start : span.stop])
            curves[track].between(span.start, span.stop)[:] = np.nan_to_num(scores)
    return curves
