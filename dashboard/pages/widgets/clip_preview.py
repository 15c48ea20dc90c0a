"""The Export page's preview of clips."""

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.job_progress import computed_by_job
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows.export.preview import preview_folder, stored_preview
from dashboard.workflows.job_requests import PreviewClips
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project

_SAMPLE_PIXELS = 150


def clip_preview(project: Project, jobs: Jobs, request: PreviewClips) -> None:
    """Show the counts and a few of the clips. The request's key stands for its choices and for today's labels."""
    st.subheader("Preview")
    preview = stored_preview(project, request.key)
    computed_by_job(jobs, "Previewing clips", request, done=preview is not None)
    if preview is None:
        return
    counts, samples = st.columns(2, gap="large")
    table = pd.DataFrame([row.model_dump() for row in preview.counts]).rename(columns=str.capitalize)
    columns = dict.fromkeys(("Speaking", "Silent"), st.column_config.NumberColumn(format="localized")) | {
        "Overlapped": st.column_config.NumberColumn(help="Speaking clips in which someone else is heard."),
        "Seconds": st.column_config.NumberColumn(format="%.1f"),
    }
    counts.dataframe(table, hide_index=True, column_config=columns)
    if preview.notes:
        counts.caption("  \n".join(map(escape_markdown, preview.notes)))
    if not any(row.seconds for row in preview.counts):
        samples.info("These choices leave no clip.")
    with samples.container(horizontal=True):
        for sample in preview.samples:
            with st.container(width=_SAMPLE_PIXELS):
                clip = (preview_folder(project, request.key) / sample.file).read_bytes()
                st.video(clip, loop=True, autoplay=True, muted=True)
                st.caption(
                    escape_markdown(f"{sample.label.capitalize()}, {sample.seconds:.1f} s, {sample.video}")
                )
