"""Features along their first two principal components."""

from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from dashboard import colours
from vvad.timeline import Label


def component_scatter(points: pd.DataFrame, explained: NDArray[np.float64]) -> go.Figure:
    figure = go.Figure()
    for label in (Label.SILENT, Label.SPEAKING):
        own = points[points["truth"] == label.truth]
        figure.add_scattergl(
            x=own["pc1"],
            y=own["pc2"],
            name=f"{label} ({len(own):,})",
            mode="markers",
            marker={"color": colours.LABELS[label], "size": 5 if len(points) < 20_000 else 3, "opacity": 0.6},
            text=own["video"].map(lambda name: escape(name, quote=False)),
            customdata=own[["face", "frame"]].to_numpy(),
            hovertemplate="%{text}<br>face %{customdata[0]}, frame %{customdata[1]}<extra></extra>",
        )
    return figure.update_layout(
        height=560,
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        xaxis_title=f"Component 1 ({explained[0]:.1%} of the variance)",
        yaxis_title=f"Component 2 ({explained[1]:.1%})",
    )
