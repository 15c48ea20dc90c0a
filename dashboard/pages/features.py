"""The Features page: what a method sees, by principal components."""

import streamlit as st

from dashboard.charts.components import component_scatter
from dashboard.pages.widgets import choose_datasets, current_snapshot, job_panel, labelled_datasets
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.projection import stored_projection
from vvad.methods.registry import DETECTORS, METHODS


def show(project: Project, jobs: Jobs) -> None:
    names, default = labelled_datasets(project)
    if not names:
        return
    with st.container(horizontal=True):
        method = st.selectbox(
            "Features of", DETECTORS, DETECTORS.index("dt-svm"), lambda name: METHODS[name].title, width=340
        )
        datasets = choose_datasets(names, default)
    if not datasets:
        return
    labels = current_snapshot(project, datasets)
    found = stored_projection(project, method, labels)
    if found is None:
        # Once by itself; after a failure or a cancel, only when asked.
        tried = st.session_state.setdefault("projections-tried", set())
        if (method, labels) not in tried or (
            not jobs.active("components") and st.button("Compute", type="primary")
        ):
            tried.add((method, labels))
            jobs.submit("components", METHODS[method].title, method=method, datasets=datasets)
    job_panel(jobs, "components")
    if found is not None:
        st.plotly_chart(component_scatter(found.points, found.explained), config={"displaylogo": False})
        st.caption(
            "Each point is a labelled moment of one face. The labels colour the points, but do not place them."
        )
