"""Which labels a page is about: their datasets, their layer, and their state today."""

import streamlit as st

from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.links import next_step
from dashboard.workflows.evaluate.snapshots import snapshot
from dashboard.workflows.jobs import ADDING, Jobs
from dashboard.workflows.project import Project
from db.queries import catalogue, team
from vvad.wording import REFERENCE


def all_datasets(
    project: Project, jobs: Jobs, purpose: str
) -> tuple[list[catalogue.DatasetSummary], list[str]]:
    """Return the project's datasets, and the names of those to use by default.

    If there are none, the page says its `purpose` and what to do.
    """
    with project.store.read() as session:
        known, default = (
            catalogue.datasets(session, layer=project.layer),
            catalogue.chosen_datasets(session, None, layer=project.layer),
        )
    if not known:
        next_step(f"{purpose} There are no videos yet.", "library", "Add videos")
        job_panel(jobs, *ADDING)
    return known, default


def labelled_datasets(
    project: Project, jobs: Jobs, purpose: str
) -> tuple[list[catalogue.DatasetSummary], list[str]]:
    """Return the datasets that have labels, and the names of those to use by default.

    If there are none, the page says its `purpose` and what to do.
    """
    known, default = all_datasets(project, jobs, purpose)
    labelled = [dataset for dataset in known if dataset.labelled_videos]
    if known and not labelled:
        next_step(
            f"{purpose} Mark some speaking and silent stretches first.",
            "label",
            "Start labelling",
            or_import=True,
        )
        job_panel(jobs, *ADDING)
    return labelled, [dataset.name for dataset in labelled if dataset.name in default]


def choose_datasets(names: list[str], default: list[str], key: str | None = None) -> list[str]:
    """Ask which datasets to use, if there are several, and return their names in order."""
    return sorted(st.multiselect("Datasets", names, default, key=key)) if len(names) > 1 else names


def choose_layer(project: Project, default: str = REFERENCE, key: str | None = None) -> Project:
    """Ask whose labels to use, if annotators have layers, and return the project on that layer."""
    with project.store.read() as session:
        names = team.layer_names(session)
    if len(names) < 2:
        return project
    return project.on_layer(
        st.selectbox(
            "Labels of",
            names,
            names.index(default),
            key=key,
            format_func=lambda name: f"Labels: {name}",
            label_visibility="collapsed",
            width=220,
        )
    )


def current_snapshot(project: Project, datasets: list[str]) -> str:
    """Return the hash of the datasets' labels as they are now. It is worked out again only after a change."""
    with project.store.read() as session:
        return _snapshot(project, project.layer, datasets, catalogue.project_revision(session))


@st.cache_data(max_entries=32, show_spinner=False)
def _snapshot(_project: Project, layer: int, datasets: list[str], revision: tuple[int, int]) -> str:
    with _project.store.read() as session:
        return snapshot(_project, session, datasets)
