"""What a method saw in one stretch of one face, in the video's own pixels and frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.corpus import Item, items_where, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.models import Video
from vvad.faces.crops import framing
from vvad.features.feature_set import Features, FeatureSet
from vvad.methods import registry

_MOST_MARKS_A_STEP = 20


@dataclass(frozen=True, eq=False)
class VideoMarks:
    frames: NDArray[np.intp]
    paths: NDArray[np.float32]
    radii: NDArray[np.float32]


def stretches_of(project: Project, video: int, track: int) -> list[Item]:
    with project.store.read() as session:
        return [item for item in items_where(project, session, Video.id == video) if item.lane.id == track]


def cached_features(project: Project, item: Item, kind: FeatureSet) -> Features | None:
    cache = project.features(item.video)
    return None if cache.missing([item.stretch], [kind]) else cache.stored(item.stretch, [kind])[kind.name]


def measure_stretch(
    project: Project, work: Work, video: int, track: int, start: int, method: str, preset: str
) -> None:
    items = [item for item in stretches_of(project, video, track) if item.stretch.start == start]
    with_features(project, work, items, registry.create(method, preset).feature_sets)


def marks_in_video(item: Item, kind: FeatureSet, features: Features) -> VideoMarks | None:
    """The strongest of each step's, in order of frame."""
    marks, stretch = kind.marks(features), item.stretch
    if marks is None:
        return None
    order = np.lexsort((-marks.strengths, marks.steps))
    order = order[
        np.arange(len(order)) - np.searchsorted(marks.steps[order], marks.steps[order]) < _MOST_MARKS_A_STEP
    ]
    boxes = stretch.seen.boxes[stretch.step_frames - stretch.seen.start]
    regions = np.array([framing(box, kind.size, top=kind.top, bottom=kind.bottom) for box in boxes])[
        marks.steps[order]
    ]
    scale = regions[:, 2] / kind.size[0]
    paths = regions[:, None, :2] + (marks.paths[order] + 0.5) * scale[:, None, None]
    return VideoMarks(stretch.step_frames[marks.steps[order]], paths, marks.radii[order] * scale)
