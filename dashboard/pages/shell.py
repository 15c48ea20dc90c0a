"""What is around every page: the title and the navigation."""

import html
from functools import partial

import streamlit as st

from dashboard.pages.widgets.browser_modules import send_waiting_edits
from dashboard.pages.widgets.job_progress import note_active_jobs
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.server.guard import TRYING_HEADER, WAY_BACK, layer_in
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.late_imports import load
from dashboard.workflows.project import Project
from dashboard.workflows.work import explain

_ICONS = {
    "library": "video_library",
    "label": "edit",
    "review": "fact_check",
    "speaking_time": "record_voice_over",
    "compare": "leaderboard",
    "features": "scatter_plot",
    "export": "download",
    "team": "group",
}
_ANNOTATORS_ICONS = {"my_videos": "video_library", "label": "edit"}


def show(project: Project, jobs: Jobs) -> None:
    """Draw the navigation and the current page, as the owner or the annotator who is asking may see them."""
    st.set_page_config(page_title="VVAD Workbench", page_icon="🗣️", layout="wide")
    project = project.seen_by(layer_in(st.context.headers))
    icons = _ANNOTATORS_ICONS if project.for_annotator else _ICONS
    pages = {
        name: st.Page(
            partial(_show_page, name, project, jobs),
            title=name.replace("_", " ").capitalize(),
            icon=f":material/{icon}:",
            url_path=name,
            default=name == next(iter(icons)),
        )
        for name, icon in icons.items()
    }
    st.session_state["pages"] = pages
    current = st.navigation(list(pages.values()), position="top")
    if st.context.headers.get(TRYING_HEADER) == "yes":
        st.html(
            f"This browser is working as the annotator <b>{html.escape(project.layer_name)}</b>, and labels go to "
            f'their layer. <a href="{WAY_BACK}">Be the owner again</a>'
        )
    note_active_jobs(jobs)
    try:
        current.run()
    except Exception as error:  # noqa: BLE001 - No traceback reaches a user, and waiting edits must still be sent.
        on_fault(error)
    if current.url_path not in {"label", "review", "team"}:
        send_waiting_edits(project)


def on_fault(error: Exception) -> bool:
    """Show a fault as one line, and return True, which tells Streamlit to show no traceback."""
    st.error(escape_markdown(explain(error)), icon=":material/error:")
    return True


def _show_page(name: str, project: Project, jobs: Jobs) -> None:
    """A page's module is imported when it is first opened, so that the first page waits for no other's libraries."""
    load(f"{__package__}.{name}:show")(project, jobs)
