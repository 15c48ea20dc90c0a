"""One figure, speaker by speaker."""

import pandas as pd
import plotly.graph_objects as go

from dashboard import colours
from dashboard.charts.escaping import escape_html
from vvad.methods.registry import title_of


def speaker_dots(table: pd.DataFrame, figure_title: str) -> go.Figure:
    """Plot one figure as a dot for each speaker and method.

    `table` has a row for each speaker and a column for each method. Speakers are ordered by the first method.
    """
    ordered = table.sort_values(str(table.columns[0]))
    names = [escape_html(str(name)) for name in ordered.index]
    figure, styles = go.Figure(), colours.of_methods(ordered.columns)
    for method in map(str, ordered.columns):
        marker = {"color": styles[method].colour, "size": 10, "symbol": styles[method].symbol}
        figure.add_scatter(
            x=names, y=ordered[method], name=escape_html(title_of(method)), mode="markers", marker=marker
        )
    return figure.update_layout(
        height=380,
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis={"title": "Speaker", "type": "category"},
        yaxis_title=figure_title,
    )
