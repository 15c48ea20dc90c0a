"""A confusion matrix."""

import numpy as np
import plotly.graph_objects as go

CLASSES = ("silent", "speaking")


def confusion_matrix(counts: list[list[int]], title: str, colour: str) -> go.Figure:
    """Shaded by each cell's share of its row, so that a rare class is as plain as a common one."""
    cells = np.array(counts)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    red, green, blue = bytes.fromhex(colour[1:])
    figure = go.Figure(
        go.Heatmap(
            z=shares,
            x=CLASSES,
            y=CLASSES,
            zmin=0,
            zmax=1,
            colorscale=[[0, f"rgba({red},{green},{blue},0.05)"], [1, f"rgba({red},{green},{blue},0.75)"]],
            showscale=False,
            xgap=3,
            ygap=3,
            hovertemplate="Labelled %{y}, called %{x}: %{z:.1%}<extra></extra>",
        )
    )
    for (row, column), count in np.ndenumerate(cells):
        figure.add_annotation(
            x=column,
            y=row,
            text=f"<b>{count:,}</b><br>{shares[row, column]:.0%}",
            showarrow=False,
            font_size=14,
        )
    return figure.update_layout(
        title={"text": title, "font_size": 14},
        height=250,
        margin={"l": 0, "r": 0, "t": 32, "b": 0},
        xaxis={"title": "Called", "fixedrange": True},
        yaxis={"title": "Labelled", "autorange": "reversed", "tickangle": -90, "fixedrange": True},
    )
