"""Learning curves on a project's labels: how many more are needed?"""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from dashboard.workflows.corpus import labelled_items, samples_of, with_features
from dashboard.workflows.dividing import unit_of, with_unlabelled
from dashboard.workflows.project import Project, layer_title
from dashboard.workflows.snapshots import snapshot
from dashboard.workflows.work import Stage, Work
from db.catalogue import chosen_datasets
from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.learning_curves import FIGURES, band, one_draw, outlook, possible_sizes
from vvad.evaluation.protocols import independence, speaker_folds
from vvad.methods import registry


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
) -> dict[str, Any]:
    """Each draw takes the next fold of speakers, and its own random segments. All methods get the same draws."""
    created = {name: registry.create(name) for name in methods}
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
    curves = {
        name: {
            figure: [
                band([(found.get((name, size, d)) or found[name, sizes[0], d])[figure] for d in range(draws)])
                for size in sizes
            ]
            for figure in FIGURES
        }
        for name in created
    }
    result = {
        "sizes": sizes,
        "draws": draws,
        "level": level,
        "seed": seed,
        "datasets": datasets,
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
    with replacing(_path(project)) as draft:
        draft.write_text(json.dumps(result), encoding="utf-8")
    return result


def latest_curve(project: Project) -> dict[str, Any] | None:
    return json.loads(_path(project).read_bytes()) if _path(project).exists() else None


def describe_curve(curve: dict[str, Any]) -> str:
    return (
        f"{curve['independence'].capitalize()}, on {', '.join(curve['datasets'])}, counted in {curve['level']}s. "
        f"Labels: {layer_title(curve['layer'])}. "
        f"Means of {curve['draws']} draws of labelled segments a class, with 95% intervals."
    )


def curve_table(curve: dict[str, Any], figure: str = "roc_auc") -> pd.DataFrame:
    columns = {
        name: ["{:.3f} ({:.3f}–{:.3f})".format(*own) if own else "–" for own in found[figure]]
        for name, found in curve["methods"].items()
    }
    return pd.DataFrame({"Segments a class": curve["sizes"]} | columns)


def _path(project: Project) -> Path:
    return project.cache / "learning-curve.json"
