"""An annotator's first page: the videos that are theirs to label."""

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.links import go_to
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.queries import team

_MOST_LISTED = 500


def show(project: Project, jobs: Jobs) -> None:
    """Draw the annotator's progress, and their videos with a link to each."""
    layer = project.layer
    with project.store.read() as session:
        me = team.progress_of(session, team.get_layer(session, layer))
        videos = team.videos_to_label(session, layer, _MOST_LISTED)
    st.subheader(escape_markdown(f"{me.name}'s videos"))
    if not videos:
        st.info("There is nothing to label yet.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(me.done / me.assigned, f"{me.done:,} of {me.assigned:,} done")
        if st.button("Label the next one", type="primary", disabled=me.done == me.assigned):
            go_to("label", video=videos[0].id)
    rows = (
        {
            "Open": f"/label?video={video}",
            "Video": name,
            "State": "done" if finished else "begun" if begun else "to do",
        }
        for video, name, begun, finished in videos
    )
    opening = st.column_config.LinkColumn("", display_text="Label", width=80)
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"Open": opening})
    if len(videos) < me.assigned:
        st.caption(f"The first {len(videos):,} are listed. The labeller's search finds the others.")
    st.caption(
        "Your labels go to a layer of your own. In the labeller, Enter marks a video done and opens the next."
    )
