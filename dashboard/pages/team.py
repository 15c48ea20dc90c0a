"""The Team page: invitations, assignments, progress, and the annotators' agreement."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard import colours
from dashboard.labeller.component import courier, reviewer
from dashboard.pages.choosing import all_datasets, choose_datasets
from dashboard.pages.literal import literal
from dashboard.workflows.agreement import adopt_undisputed, agreement, describe_agreement, pairs_table
from dashboard.workflows.assigning import assign, revoke
from dashboard.workflows.credentials import invitation
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db import catalogue, team
from vvad.errors import WorkbenchError

_VIEWS = ("People", "Agreement", "Disagreements")


def show(project: Project, jobs: Jobs) -> None:
    with project.store.read() as session:
        people = team.progress(session)
    view = st.segmented_control(
        "View", _VIEWS, default=_VIEWS[0], required=True, label_visibility="collapsed", disabled=not people
    )
    with st.container():
        if said := st.session_state.pop("team-said", None):
            said()
    if view != "Disagreements":
        courier(project)
    if view == "People" or not people:
        _people(project, jobs, people)
    elif view == "Agreement":
        _agreement(project)
    else:
        _disputes(project)


def _doing(
    action: Callable[[], str | None], show: Callable[[str], object] = lambda text: st.success(literal(text))
) -> None:
    """The page is drawn again, with what the action had to say."""
    try:
        text = action()
        st.session_state["team-said"] = text and partial(show, text)
    except WorkbenchError as error:
        st.session_state["team-said"] = partial(st.error, literal(str(error)))
    st.rerun()


def _show_link(link: str) -> None:
    st.write("Send them this link. It is shown only now, and any earlier link of theirs has stopped working.")
    st.code(link, None, wrap_lines=True)


def _people(project: Project, jobs: Jobs, people: list[team.Progress]) -> None:
    if not project.setting("address"):
        st.info(
            "To let others in, start the dashboard with `vvad serve --host 0.0.0.0`, or `--public-url` behind a proxy."
        )
    with (
        st.form("invite", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Annotator's name", max_chars=80, width=320)
        suggestions = st.checkbox("May see suggestions")
        if st.form_submit_button("Invite", type="primary", icon=":material/person_add:"):
            _doing(partial(invitation, project, name, blind=not suggestions), _show_link)
    if not people:
        st.caption("Each annotator labels in a layer of their own, and sees nobody else's labels.")
        return
    rows = (
        {
            "Annotator": person.name,
            "Link": "works" if person.invited else "revoked",
            "Suggestions": "hidden" if person.blind else "shown",
            "Videos": person.assigned,
            "Begun": person.labelled,
            "Done": person.done,
            "Progress": person.done / max(person.assigned, 1),
        }
        for person in people
    )
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01)
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"Progress": bar})
    known, default = all_datasets(project, jobs, "Here videos are dealt out to annotators.")
    if not known:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect("Annotators", [person.name for person in people])
        datasets = choose_datasets([dataset.name for dataset in known], default)
        text = st.text_input("Videos whose name or speaker has", placeholder="Anything")
        each = st.number_input("People a video", 1, 100, None, placeholder="All chosen", width=150)
    with st.container(horizontal=True):
        for title, withdraw in (("Assign the videos", False), ("Withdraw the videos", True)):
            if st.button(title, disabled=not (names and datasets)):
                _doing(partial(assign, project, names, datasets, text, each=each, withdraw=withdraw))
        if st.button("Revoke their links", disabled=not names):
            _doing(partial(revoke, project, names))
    st.caption("Someone with no videos assigned is offered all of them.")


@st.cache_resource(max_entries=1, show_spinner="Comparing the annotators…")
def _figures(_project: Project, revision: tuple[int, int]) -> dict[str, Any]:
    return agreement(_project) | {"key": uuid4().hex}


def _current(project: Project) -> dict[str, Any]:
    with project.store.read() as session:
        return _figures(project, catalogue.project_revision(session))


def _agreement(project: Project) -> None:
    figures = _current(project)
    st.write(describe_agreement(figures))
    if figures["pairs"]:
        st.dataframe(pairs_table(figures), hide_index=True)
    if st.button("Copy undisputed labels to the reference", icon=":material/merge:"):
        _doing(partial(adopt_undisputed, project))
    st.caption("That fills only the reference layer's gaps. Undo it under “Import labels” in the Library.")


def _disputes(project: Project) -> None:
    figures = _current(project)

    def rows(answers: dict[str, list]) -> list[dict[str, Any]]:
        bands = {
            name: [(a, b, colours.LABELS[label]) for a, b, label in own] for name, own in answers.items()
        }
        return [{"title": name, "bands": own, "curve": [], "line": None} for name, own in bands.items()]

    entries = [entry | {"rows": rows(entry["answers"])} for entry in figures["disputes"]]
    reviewer(project, {"key": figures["key"], "methods": [], "entries": entries})
