"""ROC, precision-recall and DET curves, with each method's point at one threshold."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.subplots import make_subplots
from scipy.special import ndtri

from dashboard import colours
from dashboard.charts.escaping import escape_html
from vvad.evaluation.metrics import rates
from vvad.methods.registry import title_of
from vvad.results import Measure

_PANELS: dict[str, tuple[Measure, Measure, str, str]] = {
    "ROC": ("false_alarm_rate", "recall", "False-alarm rate", "Recall"),
    "Precision-recall": ("recall", "precision", "Recall", "Precision"),
    "DET": ("false_alarm_rate", "miss_rate", "False-alarm rate", "Miss rate"),
}
_DET_TICKS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8])


def curves(sweeps: dict[str, NDArray[np.int64]], chosen: dict[str, NDArray[np.int64]]) -> go.Figure:
    """Plot the three kinds of curve side by side.

    By method, `sweeps` has the confusion matrices over all thresholds, and `chosen` the one at the threshold in use.
    """
    figure = make_subplots(cols=len(_PANELS), subplot_titles=list(_PANELS), horizontal_spacing=0.07)
    styles = colours.of_methods(sweeps)
    for column, (panel, (across, up, x_title, y_title)) in enumerate(_PANELS.items(), 1):
        for name in sweeps:
            for counts, mode in ((sweeps[name], "lines"), (chosen[name][None], "markers")):
                shares = np.column_stack([rates(counts)[across], rates(counts)[up]])
                x, y = (ndtri(np.clip(shares, 1e-4, 1 - 1e-4)) if panel == "DET" else shares).T
                figure.add_scatter(
                    x=x,
                    y=y,
                    customdata=shares,
                    mode=mode,
                    name=escape_html(title_of(name)),
                    legendgroup=name,
                    showlegend=column == 1 and mode == "lines",
                    line={"color": styles[name].colour, "dash": styles[name].dash},
                    marker={"color": styles[name].colour, "symbol": styles[name].symbol, "size": 10},
                    hovertemplate=f"{x_title} %{{customdata[0]:.3f}}<br>{y_title} %{{customdata[1]:.3f}}",
                    row=1,
                    col=column,
                )
        normal = {
            "tickvals": ndtri(_DET_TICKS),
            "ticktext": [f"{t:.0%}" for t in _DET_TICKS],
            "range": [-2.6, 1],
            "zeroline": False,
        }
        scale = normal if panel == "DET" else {"range": [-0.02, 1.02]}
        figure.update_xaxes(title=x_title, col=column, **scale).update_yaxes(
            title=y_title, col=column, **scale
        )
    return figure.update_layout(
        height=420, margin={"l": 0, "r": 0, "t": 28, "b": 0}, legend={"orientation": "h", "y": -0.2}
    )
