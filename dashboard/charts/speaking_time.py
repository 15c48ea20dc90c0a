"""Who speaks when, and for how long."""

from collections.abc import Iterable, Sequence

import plotly.graph_objects as go

from dashboard import colours
from dashboard.charts.escaping import escape_html
from vvad.formats.records import PersonRecord
from vvad.people.speaking_time import SpeakingTime
from vvad.timeline import FrameClock, Label, inside, outside
from vvad.wording import many

MOST_ROWS = 10

_ROW_PIXELS = 22
_LONGEST_TITLE = 40
_ON_SCREEN = "rgba(140, 140, 140, 0.35)"
_LABELLED = "rgba(140, 140, 140, 0.6)"
_MOST_SECONDS = 600
"""A longer axis counts minutes."""


def who_speaks_when(people: Sequence[PersonRecord], clock: FrameClock) -> go.Figure:
    """Plot a row of labels for each person, and their unlabelled time on screen. The rest share the last row."""
    room = MOST_ROWS - (len(people) > MOST_ROWS)
    rows, titles = [[person] for person in people[:room]], [person.title for person in people[:room]]
    if rest := list(people[room:]):
        rows, titles = [*rows, rest], [*titles, many(len(rest), "other")]
    unit, edges = ("min", clock.edges / 60) if clock.duration > _MOST_SECONDS else ("s", clock.edges)
    figure = go.Figure()

    def draw(name: str, colour: str, width: int, ranges: Iterable[Iterable[tuple[int, int]]]) -> None:
        """One broken line, since a browser is slow to draw the thousands of bars of an hour."""
        bars = [(n, within) for n, own in enumerate(ranges) for within in inside(own, 0, len(clock))]
        figure.add_scatter(
            x=[x for _, (start, stop) in bars for x in (*edges[[start, stop]].round(5).tolist(), None)],
            y=[y for n, _ in bars for y in (n, n, None)],
            name=name,
            mode="lines",
            line={"color": colour, "width": width, "simplify": False},
            hovertemplate=f"{name}, %{{x:.2f}} {unit}<extra></extra>",
        )

    draw(
        "On screen, unlabelled",
        _ON_SCREEN,
        6,
        ([r for p in row for r in _unlabelled(p, clock)] for row in rows),
    )
    for label in (Label.IGNORE, Label.SILENT, Label.INAUDIBLE, Label.SPEAKING):
        ranges = ([(s.start, s.stop) for p in row for s in p.segments if s.label == label] for row in rows)
        draw(label.capitalize(), colours.LABELS[label], 16 if label.truth == 1 else 6, ranges)
    return _laid_out(figure, titles, {"range": [0, edges[-1]], "ticksuffix": f" {unit}"})


def _unlabelled(person: PersonRecord, clock: FrameClock) -> list[tuple[int, int]]:
    unseen = outside(person.present, 0, len(clock))
    return outside([*unseen, *((s.start, s.stop) for s in person.segments)], 0, len(clock))


def speaking_bars(titles: Sequence[str], figures: Sequence[SpeakingTime]) -> go.Figure:
    """Plot each one's speaking time, and behind it their time on screen, with its unlabelled part apart."""
    longest = max(max(own.speaking, own.on_screen) for own in figures)
    unit, seconds = ("min", 60) if longest > _MOST_SECONDS else ("s", 1)
    figure = go.Figure(layout={"barmode": "overlay"})
    for name, colour, width, lengths in (
        ("On screen", _ON_SCREEN, 0.8, [own.on_screen for own in figures]),
        ("On screen and labelled", _LABELLED, 0.8, [own.labelled_on_screen for own in figures]),
        ("Speaking", colours.LABELS[Label.SPEAKING], 0.45, [own.speaking for own in figures]),
    ):
        figure.add_bar(
            x=[length / seconds for length in lengths],
            y=list(range(len(figures))),
            name=name,
            orientation="h",
            width=width,
            marker={"color": colour, "line_width": 0},
            hovertemplate=f"{name}, %{{x:.1f}} {unit}<extra></extra>",
        )
    return _laid_out(figure, titles, {"ticksuffix": f" {unit}"})


def _laid_out(figure: go.Figure, titles: Sequence[str], time_axis: dict[str, object]) -> go.Figure:
    """Rows go by number, so that two with one title stay two."""
    short = [title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…" for title in titles]
    return figure.update_layout(
        height=60 + _ROW_PIXELS * max(len(titles), 3),
        margin={"l": 0, "r": 0, "t": 30, "b": 30},
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "reversed"},
        xaxis={"showgrid": True, "zeroline": False, **time_axis},
        yaxis={
            "tickvals": list(range(len(titles))),
            "ticktext": list(map(escape_html, short)),
            "range": [len(titles) - 0.5, -0.5],
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    )
