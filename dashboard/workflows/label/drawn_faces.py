"""A new face from a box that a person drew."""

import numpy as np

from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.history import changes, edits
from db.models import TrackKind
from db.queries.rows import get_video
from vvad.faces.drawn import follow_drawn_box

MOST_SECONDS = 300


def follow(
    project: Project, work: Work, key: str, video_id: int, box: list[float], start: int, stop: int
) -> str:
    """Add a face by following `box` from frame `start` towards `stop`, and return what happened, in words.

    `key` keeps a job that is resumed from adding the face twice.
    """
    with project.store.read() as session:
        video = get_video(session, video_id)
        indexed = project.indexed(video)
    project.check_source(video)
    work.begin("Following the box")
    limit = int(indexed.clock.frames_at(indexed.clock.edges[[start]] + MOST_SECONDS)[0]) + 1
    followed = work.run(follow_drawn_box, indexed, np.array(box, np.float32), start, min(stop, limit))
    with project.store.write() as session:
        if changes.change_with_key(session, key) is None:
            video = get_video(session, video_id)
            _, operations = edits.new_track(session, video, TrackKind.FACE, "rbf", [followed.span])
            changes.commit(session, video, operations, key=key, author=project.author, summary="Draw a face")
    return (
        f"Followed for {len(followed.span.boxes):,} frames, to {followed.ending}. "
        f"Trained in {followed.training_seconds * 1000:.0f} ms; "
        f"accuracy {followed.object_accuracy:.0%} (object) and {followed.background_accuracy:.0%} (background)."
    )
