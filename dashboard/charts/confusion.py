"""A confusion matrix whose cells can be clicked."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from dashboard.charts.escaping import escape_html

CLASSES = ("silent", "speaking")


def confusion_matrix(counts: ArrayLike, title: str, colour: str) -> go.Figure:
    """Plot the counts, each shaded by its share of its row, so that a rare class is as plain as a common one.

    Cells are bars, since a heat map takes no selection. A cell's index is 2 × truth + call.
    """
    cells = np.array(counts)
    shares = (cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)).ravel()
    red, green, blue = bytes.fromhex(colour[1:])
    figure = go.Figure(
        go.Bar(
            x=[0, 1, 0, 1],
            base=[1.02, 1.02, 0, 0],
            y=[0.98] * 4,
            width=0.98,
            marker={
                "color": [f"rgba({red},{green},{blue},{0.06 + 0.5 * share:.3f})" for share in shares],
                "line_width": 0,
            },
            hovertext=[f"Labelled {truth}, called {call}" for truth in CLASSES for call in CLASSES],
            hoverinfo="text",
        )
    )
    for index, (count, share) in enumerate(zip(cells.ravel(), shares, strict=True)):
        figure.add_annotation(
            x=index % 2,
            y=1.5 - index // 2,
            text=f"<b>{count:,}</b><br>{share:.0%}",
            showarrow=False,
            font_size=14,
        )
    plain = {"ticktext": CLASSES, "fixedrange": True, "showgrid": False, "zeroline": False}
    return figure.update_layout(
        title={"text": escape_html(title), "font_size": 14},
        barmode="overlay",
        height=230,
        margin={"l": 0, "r": 0, "t": 32, "b": 0},
        xaxis=plain | {"title": "Called", "tickvals": [0, 1]},
        yaxis=plain | {"title": "Labelled", "tickvals": [1.5, 0.5], "tickangle": -90},
    )
