"""Parts that several pages share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

import streamlit as st

from dashboard.pages.literal import literal
from dashboard.workflows.jobs import Active, Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.snapshots import snapshot
from db import catalogue, team
from db.models import JobState

_SHOWN_MESSAGES = 4


def go_to(page: str, **query: Any) -> None:
    st.switch_page(
        st.session_state["pages"][page], query_params={name: str(value) for name, value in query.items()}
    )


def next_step(text: str, page: str, button: str) -> None:
    """An empty page says what to do, and has the button for it."""
    with st.container(border=True):
        st.write(text)
        if st.button(button, type="primary"):
            go_to(page)


def thumbnail_address(video: int, **query: int) -> str:
    """Whole, since Streamlit takes any other for a file's path."""
    return urljoin(st.context.url or "", f"/api/videos/{video}/thumbnail?{urlencode(query)}")


def typed_path(text: str) -> Path | None:
    """If nothing is there, the page says so."""
    # A file manager's "copy path" adds quotes.
    path = Path(os.path.expanduser(text.strip().strip("\"'")))  # noqa: PTH111 - Path's own raises for an unknown user.
    if os.path.exists(path):  # noqa: PTH110 - Likewise for a name that is too long.
        return path.absolute()
    st.error(literal(f"{text.strip()}: no such file or folder"))
    return None


def job_panel(
    jobs: Jobs,
    *kinds: str,
    watch: Callable[[], object] = lambda: None,
    only: int | None = None,
    key: str = "",
) -> None:
    """Progress, with a way to cancel. The whole page is drawn again when a job ends or `watch` changes."""

    def active() -> list[Active]:
        return [job for job in jobs.active(*kinds) if only in (None, job.id)]

    def situation() -> object:
        return [job.id for job in active()], watch()

    drawn = situation()

    @st.fragment(run_every=0.5 if active() else None)
    def progress() -> None:
        if situation() != drawn:
            st.rerun()
        for job in active():
            with st.container(horizontal=True, vertical_alignment="center"):
                text = " · ".join(filter(None, (job.title, job.stage.title, job.stage.detail)))
                st.progress(min(max(job.stage.share, 0.0), 1.0), literal(text))
                st.button("Cancel", key=f"cancel-{job.id}-{key}", on_click=jobs.cancel, args=(job.id,))

    progress()
    for job in [job for job in jobs.troubled(*kinds) if only in (None, job.id)][-3:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            more = len(job.messages) - _SHOWN_MESSAGES
            lines = [*job.messages[:_SHOWN_MESSAGES], *([f"And {more} more."] if more > 0 else [])]
            (st.error if job.state == JobState.FAILED else st.warning)("  \n".join(map(literal, lines)))
            st.button("Dismiss", key=f"dismiss-{job.id}-{key}", on_click=jobs.dismiss, args=(job.id,))


def computed_by_job(
    jobs: Jobs, kind: str, title: str, *, done: bool, side: int = 0, **arguments: Any
) -> None:
    """Starts a job for something that the page lacks: at once, but after a failure or a cancel only when asked."""
    started = st.session_state.setdefault("started-jobs", {})
    wish = repr((kind, arguments))
    if done:
        started.pop(wish, None)
        return
    if wish not in started or (
        not jobs.running(started[wish]) and st.button("Try again", key=f"again-{kind}-{side}")
    ):
        started[wish] = jobs.submit(kind, title, **arguments)
    job_panel(jobs, kind, only=started[wish], key=str(side))


def all_datasets(project: Project) -> tuple[list[catalogue.DatasetSummary], list[str]]:
    """With the names of those to use by default. If there are none, the page says what to do."""
    with project.store.read() as session:
        known, default = catalogue.datasets(session), catalogue.chosen_datasets(session, None)
    if not known:
        next_step("There are no videos yet.", "library", "Add videos")
    return known, default


def labelled_datasets(project: Project) -> tuple[list[str], list[str]]:
    """Those that have labels, and those of them to use by default. If there are none, the page says what to do."""
    known, default = all_datasets(project)
    names = [dataset.name for dataset in known if dataset.labelled_videos]
    if known and not names:
        next_step(
            "Nothing is labelled yet. Mark some speaking and silent stretches first.",
            "label",
            "Start labelling",
        )
    return names, [name for name in names if name in default]


def choose_datasets(names: list[str], default: list[str]) -> list[str]:
    return sorted(st.multiselect("Datasets", names, default)) if len(names) > 1 else names


def choose_layer(project: Project) -> Project:
    """Asks only if annotators have layers."""
    with project.store.read() as session:
        names = team.layer_names(session)
    if len(names) < 2:
        return project
    return project.on_layer(
        st.selectbox(
            "Labels of",
            names,
            format_func=lambda name: f"Labels: {name}",
            label_visibility="collapsed",
            width=220,
        )
    )


def current_snapshot(project: Project, datasets: list[str]) -> str:
    with project.store.read() as session:
        return _snapshot(project, project.store.layer, datasets, catalogue.project_revision(session))


@st.cache_data(max_entries=32, show_spinner=False)
def _snapshot(_project: Project, layer: int, datasets: list[str], revision: tuple[int, int]) -> str:
    with _project.store.read() as session:
        return snapshot(_project, session, datasets)
