"""Learning curves with their bands, and accuracy against the units that pruning keeps."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from dashboard import colours
from dashboard.charts.escaping import escape_html
from vvad.evaluation.names import FIGURES
from vvad.methods.registry import title_of
from vvad.results import CurveFigure, LearningCurves, Pruning

_LAYOUT: dict[str, Any] = {"height": 380, "margin": {"l": 0, "r": 0, "t": 28, "b": 0}, "xaxis_type": "log"}


def learning_curves(curve: LearningCurves, figure_name: CurveFigure) -> go.Figure:
    """Plot one figure against the number of labelled segments, with a line and a band for each method."""
    figure, sizes = go.Figure(), curve["sizes"]
    styles = colours.of_methods(curve["methods"])
    for name, bands in curve["methods"].items():
        mean, low, high = np.array([band or [np.nan] * 3 for band in bands[figure_name]], float).T
        style = {"line_color": styles[name].colour, "line_dash": styles[name].dash, "legendgroup": name}
        outline = {
            "x": sizes + sizes[::-1],
            "y": np.append(high, low[::-1]),
            "mode": "lines",
            "line_width": 0,
        }
        figure.add_scatter(**outline, **style, fill="toself", opacity=0.3, showlegend=False, hoverinfo="skip")
        figure.add_scatter(x=sizes, y=mean, name=escape_html(title_of(name)), mode="lines+markers", **style)
    return figure.update_layout(
        _LAYOUT,
        xaxis_title="Labelled segments of each class",
        xaxis_tickvals=sizes,
        yaxis_title=FIGURES[figure_name],
    )


def pruning_curves(method: str, folds: list[Pruning]) -> go.Figure:
    """Plot accuracy against the units that are kept, with a faint line for each fold and one for their mean."""
    figure, units, colour = go.Figure(), folds[0]["units"], colours.of_methods([method])[method].colour
    for fold in folds:
        figure.add_scatter(
            x=units, y=fold["accuracy"], mode="lines", line_color=colour, opacity=0.25, hoverinfo="skip"
        )
    figure.add_scatter(
        x=units, y=np.mean([fold["accuracy"] for fold in folds], axis=0), line_color=colour, name="mean"
    )
    return figure.update_layout(
        _LAYOUT,
        showlegend=False,
        xaxis_title="Hidden units kept",
        xaxis_tickvals=units,
        yaxis_title="Balanced accuracy",
    )
