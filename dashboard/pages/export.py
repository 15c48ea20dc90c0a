"""The Export page."""

import hashlib

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.browser_modules import download
from dashboard.pages.widgets.dataset_choice import choose_datasets, choose_layer, labelled_datasets
from dashboard.pages.widgets.export_command import export_command
from dashboard.pages.widgets.export_options import ask_options
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows import job_requests
from dashboard.workflows.export import download_of
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection, label_totals
from db.models import JobState
from db.queries import imported_scores
from db.queries.catalogue import project_revision
from db.queries.selected_labels import selectable_names
from vvad.formats.records import WriteOptions
from vvad.formats.registry import FORMATS, WRITABLE
from vvad.methods.registry import DEFAULT_METHOD
from vvad.wording import layer_title


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice of labels and of a format, and offer the file once its job is done."""
    project = choose_layer(project)
    known, default = labelled_datasets(
        project, jobs, "Here your labels leave as tables, clips or other tools' files."
    )
    if not known:
        return
    with project.store.read() as session:
        offered, imported = selectable_names(session), imported_scores.methods(session)
        revision = project_revision(session)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Which labels")
        datasets = choose_datasets([dataset.name for dataset in known], default)
        grid = st.grid(min_column_width=220)
        chosen = {
            name: grid.multiselect(name.capitalize(), names, placeholder="All")
            for name, names in offered.items()
        }
        selection = Selection(datasets, **chosen)
        totals = label_totals(project, selection) if datasets else []
        if totals:
            counts = dict.fromkeys(
                ("Segments", "Frames", "Videos"), st.column_config.NumberColumn(format="localized")
            )
            st.dataframe(
                pd.DataFrame(totals).rename(columns=str.capitalize), hide_index=True, column_config=counts
            )
            st.caption(
                escape_markdown(
                    f"From {layer_title(project.layer_name)}. Unlabelled time is never written as silence."
                )
            )
        else:
            st.info("No label matches.")
    with right:
        st.subheader("In which format")
        name = st.selectbox("Format", WRITABLE, format_func=lambda name: FORMATS[name].title)
        st.write(FORMATS[name].description)
        answers = ask_options(FORMATS[name].options, [DEFAULT_METHOD, *imported])
        options, layer = WriteOptions.from_json(answers), project.layer_name
        wish = repr((name, selection, options, layer))
        key = hashlib.sha256(f"{wish} {revision}".encode()).hexdigest()[:32]
        # A second press asks for the same job, and so starts nothing new.
        if st.button("Export", type="primary", icon=":material/download:", disabled=not totals):
            job = jobs.submit(FORMATS[name].title, job_requests.Export(key, name, selection, options, layer))
            st.session_state["export"] = (wish, job, key)
        job_panel(jobs, "export")
        asked_for, job, made_key = st.session_state.get("export", (None, 0, ""))
        with st.container():
            if asked_for == wish:
                _result(project, jobs, job, made_key, outdated=made_key != key)
    if FORMATS[name].cuts_video and totals:
        from dashboard.pages.widgets.clip_preview import clip_preview

        clip_preview(project, jobs, job_requests.PreviewClips(key, selection, options, layer))
    if totals and (command := export_command(project, name, selection, answers)):
        st.caption("The same in a terminal:")
        st.code(command, None, wrap_lines=True)


def _result(project: Project, jobs: Jobs, job: int, key: str, *, outdated: bool) -> None:
    ended = None if jobs.running(job) else jobs.ended(job)
    if ended and ended.state == JobState.DONE and (file := download_of(project, key)):
        download(f"/api/exports/{key}?job={job}", file.name, file.stat().st_size)
        if outdated:
            st.caption("The project has changed since this was asked for. Export again to have the changes.")
        if ended.outcome:
            st.warning(escape_markdown(ended.outcome))
