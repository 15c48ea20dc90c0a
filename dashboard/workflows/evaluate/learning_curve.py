"""Learning curves on a project's labels: how many more are needed?"""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from dashboard.workflows.evaluate.snapshots import snapshot
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import labelled_videos, unlabelled_pool
from dashboard.workflows.work import Work
from db.models import Run
from db.queries.catalogue import chosen_datasets
from vvad.atomic import replacing
from vvad.evaluation.learning_curves import FIGURES, learning_curves
from vvad.methods import registry
from vvad.results import Band, CurveFigure, LearningCurves, Level
from vvad.wording import layer_title, many


class ProjectCurves(LearningCurves):
    """Learning curves, with the labels and the run that they were drawn for."""

    preset: str
    comparison: str | None
    datasets: list[str]
    layer: str
    snapshot: str


def learning_curve(
    project: Project,
    work: Work,
    methods: registry.MethodChoice,
    datasets: list[str] | None = None,
    *,
    sizes: Sequence[int] = (),
    draws: int = 10,
    level: Level = "frame",
    seed: int = 0,
    preset: str = registry.DEFAULT_PRESET,
    comparison: str | None = None,
) -> ProjectCurves:
    """Measure the methods' learning curves, and keep them for the Compare page.

    `comparison` is the key of the stored run that the curves are drawn for, if any.
    """
    created = registry.resolve_all(methods, preset)
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets, layer=project.layer)
        videos, labels_seen = (
            labelled_videos(project, session, datasets),
            snapshot(project, session, datasets),
        )
        pool = unlabelled_pool(project, session, datasets)
    result: ProjectCurves = {
        **learning_curves(created, videos, pool, work, sizes=sizes, draws=draws, level=level, seed=seed),
        "preset": preset,
        "comparison": comparison,
        "datasets": datasets,
        "layer": project.layer_name,
        "snapshot": labels_seen,
    }
    with replacing(_path(project, comparison, level)) as draft:
        draft.write_text(json.dumps(result), encoding="utf-8")
    return result


def curve_for(project: Project, run: Run, level: Level) -> ProjectCurves | None:
    """Return the curves that were drawn for this run, or None if there are none.

    Failing those, the last that were drawn for no run will do, if they are on the same data.
    """
    if of_run := _read(_path(project, run.comparison, level)):
        return of_run
    loose, asked = _read(_path(project, None, level)), run.protocol
    wanted = asked.get("layer"), asked["datasets"], asked["preset"], level
    return (
        loose
        if loose and (loose["layer"], loose["datasets"], loose["preset"], loose["level"]) == wanted
        else None
    )


def describe_curve(curve: ProjectCurves) -> str:
    """Return the caption of the curves' chart or table."""
    bands = (
        f"The 95% intervals are over {many(curve['folds'], 'fold')}, each tested on other people or videos."
        if curve["folds"] > 1
        else "For intervals, draw the curves again with two draws or more."
    )
    preset = "" if curve["preset"] == registry.DEFAULT_PRESET else f" With the {curve['preset']} preset."
    return (
        f"{curve['independence'].capitalize()}, on {', '.join(curve['tested_on'])}, counted in {curve['level']}s. "
        f"Labels: {layer_title(curve['layer'])}.{preset} "
        f"Means of {many(curve['draws'], 'draw')} of labelled segments a class. {bands}"
    )


def curve_table(curve: LearningCurves, figure: CurveFigure = "roc_auc") -> pd.DataFrame:
    """Return a table with a row for each size and a column for each method, ready to read."""

    def cell(band: Band) -> str:
        mean, low, high = band or (None, None, None)
        return "–" if mean is None else f"{mean:.3f}" if low is None else f"{mean:.3f} ({low:.3f}–{high:.3f})"

    columns = {name: list(map(cell, curves[figure])) for name, curves in curve["methods"].items()}
    return pd.DataFrame({"Segments a class": curve["sizes"]} | columns)


def _read(path: Path) -> ProjectCurves | None:
    try:
        curve = json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return None
    if (
        "folds" not in curve
    ):  # Version 0.1 took each draw for new people. Its means stand, and its bands do not.
        curve |= {
            "folds": 0,
            "preset": registry.DEFAULT_PRESET,
            "comparison": None,
            "tested_on": curve["datasets"],
        }
        for method, figure in product(curve["methods"].values(), FIGURES):
            method[figure] = [point and [point[0], None, None] for point in method[figure]]
    return curve


def _path(project: Project, comparison: str | None, level: str) -> Path:
    return project.cache / (
        f"learning-curves/{comparison}-{level}.json" if comparison else "learning-curve.json"
    )
