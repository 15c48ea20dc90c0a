"""Methods can be told apart in a chart, and their names stay text."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from dashboard import colours
from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.curves import curves
from dashboard.charts.speakers import speaker_dots
from vvad.methods.registry import METHODS

COUNTS = np.array([[3, 1], [2, 4]])


@given(st.sets(st.text("abc", min_size=1), max_size=30))
def test_no_two_methods_share_a_colour_and_a_line(imported):
    styles = colours.of_methods([*METHODS, *imported])
    assert len({(style.colour, style.dash) for style in styles.values()}) == len(METHODS) + len(imported)
    assert len({styles[name].colour for name in imported}) == min(len(imported), 5)
    assert styles["lips"] == colours.of_methods(["lips"])["lips"]


def test_charts_draw_each_method_in_its_own_way_and_its_name_as_text():
    names = [f"<b>{n}</b> & co" for n in range(6)]
    escaped = [f"&lt;b&gt;{n}&lt;/b&gt; &amp; co" for n in range(6)]
    drawn = curves(dict.fromkeys(names, COUNTS[None]), dict.fromkeys(names, COUNTS))
    lines = {trace.name: (trace.line.color, trace.line.dash) for trace in drawn.data}
    drawn = speaker_dots(pd.DataFrame(0.5, ["s1"], names), "F1")
    dots = {trace.name: (trace.marker.color, trace.marker.symbol) for trace in drawn.data}
    assert list(lines) == list(dots) == escaped
    assert len(set(lines.values())) == len(set(dots.values())) == 6
    assert confusion_matrix(COUNTS, names[0], "#000000").layout.title.text == escaped[0]
