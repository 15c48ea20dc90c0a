"""One figure, speaker by speaker."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from dashboard import colours
from vvad.methods.registry import CONTROLS, title_of


def speaker_dots(table: pd.DataFrame, figure_title: str) -> go.Figure:
    """`table` has a row for each speaker and a column for each method. Speakers are ordered by the first method."""
    ordered = table.sort_values(str(table.columns[0]))
    names = [escape(str(name), quote=False) for name in ordered.index]
    figure = go.Figure()
    for method in map(str, ordered.columns):
        symbol = "x-thin-open" if method in CONTROLS else "circle"
        marker = {"color": colours.of_method(method), "size": 10, "symbol": symbol}
        figure.add_scatter(x=names, y=ordered[method], name=title_of(method), mode="markers", marker=marker)
    return figure.update_layout(
        height=380,
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis={"title": "Speaker", "type": "category"},
        yaxis_title=figure_title,
    )
