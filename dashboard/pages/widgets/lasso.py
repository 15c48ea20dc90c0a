"""Playing and labelling the points that are chosen on the Features page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.pages.widgets.stretch_player import stretch_browser
from dashboard.workflows.evaluate import projection
from dashboard.workflows.label.edit_messages import Edit
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.label.lasso_edits import labelling_edits, undoing_edits
from dashboard.workflows.project import Project
from vvad.timeline import Label

_MOST_REFUSALS = 3


@dataclass(frozen=True, eq=False)
class Lasso:
    """The points chosen in one plot, by a lasso, a box or a click."""

    plot: str
    method: str
    points: pd.DataFrame
    key: str = field(default_factory=lambda: uuid4().hex)


def lasso_panel(project: Project, lasso: Lasso | None, dimensions: int) -> None:
    """Show the chosen points with the buttons that label them, or else a hint and the way to undo."""
    state = st.session_state

    def send(edits: Sequence[Edit]) -> None:
        state["lasso-refusals"] = [
            answer["message"] for answer in apply_edits(project, edits) if not answer["saved"]
        ]
        state["lassos-used"] = state.get("lassos-used", 0) + 1

    for refusal in state.pop("lasso-refusals", [])[:_MOST_REFUSALS]:
        st.error(escape_markdown(refusal))
    if lasso is None:
        hint = (
            "Click one to play it, or draw a lasso to review or label several."
            if dimensions == 2
            else "Points can be chosen in the 2-D view."
        )
        st.caption(f"Each point is a moment of one face; labels play no part in placing it. {hint}")
        # Below the hint, and so not where a label's button has just been.
        if undoing := undoing_edits(project):
            st.button("Undo the last labelling", icon=":material/undo:", on_click=send, args=(undoing,))
        return
    points, stretches = lasso.points, projection.stretches_among(lasso.points)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(points):,} chosen.** Label as", width="content")
        buttons = st.container(horizontal=True, width="content")
        replace = st.checkbox("Replace existing labels")

        def label_as(label: Label) -> None:
            send(labelling_edits(stretches, label, lasso.method, keep=not replace, lasso=lasso.key))

        useless = not replace and not (points["label"] == "unlabelled").any()
        for label in Label:
            buttons.button(label.capitalize(), on_click=label_as, args=(label,), disabled=useless)
    stretch_browser(project, stretches, lasso.key)
