"""The Review page's way to accept all suggestions that reach a confidence, and to take them back."""

from uuid import uuid4

import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows import job_requests
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.label.suggestions import sources_for
from dashboard.workflows.project import Project
from vvad.methods.registry import DEFAULT_CONFIDENCE
from vvad.wording import many


def accept_button(
    project: Project, jobs: Jobs, datasets: list[str], videos: list[int], scope: str, *, disabled: bool
) -> None:
    """Draw a button that asks for a source and a confidence, and accepts in the videos, or else in the datasets.

    `scope` names those in a sentence.
    """
    state, sources = st.session_state, sources_for(project)
    # Both clicks of a double click have one key. A new key closes the question.
    key = state.setdefault("accept-key", uuid4().hex)

    def pressed() -> None:
        state["accept-choices"] = source, confidence = state[f"source-{key}"], state[f"confidence-{key}"]
        request = job_requests.Accept(key, videos, datasets, source, confidence)
        state["accept-job"] = jobs.submit("Accepting suggestions", request)
        state["accept-key"] = uuid4().hex

    source, confidence = state.get("accept-choices", (next(iter(sources)), DEFAULT_CONFIDENCE))
    with st.popover("Accept suggestions", icon=":material/done_all:", disabled=disabled, key=f"accept-{key}"):
        names = list(sources)
        st.selectbox("Suggestions of", names, names.index(source), sources.__getitem__, key=f"source-{key}")
        st.slider("Least confidence", 0.5, 1.0, confidence, 0.01, key=f"confidence-{key}")
        st.caption(
            f"In {escape_markdown(scope)}. No label is overwritten, and what is left is queued for review."
        )
        st.button("Accept them", type="primary", key=f"accept-{key}-yes", on_click=pressed, disabled=disabled)


def accept_outcome(jobs: Jobs, batch: str, videos: int, *, busy: bool) -> None:
    """Say what was last accepted or taken back, and offer to undo the `batch` that stands in so many videos."""
    state = st.session_state

    def undo() -> None:
        state["accept-job"] = jobs.submit("Taking back suggestions", job_requests.UndoAccepting(batch))

    said, job = None, state.get("accept-job")
    # A job's sentence is out of date once another batch stands than the one that it left.
    if job and not busy and state.setdefault(f"batch-after-{job}", batch) == batch:
        said = (ended := jobs.ended(job)) and ended.outcome
    if batch and not said:
        said = f"Suggestions were last accepted in {many(videos, 'video')}."
    with st.container():  # Always there, so that the queue keeps its place and its state.
        if said:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(escape_markdown(said), width="content")
                if batch:
                    st.button(
                        "Undo accepting",
                        icon=":material/undo:",
                        type="tertiary",
                        on_click=undo,
                        disabled=busy,
                    )
