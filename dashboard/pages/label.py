"""The Label page. All of it is the labeller component, so nothing here can make a person wait."""

import streamlit as st

from dashboard.pages.widgets.browser_modules import labeller
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.links import next_step
from dashboard.workflows.jobs import ADDING, Jobs
from dashboard.workflows.project import Project
from db.queries.catalogue import has_videos
from db.queries.filters import OPENABLE

# The labeller works on while the server is away and shows that itself, so Streamlit must not cover or dim it.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-left: 1rem; padding-right: 1rem; }
[data-stale="true"] { opacity: 1 !important; }
</style>"""


def show(project: Project, jobs: Jobs) -> None:
    """Draw the labeller, or say what to do if no video can be opened yet."""
    with project.store.read() as session:
        ready = has_videos(session, OPENABLE)
    if ready:
        st.html(_STYLE)
        labeller(project)
    elif jobs.active(*ADDING) and not project.for_annotator:
        st.write("The first video opens as soon as it is ready.")
        job_panel(jobs, *ADDING, refresh_seconds=0.5)
    elif project.for_annotator:
        st.info("There is nothing to label yet.")
    else:
        next_step("There is nothing to label yet.", "library", "Add videos")
