"""The Export page."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st

from dashboard.pages.widgets import choose_datasets, labelled_datasets
from dashboard.workflows.export import export, label_totals
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from vvad.formats.registry import FORMATS


def show(project: Project, jobs: Jobs) -> None:
    names, default = labelled_datasets(project)
    if not names or not (datasets := choose_datasets(names, default)):
        return
    st.subheader("What will be exported")
    st.dataframe(
        pd.DataFrame(label_totals(project, datasets)),
        hide_index=True,
        width="content",
        column_config={"Frames": st.column_config.NumberColumn(format="localized")},
    )
    st.caption("Unlabelled time is left out. It is never written as silence.")
    for column, (name, chosen) in zip(st.columns(len(FORMATS)), FORMATS.items(), strict=True):
        with column.container(border=True):
            st.subheader(chosen.title)
            st.write(chosen.description)
            st.download_button(
                f"Download {chosen.file_name}",
                partial(_contents, project, name, datasets),
                chosen.file_name,
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
            st.caption(f"In a terminal: `vvad export --format {name} --out DIR`")


def _contents(project: Project, name: str, datasets: list[str]) -> bytes:
    with TemporaryDirectory() as folder:
        return export(project, name, Path(folder), datasets).read_bytes()
