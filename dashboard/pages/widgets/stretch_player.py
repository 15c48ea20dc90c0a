"""Playing a stretch of a face inside a page, and lists of such stretches."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.widgets.browser_modules import viewer
from dashboard.pages.widgets.viewer_rows import Row, curve_row, labels_row
from dashboard.workflows.project import Project, clock_of
from db.models import Run
from db.queries.filters import is_track
from db.queries.lanes import segments_near
from db.queries.rows import get_video
from db.queries.runs import scored
from vvad.methods.registry import title_of
from vvad.timeline import crop
from vvad.tracks import Curve

_CONTEXT_SECONDS = 0.6
_MOST_LISTED = 1000


def stored_labels_row(project: Project, track: int, start: int, stop: int) -> Row:
    """Return the viewer's row for a track's labels from `start` to `stop - 1`, in the project's layer."""
    with project.store.read() as session:
        segments = crop(segments_near(session, track, project.layer, start, stop), start, stop)
    return labels_row("Labels", ((s.start, s.stop, s.label) for s in segments))


def score_row(project: Project, run: Run, threshold: float, track: int, start: int, stop: int) -> Row:
    """Return the viewer's row for a run's held-out scores on a track from `start` to `stop - 1`."""
    shown = np.full(stop - start, np.nan, np.float32)
    with project.store.read() as session:
        for part in scored(session, run.id, is_track(track)):
            shown = np.fmax(shown, Curve(part.start, part.scores).over(start, stop))
    return curve_row(title_of(run.method), start, shown, threshold)


def stretch_browser(
    project: Project, stretches: pd.DataFrame, key: str, lanes: Sequence[Callable[[int, int, int], Row]] = ()
) -> None:
    """Show a list in which a click plays a stretch. Its columns are video_id, video, track, face, start and stop.

    Each of `lanes` makes a further row from a track, a start and a stop.
    """
    listed = stretches.head(_MOST_LISTED)
    table = pd.DataFrame(
        {
            "Video": listed["video"].astype(str),
            "Face": listed["face"],
            "From": listed["start"],
            "Frames": listed["stop"] - listed["start"],
            "Open": [
                f"/label?video={v}&face={f}&frame={s}"
                for v, f, s in listed[["video_id", "face", "start"]].to_numpy()
            ],
        }
    )
    left, right = st.columns([2, 3])
    picked = left.dataframe(
        table,
        key=f"list-{key}",
        on_select="rerun",
        selection_mode="single-cell",
        hide_index=True,
        height=330,
        column_config={"Open": st.column_config.LinkColumn("", display_text="Label")},
    )
    left.caption(
        f"{len(stretches):,} in all; the first {len(listed):,} are listed."
        if len(listed) < len(stretches)
        else "Click a row to play it."
    )
    cells = picked["selection"]["cells"]
    chosen = listed.iloc[min(cells[0][0], len(listed) - 1) if cells else 0]
    video, track, first, last = (int(chosen[name]) for name in ("video_id", "track", "start", "stop"))
    with project.store.read() as session:
        clock = clock_of(get_video(session, video))
    start, end = clock.frames_at(clock.edges[[first, last]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]).tolist()
    this: Row = {"title": "This stretch", "bands": [(first, last, "#888888", "")], "curve": [], "line": None}
    with right:
        viewer(
            "stretch",
            video,
            track,
            start,
            end + 1,
            [
                stored_labels_row(project, track, start, end + 1),
                *(lane(track, start, end + 1) for lane in lanes),
                this,
            ],
            autoplay=True,
        )
        st.link_button(
            "Open in the labeller",
            f"/label?video={video}&face={chosen['face']}&frame={first}",
            icon=":material/edit:",
        )
