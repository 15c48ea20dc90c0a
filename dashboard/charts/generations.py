"""What feature expansion made: its generations in three dimensions, and some of their trajectories."""

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from dashboard import colours
from dashboard.charts.confusion import CLASSES
from vvad.features.point_grid import POINTS
from vvad.results import Generation
from vvad.timeline import Label

_SPACING = 4
"""Pixels in a unit of the grid."""


def generation_title(generation: Generation) -> str:
    """Return the name under which a generation is shown, which says if it was rolled back."""
    number = generation["number"]
    return f"Generation {number}{' (rolled back)' * generation['rolled_back']}" if number else "Original"


def generation_scatter(generations: list[Generation]) -> go.Figure:
    """Plot the generations' samples in three dimensions. Circles are speaking, and diamonds silent."""
    figure = go.Figure()
    shades = ["#808080", *sample_colorscale("Plasma", np.linspace(0.1, 0.85, len(generations)).tolist())]
    for generation, shade in zip(generations, shades, strict=False):
        x, y, z = np.array(generation["points"]).T
        marker = {"color": shade, "size": 2.5, "symbol": np.where(generation["labels"], "circle", "diamond")}
        figure.add_scatter3d(
            x=x, y=y, z=z, mode="markers", marker=marker, name=generation_title(generation), hoverinfo="name"
        )
    scene = {f"{axis}axis_title": f"Component {n}" for n, axis in enumerate("xyz", 1)}
    return figure.update_layout(
        scene=scene, height=440, margin=dict.fromkeys("lrtb", 0), legend_itemsizing="constant"
    )


def sample_paths(generation: Generation) -> go.Figure:
    """Plot each point of the grid with its path, for a few samples of each class."""
    samples = [
        (kind, np.array(path)) for kind, of_class in enumerate(generation["paths"]) for path in of_class
    ]
    figure = make_subplots(
        1, len(samples), subplot_titles=[CLASSES[kind] for kind, _ in samples], shared_yaxes=True
    )
    for column, (kind, path) in enumerate(samples, 1):
        broken = np.concatenate([path + _SPACING * POINTS, np.full_like(path[:1], np.nan)])
        x, y = broken.transpose(2, 1, 0).reshape(2, -1)
        figure.add_scatter(
            x=x, y=-y, mode="lines", line_color=colours.LABELS[Label(CLASSES[kind])], row=1, col=column
        )
    figure.update_xaxes(visible=False, range=[10, 34]).update_yaxes(visible=False, range=[-39, -10])
    return figure.update_layout(
        height=210, showlegend=False, hovermode=False, margin={"l": 0, "r": 0, "t": 24, "b": 0}
    )
