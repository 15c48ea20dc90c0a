"""Background jobs as a page shows them: progress, cancelling, and what went wrong."""

from typing import get_args

import streamlit as st

from dashboard.pages.widgets.browser_modules import progress
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows.job_requests import JobKind, JobRequest
from dashboard.workflows.jobs import Jobs
from db.models import Job, JobState

_SHOWN_MESSAGES = 4
_MOST_MESSAGES = 200


def note_active_jobs(jobs: Jobs) -> None:
    """Note the active jobs before a page reads anything, so that its panel can tell if one has made that stale."""
    st.session_state["active-jobs"] = jobs.active(*get_args(JobKind))


def job_panel(
    jobs: Jobs, *kinds: JobKind, refresh_seconds: float | None = None, only: int | None = None, key: str = ""
) -> None:
    """Show the progress and the problems of the jobs of these kinds, or `only` of one, with a way to cancel.

    The page is drawn again when a job ends, and every `refresh_seconds` while it runs if that is set.
    """
    listed = st.session_state["active-jobs"] + jobs.active(*kinds)
    with st.container():  # Always there, so that what follows keeps its place and its state.
        if awaited := {job.id: job.title for job in listed if job.kind in kinds and only in (None, job.id)}:
            progress(f"progress-{kinds[0]}-{key}", awaited, refresh_seconds)
        if troubled := [job for job in jobs.troubled(*kinds) if only in (None, job.id)]:
            _troubles(jobs, troubled, f"dismiss-{troubled[-1].id}-{key}")


def _troubles(jobs: Jobs, troubled: list[Job], key: str) -> None:
    """Show one box, with each line once. What stopped a job comes first, and is the last thing that the job said."""
    fatal = [job.messages[-1] for job in reversed(troubled) if job.state == JobState.FAILED]
    lines = list(dict.fromkeys([*fatal, *(line for job in troubled for line in sorted(job.messages))]))
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        box = st.container(height=130, border=False) if len(lines) > _SHOWN_MESSAGES else st.container()
        (box.error if fatal else box.warning)("  \n".join(map(escape_markdown, lines[:_MOST_MESSAGES])))
        st.button("Dismiss", key=key, on_click=jobs.dismiss, args=[job.id for job in troubled])


def computed_by_job(jobs: Jobs, title: str, request: JobRequest, *, done: bool, side: int = 0) -> None:
    """Start a job for something that the page lacks, unless it is `done`, and show its progress.

    After a failure or a cancel, it starts again only when asked. `side` tells apart two such panels on one page.
    """
    started = st.session_state.setdefault("started-jobs", {})
    kind, wish = request.kind, repr(request)
    if done:
        started.pop(wish, None)
        return
    if wish not in started or (
        not jobs.running(started[wish]) and st.button("Try again", key=f"again-{kind}-{side}")
    ):
        started[wish] = jobs.submit(title, request)
    job_panel(jobs, kind, only=started[wish], key=str(side))
