"""Learning curves on a project's labels: how many more are needed?"""

import json
from collections.abc import Sequence
from itertools import compress, product
from pathlib import Path
from typing import Any

import pandas as pd

from dashboard.workflows.corpus import datasets_of, labelled_items, samples_of, with_features
from dashboard.workflows.dividing import unit_of, with_unlabelled
from dashboard.workflows.project import Project, layer_title
from dashboard.workflows.snapshots import snapshot
from dashboard.workflows.work import Stage, Work
from db.catalogue import chosen_datasets
from db.models import Run
from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.learning_curves import FIGURES, band, one_draw, outlook, possible_sizes
from vvad.evaluation.protocols import independence, speaker_folds
from vvad.methods import registry
from vvad.wording import many


def learning_curve(
    project: Project,
    work: Work,
    methods: Sequence[str],
    datasets: list[str] | None = None,
    *,
    sizes: Sequence[int] = (),
    draws: int = 10,
    level: str = "frame",
    seed: int = 0,
    preset: str = registry.DEFAULT_PRESET,
    comparison: str | None = None,
) -> dict[str, Any]:
    """Each draw takes the next fold of speakers, and its own random segments. All methods get the same draws.

    `comparison` is the key of the stored run that the curves are drawn for, if any.
    """
    created = {name: registry.create(name, preset) for name in methods}
    sets = list(dict.fromkeys(kind for method in created.values() for kind in method.feature_sets))
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets)
        items, labels_seen = labelled_items(project, session, datasets), snapshot(project, session, datasets)
    if not (items := with_features(project, work, items, sets)):
        raise NotEnoughLabelsError("No face is labelled speaking or silent yet. Label some videos first.")
    units = [unit_of(item) for item in items]
    folds = speaker_folds(units, seed)
    sizes = possible_sizes(samples_of(project, items, ()), folds, sizes)
    data = {
        name: with_unlabelled(project, work, method, items, folds, datasets)
        for name, method in created.items()
    }
    # A method that does not learn gives one answer for each draw, at any size.
    plan = [
        (n, size, d)
        for n, m in created.items()
        for size, d in product(sizes if m.needs_labels else sizes[:1], range(draws))
    ]
    stage, found = Stage("Training on few labels", len(plan)), {}
    work.stage = stage
    calls = (
        (created[n], data[n][0], data[n][1][d % len(folds)], size, seed + d, level) for n, size, d in plan
    )
    for place, figures in zip(plan, work.map(one_draw, calls), strict=True):
        found[place] = figures
        stage.count_one()

    def point(name: str, figure: str, size: int) -> list[float | None] | None:
        size = size if created[name].needs_labels else sizes[0]
        return band([found[name, size, draw][figure] for draw in range(draws)], len(folds))

    curves = {name: {key: [point(name, key, size) for size in sizes] for key in FIGURES} for name in created}
    result = {
        "sizes": sizes,
        "draws": draws,
        "folds": min(len(folds), draws),
        "level": level,
        "preset": preset,
        "comparison": comparison,
        "seed": seed,
        "datasets": datasets,
        "tested_on": datasets_of(i for fold in folds[:draws] for i in compress(items, fold.test)),
        "layer": project.layer_name,
        "independence": independence(units, folds),
        "snapshot": labels_seen,
        "methods": {
            name: curve
            | {
                "outlook": outlook(sizes, curve)
                if created[name].needs_labels
                else "It does not learn from labels."
            }
            for name, curve in curves.items()
        },
    }
    with replacing(_path(project, comparison, level)) as draft:
        draft.write_text(json.dumps(result), encoding="utf-8")
    return result


def curve_for(project: Project, run: Run, level: str) -> dict[str, Any] | None:
    """The curves that were drawn for this run, or else the last that were drawn for no run, if on the same data."""
    if own := _read(_path(project, run.comparison, level)):
        return own
    loose, wanted = _read(_path(project, None, level)), run.protocol | {"level": level}
    same = loose and all(loose[key] == wanted[key] for key in ("layer", "datasets", "preset", "level"))
    return loose if same else None


def describe_curve(curve: dict[str, Any]) -> str:
    """The caption of the curves' chart or table."""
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


def curve_table(curve: dict[str, Any], figure: str = "roc_auc") -> pd.DataFrame:
    """A row for each size and a column for each method, ready to read."""

    def cell(mean: float, low: float | None, high: float | None) -> str:
        return f"{mean:.3f}" if low is None else f"{mean:.3f} ({low:.3f}–{high:.3f})"

    columns = {
        name: [cell(*own) if own else "–" for own in found[figure]]
        for name, found in curve["methods"].items()
    }
    return pd.DataFrame({"Segments a class": curve["sizes"]} | columns)


def _read(path: Path) -> dict[str, Any] | None:
    try:
        curve = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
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
