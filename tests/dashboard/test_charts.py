"""Methods can be told apart in a chart, and their names stay text."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from dashboard import colours
from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.curves import curves
from dashboard.charts.speakers import speaker_dots
from dashboard.charts.speaking_time import who_speaks_when
from tests.support.formats import clock_at, shot_record, video_record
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


def test_who_speaks_when_has_room_for_everybody_and_keeps_names_as_text():
    faces = [shot_record(n + 1, n + 1, 4 * n, "##--", "<b>" * (n == 0) or None) for n in range(12)]
    video = video_record(clock_at(2, 48), faces)
    figure = who_speaks_when(video.people, video.clock)
    assert figure.layout.yaxis.ticktext[::9] == ("Person 1 (&lt;b&gt;)", "3 others")
    traces = {trace.name: trace for trace in figure.data}
    assert traces["Speaking"].x[-6:] == (20, 21, None, 22, 23, None)
    assert traces["Speaking"].y[-6:] == (9, 9, None, 9, 9, None)
    assert traces["On screen, unlabelled"].x[:3] == (1, 2, None)
