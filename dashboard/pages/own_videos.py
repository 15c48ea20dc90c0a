"""An annotator's first page: the videos that are theirs to label."""

import pandas as pd
import streamlit as st
from sqlalchemy import select

from dashboard.pages.literal import literal
from dashboard.pages.places import go_to
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db import team
from db.catalogue import has_labels
from db.models import Layer, Video

_MOST_LISTED = 500


def show(project: Project, jobs: Jobs) -> None:
    layer = project.store.layer
    with project.store.read() as session:
        (me,) = team.progress(session, Layer.id == layer)
        done = team.done_by(layer).label("done")
        listed = select(Video.id, Video.name, has_labels(layer), done).where(
            team.theirs_to_label(session, layer)
        )
        videos = session.execute(listed.order_by(done, Video.name).limit(_MOST_LISTED)).all()
    st.subheader(literal(f"{me.name}'s videos"))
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
    st.caption(
        "Your labels go to a layer of your own. In the labeller, Enter marks a video done and opens the next."
    )
