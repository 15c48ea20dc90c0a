"""Features along their first two or three principal components."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.colors import qualitative

from dashboard import colours
from dashboard.charts.escaping import escape_html
from dashboard.charts.thinning import Groups

_COLOURS = colours.LABELS | {"correct": "#9BB8A9", "missed": "#D55E00", "false alarm": "#7B4FD0"}
_NO_GROUP = {"unlabelled", "unnamed", "not scored", "others"}


def component_scatter(
    coordinates: NDArray[np.floating], groups: Groups, drawn: Groups, explained: NDArray[np.float64]
) -> go.Figure:
    """Plot the points with a trace for each group, in order. `explained` is each component's share of the variance.

    The legend counts all of a group's rows, and those in `drawn` get a marker.
    """
    figure, dimensions = go.Figure(), coordinates.shape[1]
    for index, (name, rows) in enumerate(groups.items()):
        colour = "#B0B0B0" if name in _NO_GROUP else _COLOURS.get(name) or qualitative.Dark24[index % 24]
        axes = dict(zip("xyz", coordinates[drawn[name]].T, strict=False))
        marker = {"color": colour, "size": 5 if dimensions == 2 else 3, "opacity": 0.6}
        trace = go.Scatter3d if dimensions == 3 else go.Scattergl
        title = f"{escape_html(name)} ({len(rows):,})"
        figure.add_trace(trace(**axes, name=title, mode="markers", marker=marker, hoverinfo="none"))
    titles = {
        f"{axis}axis_title": f"Component {n + 1} ({explained[n]:.1%})"
        for n, axis in enumerate("xyz"[:dimensions])
    }
    return figure.update_layout(
        {"scene": titles | {"camera_eye": dict.fromkeys("xyz", 1.6)}}
        if dimensions == 3
        else titles | {"dragmode": "lasso"},
        height=440,
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        legend={"orientation": "h", "y": -0.16, "itemsizing": "constant"},
        showlegend=True,
    )
