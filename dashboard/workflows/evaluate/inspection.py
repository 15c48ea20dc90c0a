"""What a method saw in one stretch of one face, in the video's own pixels and frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.work import Work
from db.queries.filters import is_video
from vvad.faces.crops import framing
from vvad.features.feature_set import Features, FeatureSet
from vvad.methods import registry
from vvad.samples import LabelledStretch, stretches_of, with_features

_MOST_MARKS_A_STEP = 20


@dataclass(frozen=True, eq=False)
class VideoMarks:
    """The points that a method picked out: each one's frame, and its path and radius in the video's pixels."""

    frames: NDArray[np.intp]
    paths: NDArray[np.float32]
    radii: NDArray[np.float32]


def stretches_of_track(project: Project, video: int, track: int) -> list[LabelledStretch]:
    """Return one track's stretches. There are none if it has been removed or merged."""
    with project.store.read() as session:
        videos = tracked_videos(project, session, is_video(video))
    return [stretch for stretch in stretches_of(videos) if stretch.track == track]


def cached_features(stretch: LabelledStretch, kind: FeatureSet) -> Features | None:
    """Return the stretch's features if they have been measured."""
    cache = stretch.cache
    return (
        cache.stored(stretch, [kind])[kind.name] if cache and not cache.missing([stretch], [kind]) else None
    )


def measure_stretch(
    project: Project, work: Work, video: int, track: int, start: int, method: str, preset: str
) -> None:
    """Measure the method's features on the stretch of the track that begins at `start`."""
    stretches = [stretch for stretch in stretches_of_track(project, video, track) if stretch.start == start]
    with_features(stretches, registry.create(method, preset).feature_sets, work)


def marks_in_video(stretch: LabelledStretch, kind: FeatureSet, features: Features) -> VideoMarks | None:
    """Return the strongest marks of each step, in order of frame, or None if these features have no marks."""
    marks = kind.marks(features)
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
