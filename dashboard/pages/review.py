"""The Review page: accepting the confident suggestions, and then the stretches most worth a look, one key each."""

import numpy as np
import streamlit as st

from dashboard.pages.widgets.accepting import accept_button, accept_outcome
from dashboard.pages.widgets.browser_modules import reviewer, send_waiting_edits
from dashboard.pages.widgets.dataset_choice import all_datasets, choose_datasets
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.viewer_rows import curve_row
from dashboard.workflows import job_requests
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.label.queue_entries import ReviewQueue
from dashboard.workflows.label.review_queue import stored_queue
from dashboard.workflows.label.unaccepting import standing_batch
from dashboard.workflows.project import Project
from db.queries.catalogue import video_files
from db.queries.filters import NOT_REPLACED, OPENABLE, in_datasets
from db.queries.search import VideoSearch, matching
from vvad.methods.method import DECISION
from vvad.methods.registry import DEFAULT_METHOD, DETECTORS, title_of

_MOST_LISTED = 500
_ORDERING = "Ordering the queue"


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice of videos and methods, the way to accept suggestions, and the queue once it has been ordered."""
    known, default = all_datasets(
        project, jobs, "Here doubtful stretches come up one by one, for a key each."
    )
    accepting = bool(jobs.active("accept", "unaccept"))  # Asked first, so that what is read next is complete.
    batch, changed = standing_batch(project)
    queue = stored_queue(project) if known else None
    if queue is None:
        send_waiting_edits(project)
    if not known:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover(
            "One video" if st.session_state.get("review-video") else "Videos", key="review-scope"
        ):
            datasets = choose_datasets([dataset.name for dataset in known], default, "review-datasets")
            video = _choose_video(project, datasets)
        videos = [video[0]] if video else []
        scope = video[1] if video else f"all videos of {', '.join(datasets)}"
        accept_button(project, jobs, datasets, videos, scope, disabled=not datasets)
        methods = st.multiselect(
            "Methods",
            DETECTORS,
            [name for name in queue["methods"] if name in DETECTORS] if queue else [DEFAULT_METHOD],
            title_of,
            label_visibility="collapsed",
            placeholder="Choose methods",
        )
        if st.button(
            "Order again" if queue else "Find what is worth a look",
            type="secondary" if queue else "primary",
            icon=":material/sort:",
            disabled=not (methods and datasets),
        ):
            jobs.submit(_ORDERING, job_requests.BuildQueue(methods, datasets, videos))
    if methods and datasets and not accepting:
        _keep_up(jobs, queue, batch, job_requests.BuildQueue(methods, datasets, videos, scored_only=True))
    accept_outcome(jobs, batch, len(changed), busy=accepting)
    job_panel(jobs, "accept", "unaccept", "review")
    if queue is None:
        st.info(
            "Accept the suggestions that a method is confident of, and the rest come up here for one key each. So do "
            "labels that look wrong: those that the scores contradict, and accepted ones that flicker, have little "
            "support, or have two people speaking at once."
        )
    else:
        _queue(project, queue)


def _keep_up(jobs: Jobs, queue: ReviewQueue | None, batch: str, request: job_requests.BuildQueue) -> None:
    """Order the queue again if suggestions have since been accepted or taken back, whether here or elsewhere.

    After a failure or a cancel, it is not tried again until something changes.
    """
    attempt = batch, queue and queue["key"]
    if batch != (queue["batch"] if queue else "") and attempt != st.session_state.get("queue-attempt"):
        jobs.submit(_ORDERING, request)
        st.session_state["queue-attempt"] = attempt


def _choose_video(project: Project, datasets: list[str]) -> tuple[int, str] | None:
    """Ask for one video of the datasets, and return its id and name. None stands for all of them."""

    def listed(words: str) -> dict[int, str]:
        with project.store.read() as session:
            search = matching(VideoSearch(text=words))
            found = video_files(session, OPENABLE, NOT_REPLACED, in_datasets(datasets), search)
        return {video.id: video.name for video in sorted(found, key=lambda video: video.name)}

    if len(names := listed("")) > _MOST_LISTED and (words := st.text_input("Search", key="review-search")):
        names = listed(words)
    chosen = st.selectbox(
        "Only this video",
        list(names)[:_MOST_LISTED],
        None,
        names.__getitem__,
        key="review-video",
        placeholder="All videos",
        width=360,
    )
    return None if chosen is None else (chosen, names[chosen])


def _queue(project: Project, queue: ReviewQueue) -> None:
    rows = [
        [
            curve_row(title_of(name), entry["from"], np.array(scores), DECISION)
            for name, scores in zip(queue["methods"], entry["scores"], strict=True)
        ]
        for entry in queue["entries"]
    ]
    reviewer(project, queue["key"], queue["methods"], queue["entries"], rows)
    if queue["more"]:
        st.caption(f"{queue['more']:,} more did not fit into the queue. Order it again to bring up the next.")
