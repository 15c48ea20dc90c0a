"""One face's labels, with each method's decisions and scores beneath them."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from dashboard import colours
from vvad.methods.method import DECISION
from vvad.timeline import Label, runs

_BAND = 0.8
_MOST_POINTS = 4000


def timelines(
    edges: NDArray[np.float64], truth: NDArray[np.int8], scores: dict[str, NDArray[np.float32]]
) -> go.Figure:
    """Each array has a value for every frame of the video; scores are NaN where there is none."""
    rows = {"Labels": (truth == 1, truth == 0)} | {
        name: (s >= DECISION, s < DECISION) for name, s in scores.items()
    }
    figure = go.Figure()
    for side, label in enumerate((Label.SPEAKING, Label.SILENT)):
        bars = [
            (row, edges[a], edges[b]) for row, masks in enumerate(rows.values()) for a, b in runs(masks[side])
        ]
        row, start, end = np.array(bars).reshape(-1, 3).T
        figure.add_bar(
            name=label,
            y=-row,
            base=start,
            x=end - start,
            customdata=end,
            orientation="h",
            width=_BAND,
            marker={"color": colours.LABELS[label], "line_width": 0, "opacity": np.where(row == 0, 1, 0.55)},
            hovertemplate=f"{label}, %{{base:.2f}} to %{{customdata:.2f}} s<extra></extra>",
        )
    every = len(truth) // _MOST_POINTS + 1
    for row, values in enumerate(scores.values(), 1):
        figure.add_scatter(
            x=((edges[:-1] + edges[1:]) / 2)[::every],
            y=-row + (values[::every] - 0.5) * _BAND,
            customdata=values[::every],
            mode="lines",
            line={"color": "#555", "width": 1.5},
            name="score",
            legendgroup="score",
            showlegend=row == 1,
            hovertemplate="score %{customdata:.2f} at %{x:.2f} s<extra></extra>",
        )
    return figure.update_layout(
        barmode="overlay",
        height=90 + 46 * len(rows),
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 1, "xanchor": "right"},
        xaxis={"title": "Seconds", "range": [0, edges[-1]]},
        yaxis={
            "tickvals": -np.arange(len(rows)),
            "ticktext": list(rows),
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    )
