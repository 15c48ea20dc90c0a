"""The Review page: the stretches most worth a look, one key each."""

import numpy as np
import streamlit as st

from dashboard.pages.widgets.browser_modules import reviewer, send_waiting_edits
from dashboard.pages.widgets.dataset_choice import all_datasets, choose_datasets
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.viewer_rows import curve_row
from dashboard.workflows import job_requests
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.label.review_queue import stored_queue
from dashboard.workflows.project import Project
from vvad.methods.method import DECISION
from vvad.methods.registry import DEFAULT_METHOD, DETECTORS, title_of


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice of methods and datasets, and the review queue once it has been ordered."""
    known, default = all_datasets(
        project, jobs, "Here doubtful stretches come up one by one, for a key each."
    )
    queue = stored_queue(project) if known else None
    if queue is None:
        send_waiting_edits(project)
    if not known:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        methods = st.multiselect(
            "Methods",
            DETECTORS,
            [name for name in queue["methods"] if name in DETECTORS] if queue else [DEFAULT_METHOD],
            title_of,
            label_visibility="collapsed",
            placeholder="Choose methods",
        )
        with st.popover("Datasets", disabled=len(known) < 2):
            datasets = choose_datasets([dataset.name for dataset in known], default)
        if st.button(
            "Order again" if queue else "Find what is worth a look",
            type="secondary" if queue else "primary",
            icon=":material/sort:",
            disabled=not (methods and datasets),
        ):
            jobs.submit("Ordering the queue", job_requests.BuildQueue(methods, datasets))
    job_panel(jobs, "review")
    if queue is None:
        st.info(
            "The queue brings up labels that the methods contradict, then unlabelled stretches on which they "
            "disagree, then those on which they are unsure. One key decides each."
        )
        return
    rows = [
        [
            curve_row(title_of(name), entry["from"], np.array(scores), DECISION)
            for name, scores in zip(queue["methods"], entry["scores"], strict=True)
        ]
        for entry in queue["entries"]
    ]
    reviewer(project, queue["key"], queue["methods"], queue["entries"], rows)
