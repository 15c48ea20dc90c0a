"""The Export page."""

from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard.labeller.component import download
from dashboard.pages.choosing import choose_datasets, choose_layer, labelled_datasets
from dashboard.pages.export_command import export_command
from dashboard.pages.literal import literal
from dashboard.pages.progress import job_panel
from dashboard.workflows.export import download_of
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project, layer_title
from dashboard.workflows.selection import Selection, label_totals, on_offer
from db import given_scores
from db.models import JobState
from vvad.formats.registry import FORMATS, WRITABLE
from vvad.methods.registry import DEFAULT_METHOD, title_of


def show(project: Project, jobs: Jobs) -> None:
    project = choose_layer(project)
    known, default = labelled_datasets(
        project, jobs, "Here your labels leave as tables, clips or other tools' files."
    )
    if not known:
        return
    with project.store.read() as session:
        offered, imported = on_offer(session), given_scores.methods(session)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Which labels")
        datasets = choose_datasets([dataset.name for dataset in known], default)
        grid = st.grid(min_column_width=220)
        chosen = {
            name: grid.multiselect(name.capitalize(), own, placeholder="All") for name, own in offered.items()
        }
        selection = Selection(datasets, **chosen)
        totals = label_totals(project, selection) if datasets else []
        if totals:
            counts = dict.fromkeys(
                ("Segments", "Frames", "Videos"), st.column_config.NumberColumn(format="localized")
            )
            st.dataframe(pd.DataFrame(totals), hide_index=True, column_config=counts)
            st.caption(
                literal(
                    f"From {layer_title(project.layer_name)}. Unlabelled time is never written as silence."
                )
            )
        else:
            st.info("No label matches.")
    with right:
        st.subheader("In which format")
        name = st.selectbox("Format", WRITABLE, format_func=lambda name: FORMATS[name].title)
        st.write(FORMATS[name].description)
        options = _options(name, imported)
        if st.button("Export", type="primary", icon=":material/download:", disabled=not totals):
            key = uuid4().hex
            wish = {
                "key": key,
                "name": name,
                "selection": asdict(selection),
                "options": options,
                "layer": project.layer_name,
            }
            st.session_state["export"] = (jobs.submit("export", FORMATS[name].title, **wish), key)
        job_panel(jobs, "export")
        if "export" in st.session_state:
            _result(project, jobs, *st.session_state["export"])
        chosen_by_hand = selection if datasets != sorted(default) else replace(selection, datasets=[])
        if totals and (command := export_command(project, name, chosen_by_hand, options)):
            st.caption("The same in a terminal:")
            st.code(command, None, wrap_lines=True)


def _options(name: str, imported: list[str]) -> dict[str, Any]:
    """Fields of `WriteOptions`."""
    if name == "frames":
        return {"parquet": st.toggle("Parquet, in place of CSV")}
    if name == "ava":
        return {
            "crops": st.toggle("With face crops and WAV files"),
            "scores": st.selectbox(
                "With predictions of", [DEFAULT_METHOD, *imported], None, title_of, placeholder="None"
            ),
        }
    if name != "clips":
        return {}
    from vvad.formats.clips import REGIONS

    with st.container(horizontal=True, vertical_alignment="bottom"):
        region = st.segmented_control(
            "Region", REGIONS, default="face", required=True, format_func=str.capitalize
        )
        usual = zip(("Width", "Height"), REGIONS[region or "face"][2], strict=True)
        size = [st.number_input(side, 16, 2048, pixels) for side, pixels in usual]
        window = st.number_input(
            "Seconds each",
            0.04,
            600.0,
            None,
            0.5,
            placeholder="Any",
            help="Without a length, each segment is one clip.",
        )
    return {"region": region, "size": size, "window": window}


def _result(project: Project, jobs: Jobs, job: int, key: str) -> None:
    ended = None if jobs.running(job) else jobs.ended(job)
    if ended and ended.state == JobState.DONE and (file := download_of(project, key)):
        download(f"/api/exports/{key}", file.name, file.stat().st_size)
        if ended.outcome:
            st.warning(literal(ended.outcome))
