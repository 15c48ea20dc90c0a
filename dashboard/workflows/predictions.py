"""A method's scores for a project's faces, to hand to another program's scorer."""

from collections.abc import Callable

import numpy as np
from sqlalchemy.orm import Session

from dashboard.workflows.given import scores_on
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db import given_scores
from db.lanes import lanes, spans
from db.models import Track, Video
from vvad.errors import WorkbenchError
from vvad.methods import registry
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve


def face_scorer(
    project: Project, work: Work, session: Session, name: str
) -> Callable[[Video], dict[int, Curve]]:
    """For an imported method or one that needs no labels. The function gives a video's curves by face number.

    It gives none for a video that an imported table lacks or leaves blank, since zeros would say that it is silent.
    """
    method = None if name in given_scores.methods(session) else registry.create(name)
    if method and method.needs_labels:
        raise WorkbenchError(
            f"{name} would be scoring the labels that it learned from. Use “vvad evaluate” for it."
        )
    covered = given_scores.videos_of(session, name)
    lacking = f"Videos for which {name} has no scores are left out."

    def score(video: Video) -> dict[int, Curve]:
        if not method and video.id not in covered:
            if lacking not in work.notes:
                work.note(lacking)
            return {}
        indexed, tracks = project.indexed(video), spans(session, Video.id == video.id, ~Track.removed)
        if method:
            project.check_source(video)
            curves = TrackedVideo(indexed, tracks).score(method, project.features(video), work.map)
        else:
            rows = given_scores.of_video(session, name, video.id)
            curves = {track: Curve(0, np.zeros(video.frame_count, np.float32)) for track in tracks}
            for track, span in ((track, span) for track, own in tracks.items() for span in own):
                found = scores_on(span, track, rows, indexed.clock.middles[span.start : span.stop])
                curves[track].between(span.start, span.stop)[:] = np.nan_to_num(found)
        return {
            lane.number: curves[lane.id] for lane in lanes(session, Video.id == video.id) if lane.id in curves
        }

    return score
