"""The Team page's second view: dealing videos out, and who has which."""

from functools import partial

import streamlit as st

from dashboard.pages.widgets.dataset_choice import all_datasets, choose_datasets
from dashboard.pages.widgets.team_outcomes import Outcomes
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.team.assigning import assign, holders_table, who_has_what, withdraw
from db.queries.team import Progress
from vvad.wording import many

_MOST_LISTED = 1000


def show(project: Project, jobs: Jobs, people: list[Progress], outcomes: Outcomes) -> None:
    """Draw the controls for assigning and withdrawing videos, and the table of who has which."""
    known, default = all_datasets(project, jobs, "Here videos are dealt out to annotators.")
    if not known:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect("Annotators", [person.name for person in people])
        datasets = choose_datasets([dataset.name for dataset in known], default)
        text = st.text_input("Videos whose name or speaker has", placeholder="Anything")
        each = st.number_input("People a video", 1, 100, None, placeholder="All chosen", width=150)
    # No callbacks: a click that also ends the typing in a field must act on what was typed. Both are idempotent.
    with st.container(horizontal=True):
        if st.button("Assign the videos", disabled=not (names and datasets)):
            outcomes.once(partial(assign, project, names, datasets, text, each=each))()
        if st.button("Withdraw the videos", disabled=not (names and datasets)):
            outcomes.once(partial(withdraw, project, names, datasets, text))()
    outcomes.show()
    rows = who_has_what(project, datasets, text) if datasets else []
    nobodys = sum(not (row.to_do or row.begun or row.done) for row in rows)
    listed = f" The first {_MOST_LISTED:,} are listed." if len(rows) > _MOST_LISTED else ""
    st.caption(
        f"{many(len(rows), 'video')}, {nobodys:,} of them with no annotator.{listed} "
        "Someone with no videos assigned is offered all of them."
    )
    if rows:
        st.dataframe(holders_table(rows[:_MOST_LISTED]), hide_index=True)
