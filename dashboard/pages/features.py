"""The Features page: what methods see, by principal components, with every point leading to its moment."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from dashboard.charts import toolbar
from dashboard.charts.components import component_scatter
from dashboard.charts.thinning import MOST_MARKERS, Groups, thinned, within
from dashboard.pages.widgets import few_labels
from dashboard.pages.widgets.browser_modules import clickable_points
from dashboard.pages.widgets.dataset_choice import all_datasets, choose_datasets
from dashboard.pages.widgets.job_progress import computed_by_job
from dashboard.pages.widgets.lasso import Lasso, lasso_panel
from dashboard.workflows import job_requests
from dashboard.workflows.evaluate import projection
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.queries import catalogue
from db.queries.runs import latest_run
from vvad.methods.method import DECISION
from vvad.methods.registry import METHODS, title_of
from vvad.timeline import Label

_SPACES = {entry.space: name for name, entry in reversed(METHODS.items()) if entry.space}
"""The first method that sees each set of features."""
_COLOURINGS = ("Label", "Prediction", "Error", "Speaker")
_MOST_SPEAKERS = 23


def show(project: Project, jobs: Jobs) -> None:
    """Draw two methods' features side by side, and the panel for the points that are chosen."""
    known, default = all_datasets(
        project, jobs, "Here you see faces as the detectors do, as points in a plot."
    )
    if not known:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        colouring = st.segmented_control("Colour by", _COLOURINGS, default="Label", required=True) or "Label"
        dimensions = (
            st.segmented_control("View", (2, 3), default=2, required=True, format_func="{}-D".format) or 2
        )
        datasets = choose_datasets([dataset.name for dataset in known], default)
        labelled = any(dataset.labelled_videos for dataset in known if dataset.name in datasets)
        unlabelled = st.checkbox("Videos without labels too", value=not labelled, disabled=not labelled)
    if not datasets:
        return
    spaces, lassos = sorted(_SPACES), []
    firsts = [entry.space for entry in METHODS.values() if entry.space and entry.first_choice]
    for side, (column, first) in enumerate(zip(st.columns(2), firsts, strict=False)):
        with column:
            space = st.selectbox(
                "Features", spaces, spaces.index(first), key=f"space-{side}", label_visibility="collapsed"
            )
            projected = projection.stored_projection(project, _SPACES[space], datasets, unlabelled)
            request = job_requests.FindComponents(_SPACES[space], datasets, unlabelled)
            computed_by_job(jobs, space, request, done=projected is not None, side=side)
            if projected is not None:
                lassos.append(_plot(project, projected, space, colouring, dimensions, side))
    if (
        sum(d.videos if unlabelled else d.labelled_videos for d in known if d.name in datasets)
        > projection.MOST_VIDEOS
    ):
        st.caption(f"The points are from a draw of {projection.MOST_VIDEOS:,} videos.")
    if lassos:
        clickable_points()
        lasso_panel(project, next(filter(None, lassos), None), dimensions)
    for name in dict.fromkeys(_SPACES[st.session_state[f"space-{side}"]] for side in (0, 1)):
        if METHODS[name].generates:
            few_labels.generations(project, jobs, name, datasets)


def _plot(
    project: Project,
    projected: projection.Projection,
    space: str,
    colouring: str,
    dimensions: int,
    side: int,
) -> Lasso | None:
    """Draw one plot, and return the latest choice of points if this plot still shows it."""
    run = None
    if colouring in {"Prediction", "Error"}:
        with project.store.read() as session:
            seeing = [name for name, entry in METHODS.items() if entry.space == space]
            run = latest_run(session, seeing)
    with project.store.read() as session:
        state = projected.key, catalogue.project_revision(session)
    points = _annotated(project, projected.points, state, run.id if run else None)
    coordinates, groups, drawn = _markers(points, (state, run and run.id), colouring, dimensions)

    def chosen(key: str) -> None:
        picked = _picked(st.session_state[key]["selection"], coordinates, groups, drawn)
        st.session_state["lasso"] = Lasso(key, _SPACES[space], points[picked]) if picked.any() else None

    # A plot with another key is a new one, with nothing selected.
    key = f"points-{side}-{projected.key}-{colouring}-{dimensions}-{st.session_state.get('lassos-used', 0)}"
    figure = component_scatter(coordinates, groups, drawn, projected.explained)
    shown = st.plotly_chart(figure, key=key, on_select=partial(chosen, key), config=toolbar.FULL)
    if len(points) > MOST_MARKERS:
        st.caption(f"Crowded places show only some of their points. A lasso takes from all {len(points):,}.")
    if colouring in {"Prediction", "Error"}:
        st.caption(
            f"Held-out scores from the latest run of {title_of(run.method)}."
            if run
            else "Run a method with these features on the Compare page first."
        )
    lasso: Lasso | None = st.session_state.get("lasso")
    return lasso if lasso and lasso.plot == key and shown["selection"]["points"] else None


@st.cache_resource(max_entries=4, show_spinner=False)
def _annotated(_project: Project, _points: pd.DataFrame, state: object, run: int | None) -> pd.DataFrame:
    return projection.annotate(_project, _points, run)


@st.cache_resource(max_entries=8, show_spinner=False)
def _markers(
    _points: pd.DataFrame, state: object, colouring: str, dimensions: int
) -> tuple[NDArray[np.floating], Groups, Groups]:
    coordinates = _points[["pc1", "pc2", "pc3"][:dimensions]].to_numpy(np.float32)
    groups = _groups(_points, colouring)
    return coordinates, groups, thinned(coordinates, groups)


def _picked(
    selection: Mapping[str, Any], coordinates: NDArray[np.floating], groups: Groups, drawn: Groups
) -> NDArray[np.bool_]:
    """Mark the chosen markers, and the points without one that lie among them.

    A hidden group has no chosen marker.
    """
    names, picked = list(groups), np.zeros(len(coordinates), bool)
    picked[[drawn[names[p["curve_number"]]][p["point_index"]] for p in selection["points"]]] = True
    for name in {names[point["curve_number"]] for point in selection["points"]}:
        unmarked = np.setdiff1d(groups[name], drawn[name], assume_unique=True)
        for outline in (*selection["lasso"], *selection["box"]):
            picked[unmarked] |= within(coordinates[unmarked], outline)
    return picked


def _groups(points: pd.DataFrame, colouring: str) -> Groups:
    """Group the points by colour, the largest group first, so that rare ones are drawn on top."""
    scored, called = points["score"].notna(), points["score"] >= DECISION
    if colouring == "Speaker":
        names = (
            points["speaker"]
            .where(points["speaker"].isin(points["speaker"].value_counts().index[:_MOST_SPEAKERS]), "others")
            .to_numpy()
        )
    elif colouring == "Prediction":
        names = np.select([~scored, called], ["not scored", "speaking"], "silent")
    elif colouring == "Error":
        truth = points["label"].map({str(label): label.truth for label in Label})
        names = np.select(
            [~(scored & (truth >= 0)), truth == called, called],
            ["not scored", "correct", "false alarm"],
            "missed",
        )
    else:
        names = points["label"].to_numpy()
    groups = pd.Series(names).groupby(names).indices
    return {
        str(name): np.asarray(groups[name]) for name in sorted(groups, key=lambda name: -len(groups[name]))
    }
