"""Principal components of a method's features, computed once for each state of the labels."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dashboard.workflows.corpus import labelled_items, samples_of, snapshot, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Stage, Work
from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.components import principal_components
from vvad.methods import registry


@dataclass(frozen=True, eq=False)
class Projection:
    points: pd.DataFrame
    """A row for each labelled step shown: pc1, pc2, pc3, truth, video_id, video, face, frame, speaker."""
    explained: NDArray[np.float64]
    """The share of the variance along each component."""


def stored_projection(project: Project, method: str, labels: str) -> Projection | None:
    """`labels` is the datasets' snapshot."""
    path = _path(project, method, labels)
    if not path.exists():
        return None
    points = pd.read_parquet(path)
    return Projection(points, np.array(points.attrs["explained"]))


def project_features(project: Project, work: Work, method: str, datasets: list[str]) -> None:
    created = registry.create(method)
    with project.store.read() as session:
        items, labels = labelled_items(project, session, datasets), snapshot(session, datasets)
    items = with_features(project, work, items, created.feature_sets)
    if not items:
        raise NotEnoughLabelsError("No face that can be read is labelled speaking or silent.")
    work.stage = Stage("Finding principal components")
    samples = samples_of(project, items, created.feature_sets)
    shown, coordinates, explained = work.run(principal_components, created, samples)
    sizes = [len(steps) for steps in shown]
    points = pd.DataFrame(coordinates, columns=["pc1", "pc2", "pc3"]).assign(
        truth=np.concatenate([sample.truth[steps] for sample, steps in zip(samples, shown, strict=True)]),
        frame=np.concatenate(
            [item.stretch.step_frames[steps] for item, steps in zip(items, shown, strict=True)]
        ),
        video_id=np.repeat([item.video.id for item in items], sizes),
        video=np.repeat([item.video.name for item in items], sizes),
        face=np.repeat([item.lane.number for item in items], sizes),
        speaker=np.repeat([item.lane.speaker or "" for item in items], sizes),
    )
    points.attrs["explained"] = explained.tolist()
    with replacing(_path(project, method, labels)) as draft:
        points.to_parquet(draft)


def _path(project: Project, method: str, labels: str) -> Path:
    key = hashlib.blake2b(f"{registry.create(method)!r} {labels}".encode(), digest_size=12).hexdigest()
    return project.cache / "components" / f"{key}.parquet"
