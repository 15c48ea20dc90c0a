"""A stored comparison as tables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dashboard.workflows.cells import CountedFrames
from dashboard.workflows.project import Project
from dashboard.workflows.protocol_text import describe_protocol
from db import runs as stored
from db.models import Run
from vvad.evaluation.intervals import FIGURES as WITH_INTERVALS
from vvad.evaluation.names import FIGURES
from vvad.formats.text import inert
from vvad.methods.method import DECISION
from vvad.methods.registry import title_of

_APART = {
    "assisted": "labelled with its suggestions",
    "unassisted": "labelled without its suggestions",
    "seen": "in its training data (scored by the encoder that left each out)",
    "unseen": "new to it",
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Methods that were evaluated together, counted at one level: "frame" or "clip"."""

    project: Project
    runs: list[Run]
    level: str
    _frames: dict[str, CountedFrames | None] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, project: Project, key: str, level: str) -> "Comparison":
        with project.store.read() as session:
            return cls(project, stored.runs_of(session, key), level)

    @cached_property
    def results(self) -> dict[str, dict[str, Any]]:
        """By method, best first."""
        ranked = sorted(self.runs, key=lambda run: -(run.results[self.level]["roc_auc"] or 0))
        return {run.method: run.results[self.level] for run in ranked}

    @property
    def protocol(self) -> dict[str, Any]:
        return self.runs[0].protocol

    @property
    def has_intervals(self) -> bool:
        return any(any(found["intervals"].values()) for found in self.results.values())

    @property
    def caption(self) -> str:
        """All that a reader of its table needs to know."""
        intervals = (
            "In brackets: 95% intervals by bootstrap over speakers, or over videos where they are unnamed."
            if self.has_intervals
            else "One speaker or one video is too few for intervals."
        )
        counted = int(np.sum(self.runs[0].results[self.level]["confusion"]))
        protocol = describe_protocol(self.protocol, clips=counted if self.level == "clip" else None)
        return f"{protocol} Counted in {self.level}s. {intervals}"

    def leaderboard(self) -> pd.DataFrame:
        """Ready to read: a figure that has an interval is text such as “0.950 (0.931–0.968)”.

        A run that was stored before a figure existed has no column for it.
        """
        return pd.DataFrame(
            {"Method": title_of(name)}
            | {
                title: _with_interval(found[key], found["intervals"].get(key), key)
                for key, title in FIGURES.items()
                if key in found
            }
            for name, found in self.results.items()
        )

    def gaps(self, method: str) -> pd.DataFrame:
        """How far the method is ahead of each other one, with paired intervals."""
        own = self.results[method]

        def gap(other: str, key: str) -> str:
            ours, theirs, ends = own[key], self.results[other][key], own["gaps"][other][key]
            shown = "–" if ours is None or theirs is None else f"{ours - theirs:+.3f}"
            return f"{shown} ({ends[0]:+.3f} to {ends[1]:+.3f})" if ends else shown

        others = [name for name in self.results if name != method]
        return pd.DataFrame(
            {"Against": title_of(o)} | {FIGURES[key]: gap(o, key) for key in WITH_INTERVALS} for o in others
        )

    def by_speaker(self, figure: str) -> pd.DataFrame:
        """A column for each method."""
        columns = {
            name: {who: own[figure] for who, own in found["speakers"].items()}
            for name, found in self.results.items()
        }
        return pd.DataFrame(columns, dtype=float)

    def apart(self) -> pd.DataFrame:
        """Figures for the videos on which a method has an unfair start, and for the rest. Empty if there are none."""
        return pd.DataFrame(
            {"Method": title_of(name), "On videos": _APART[kind], "Videos": own["videos"]}
            | {FIGURES[key]: _with_interval(own[key], None, key) for key in WITH_INTERVALS}
            for name, found in self.results.items()
            for kind, own in (found["assistance"] | found.get("pretraining", {})).items()
        )

    def to_csv(self) -> str:
        rows = []
        for name, found in self.results.items():
            figures = {key: found.get(key) for key in (*FIGURES, "segment_f1")}
            row = {"method": inert(name), "level": self.level} | figures
            for key, ends in found["intervals"].items():
                row[f"{key}_low"], row[f"{key}_high"] = ends or (None, None)
            rows.append(
                row | dict(zip(("tn", "fp", "fn", "tp"), np.ravel(found["confusion"]).tolist(), strict=True))
            )
        return pd.DataFrame(rows).to_csv(index=False)

    def to_latex(self) -> str:
        """A booktabs table with a column for each method, since the figures are too many for a page's width."""
        table = self.leaderboard().set_index("Method").T.rename_axis(columns=None)
        styled = table.style.format(escape="latex").format_index(escape="latex", axis="columns")
        return styled.to_latex(hrules=True, column_format="l" + "r" * table.shape[1]).replace("–", "--")

    def sweep(self, method: str) -> NDArray[np.int64]:
        """Confusion matrices over all thresholds."""
        return np.array(self._points(method)["sweep"])

    def confusion(self, method: str, threshold: float = DECISION) -> NDArray[np.int64]:
        """The threshold is taken to the nearest hundredth."""
        return np.array(self._points(method)["hundredths"][round(100 * threshold)])

    def stretches_in(self, method: str, truth: int, called: int, threshold: float) -> pd.DataFrame:
        """The stretches behind one cell of a confusion matrix, longest first."""
        if method not in self._frames:
            with self.project.store.read() as session:
                self._frames[method] = CountedFrames.of(session, self.run_of(method).id, self.level)
        frames = self._frames[method]
        return frames.stretches(truth, called, threshold) if frames else pd.DataFrame()

    def faces(self) -> dict[tuple[int, int], tuple[str, int]]:
        """The video's name and the face's number, by video id and track id."""
        with self.project.store.read() as session:
            return stored.faces(session, self.runs[0].id)

    def run_of(self, method: str) -> Run:
        return next(run for run in self.runs if run.method == method)

    def _points(self, method: str) -> dict[str, list]:
        return self.run_of(method).results[f"{self.level} points"]


def _with_interval(value: float | None, ends: list[float] | None, figure: str) -> str:
    if value is None:
        return "–"
    shown = f"{value:,.0f}" if figure == "frames_per_second" else f"{value:.3f}"
    return f"{shown} ({ends[0]:.3f}–{ends[1]:.3f})" if ends else shown
