"""What an evaluation found, as tables."""

from functools import cached_property
from html import escape

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vvad.errors import check_choice
from vvad.evaluation.captions import describe_protocol
from vvad.evaluation.intervals import FIGURES as WITH_INTERVALS
from vvad.evaluation.names import FIGURES, LEVELS
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.methods.method import DECISION
from vvad.methods.registry import title_of
from vvad.results import (
    Figure,
    Figures,
    Interval,
    Level,
    Measure,
    MethodResults,
    OperatingPoints,
    ProtocolRecord,
)

_CELLS = ("tn", "fp", "fn", "tp")
_HEADLINES = ["Method", "ROC AUC", "Balanced accuracy", "Accuracy", "Boundary F1"]
_APART = {
    "assisted": "labelled with its suggestions",
    "unassisted": "labelled without its suggestions",
    "seen": "in its training data (scored by the encoder that left each out)",
    "unseen": "new to it",
}


class Evaluation:
    """Methods that were evaluated together, counted in frames or in clips.

    Attributes
    ----------
    table : DataFrame
        A row of numbers for each method, the best first.
    caption : str
        What was tested, and how, in sentences for a paper.
    results : dict
        Every figure, by method.
    protocol : dict
        Which data was used, and how it was divided.
    """

    def __init__(self, methods: dict[str, MethodResults], protocol: ProtocolRecord, level: Level) -> None:
        check_choice("level", level, LEVELS)
        self._methods, self.protocol, self.level = methods, protocol, level

    def __repr__(self) -> str:
        return f"{self.caption}\n\n{self.headlines().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"{self.headlines().to_html(index=False)}<p>{escape(self.caption)}</p>"

    @cached_property
    def results(self) -> dict[str, Figures]:
        """Return every figure by method, the best method first."""
        ranked = sorted(self._methods.items(), key=lambda entry: -(entry[1][self.level]["roc_auc"] or 0))
        return {name: results[self.level] for name, results in ranked}

    @property
    def table(self) -> pd.DataFrame:
        """Return a row for each method, with its figures, the ends of their intervals, and its confusion matrix."""
        names: list[Figure] = [*FIGURES, "segment_f1"]
        rows = {}
        for method, figures in self.results.items():
            row: dict[str, object] = {name: figures.get(name) for name in names}
            for name, ends in figures["intervals"].items():
                row[f"{name}_low"], row[f"{name}_high"] = ends or (None, None)
            rows[method] = row | dict(zip(_CELLS, np.ravel(figures["confusion"]).tolist(), strict=True))
        table = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
        return table.astype(dict.fromkeys(_CELLS, int)).rename_axis("method")

    @property
    def has_intervals(self) -> bool:
        """Say whether any figure has an interval, which takes at least two speakers or videos."""
        return any(any(figures["intervals"].values()) for figures in self.results.values())

    @property
    def caption(self) -> str:
        """Return all that a reader of the table needs to know, in sentences for a paper."""
        intervals = (
            "In brackets: 95% intervals by bootstrap over speakers, or over videos where they are unnamed."
            if self.has_intervals
            else "One speaker or one video is too few for intervals."
        )
        counted = int(np.sum(next(iter(self.results.values()))["confusion"]))
        protocol = describe_protocol(self.protocol, clips=counted if self.level == "clip" else None)
        return f"{protocol} Counted in {self.level}s. {intervals}"

    def leaderboard(self) -> pd.DataFrame:
        """Return the figures as text that is ready to read, such as “0.950 (0.931–0.968)” for one with an interval.

        A run that was stored before a figure existed has no column for it.
        """
        return pd.DataFrame(
            {"Method": title_of(name)}
            | {
                title: _with_interval(figures[key], intervals.get(key), key)
                for key, title in FIGURES.items()
                if key in figures
            }
            for name, figures in self.results.items()
            for intervals in [dict[str, Interval](figures["intervals"].items())]
        )

    def headlines(self) -> pd.DataFrame:
        """Return the leaderboard's first few figures."""
        return self.leaderboard().filter(_HEADLINES)

    def gaps(self, method: str) -> pd.DataFrame:
        """Show how far a method is ahead of each other one.

        Parameters
        ----------
        method : str
            The method's name, as in the index of `table`.

        Returns
        -------
        DataFrame
            A row for each other method. Each lead is text, with its paired 95% interval.
        """
        check_choice("method", method, self.results)
        figures = self.results[method]

        def gap(other: str, key: Measure) -> str:
            ours, theirs, ends = figures[key], self.results[other][key], figures["gaps"][other][key]
            shown = "–" if ours is None or theirs is None else f"{ours - theirs:+.3f}"
            return f"{shown} ({ends[0]:+.3f} to {ends[1]:+.3f})" if ends else shown

        others = [name for name in self.results if name != method]
        return pd.DataFrame(
            {"Against": title_of(o)} | {FIGURES[key]: gap(o, key) for key in WITH_INTERVALS} for o in others
        )

    def by_speaker(self, figure: Measure) -> pd.DataFrame:
        """Return one figure, such as "roc_auc", with a row for each speaker and a column for each method."""
        columns = {
            name: {who: measures[figure] for who, measures in figures["speakers"].items()}
            for name, figures in self.results.items()
        }
        return pd.DataFrame(columns, dtype=float)

    def by_familiarity(self) -> pd.DataFrame:
        """Return figures for the videos on which a method has an unfair start, and for the rest.

        The table is empty if there are no such videos.
        """
        return pd.DataFrame(
            {"Method": title_of(name), "On videos": _APART[kind], "Videos": subset["videos"]}
            | {FIGURES[key]: _with_interval(subset[key], None, key) for key in WITH_INTERVALS}
            for name, figures in self.results.items()
            for kind, subset in (figures["assistance"] | figures.get("pretraining", {})).items()
        )

    def to_csv(self) -> str:
        """Return `table` as the text of a CSV file."""
        table = self.table.rename(index=spreadsheet_safe)
        table.insert(0, "level", self.level)
        return table.to_csv()

    def to_latex(self) -> str:
        """Write the leaderboard for a paper.

        Returns
        -------
        str
            A booktabs table with a column for each method, since the figures are too many for a page's width.
        """
        table = self.leaderboard().set_index("Method").T.rename_axis(columns=None)
        styled = table.style.format(escape="latex").format_index(escape="latex", axis="columns")
        return styled.to_latex(hrules=True, column_format="l" + "r" * table.shape[1]).replace("–", "--")

    def sweep(self, method: str) -> NDArray[np.int64]:
        """Return the method's confusion matrices from the highest threshold down, shaped (thresholds, 2, 2)."""
        return np.array(self._points(method)["sweep"])

    def confusion(self, method: str, threshold: float = DECISION) -> NDArray[np.int64]:
        """Return the method's [[tn, fp], [fn, tp]] at a threshold, which is taken to the nearest hundredth."""
        return np.array(self._points(method)["hundredths"][round(100 * threshold)])

    def _points(self, method: str) -> OperatingPoints:
        check_choice("method", method, self.results)
        points = self._methods[method]["frame points" if self.level == "frame" else "clip points"]
        assert points is not None  # An evaluation with nothing to count is refused.
        return points


def _with_interval(value: float | None, ends: list[float] | None, figure: str) -> str:
    if value is None:
        return "–"
    shown = f"{value:,.0f}" if figure == "frames_per_second" else f"{value:.3f}"
    return f"{shown} ({ends[0]:.3f}–{ends[1]:.3f})" if ends else shown
