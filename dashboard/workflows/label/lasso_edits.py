"""Labelling the points that are chosen on the Features page, and taking that back."""

from itertools import groupby
from uuid import uuid4

import pandas as pd

from dashboard.workflows.label.edit_messages import Paint, Step
from dashboard.workflows.project import Project
from db.history import changes
from vvad.timeline import Label

_LASSO = "lasso"


def labelling_edits(
    stretches: pd.DataFrame, label: Label, method: str, *, keep: bool, lasso: str
) -> list[Paint]:
    """Make an edit for each face. Labels that were chosen by a method's features count as assisted by it.

    The edits' keys come from `lasso`, a hexadecimal name for the choice of points, so that it labels only once.
    """
    rows = stretches[["video_id", "track", "start", "stop"]].to_numpy().tolist()
    return [
        Paint(
            type="paint",
            key=f"{_LASSO}{lasso}/{track}",
            video=video,
            track=track,
            strokes=[(start, stop, label) for _, _, start, stop in of_track],
            keep=keep,
            in_view=method,
        )
        for (video, track), of_track in groupby(rows, lambda row: row[:2])
    ]


def undoing_edits(project: Project) -> list[Step]:
    """Make the edits that take back what still stands of the latest lasso's labels."""
    with project.store.read() as session:
        standing = changes.latest_batch(session, _LASSO)
    return [Step(type="undo", key=uuid4().hex, video=video, target=key) for video, key in standing]
