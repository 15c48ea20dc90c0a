"""The Team page: annotators, their videos, their agreement, and their disputes."""

from functools import partial
from uuid import uuid4

import streamlit as st

from dashboard.pages.widgets import team_people, team_videos
from dashboard.pages.widgets.browser_modules import reviewer, send_waiting_edits
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.pages.widgets.team_outcomes import Outcomes
from dashboard.pages.widgets.viewer_rows import labels_row
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.team.adopting import adopt_undisputed, remove_copies
from dashboard.workflows.team.agreement import Findings, agreement, describe_agreement, pairs_table
from db.queries import catalogue, team

_VIEWS = ("People", "Videos", "Agreement", "Disagreements")


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice among the four views, and the one that is chosen."""
    outcomes: Outcomes = st.session_state.setdefault("team-outcomes", Outcomes())
    outcomes.wait()
    with project.store.read() as session:
        people = team.progress(session)
    view = st.segmented_control(
        "View",
        _VIEWS,
        default=_VIEWS[0],
        required=True,
        label_visibility="collapsed",
        disabled=not people,
        on_change=outcomes.forget,
    )
    if view != "Disagreements":
        send_waiting_edits(project)
    if view == "People" or not people:
        team_people.show(project, people, outcomes)
    elif view == "Videos":
        team_videos.show(project, jobs, people, outcomes)
    elif view == "Agreement":
        _agreement(project, outcomes)
    else:
        _disputes(project)


@st.cache_resource(max_entries=1, show_spinner="Comparing the annotators…")
def _findings(_project: Project, state: tuple[object, ...]) -> tuple[Findings, str]:
    """Compare the annotators, and make a key that tells the reviewer a new queue from the one that it shows."""
    return agreement(_project), uuid4().hex


def _current(project: Project) -> tuple[Findings, str]:
    with project.store.read() as session:
        state = project.root, catalogue.project_revision(session), team.assignments_revision(session)
    return _findings(project, state)


def _agreement(project: Project, outcomes: Outcomes) -> None:
    findings, _ = _current(project)
    st.write(describe_agreement(findings))
    if findings.pairs:
        st.dataframe(pairs_table(findings), hide_index=True)
    with st.container(horizontal=True):
        st.button(
            "Copy undisputed labels to the reference",
            icon=":material/merge:",
            disabled=not findings.copies.differs,
            on_click=outcomes.once(partial(adopt_undisputed, project)),
        )
        outcomes.confirm(
            "Remove the copies",
            "Every copied label leaves the reference. Your own labels and decisions stay, and so do the annotators'.",
            "Remove them",
            partial(remove_copies, project),
            disabled=not findings.copies.held,
        )
    outcomes.show()
    st.write(escape_markdown(f"{findings.copies.prospect()} {findings.copies.waiting()}"))
    st.caption("Copies fill only the gaps among your own labels. Copy again to bring them up to date.")


def _disputes(project: Project) -> None:
    findings, key = _current(project)

    rows = [[labels_row(*answer) for answer in dispute["answers"].items()] for dispute in findings.disputes]
    reviewer(project, key, [], findings.disputes, rows)
