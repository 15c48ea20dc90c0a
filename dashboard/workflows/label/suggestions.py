"""Scores for the labeller to draw and to offer as segments."""

from pathlib import Path

import numpy as np

from dashboard.workflows.project import Project
from dashboard.workflows.project.checked_sound import listen_to
from dashboard.workflows.project.tracked_videos import tracked_video
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import VIDEO_IN_HAND
from db.models import Video
from db.queries import team
from db.queries.catalogue import VideoFile, chosen_datasets
from db.queries.rows import get_video
from vvad.atomic import replacing
from vvad.listening import off_screen
from vvad.methods import registry
from vvad.methods.method import Method
from vvad.methods.registry import WITH_SOUND
from vvad.networks.encoders import installed_encoders
from vvad.npz_files import is_intact
from vvad.tasks import Report
from vvad.tracks import Curve

SOURCES = {
    name: registry.METHODS[name].title for name in registry.DETECTORS if name not in registry.COUNTERPARTS
}
_UNTAUGHT = [name for name in SOURCES if not registry.METHODS[name].learns]
_SCORES = "scores"
OFF_SCREEN = 0
"""Stands for a video's off-screen lane, whose track is made only when it gets its first label."""


def sources_for(project: Project) -> dict[str, str]:
    """Return the titles of the sources of suggestions, by name.

    An annotator gets none if blind, and otherwise none that has learned from other people's labels.
    """
    if not project.for_annotator:
        return SOURCES
    with project.store.read() as session:
        blind = team.get_layer(session, project.layer).blind
    return {} if blind else {name: SOURCES[name] for name in _UNTAUGHT}


def suggest(project: Project, work: Work, video_id: int, source: str) -> None:
    """Score a video's faces by one of `SOURCES`, and keep the result for `stored_suggestions`.

    A method that learns is trained on the project's labels first.
    """
    with project.store.read() as session:
        video = get_video(session, video_id)
        tracked_video(project, session, video)
        dataset = video.dataset.name
    VIDEO_IN_HAND.set(video_id)
    work.workers.prioritise(video_id)
    method = suggesting_method(project, work, source, [dataset])
    score_video(project, work, video_id, source, method, work.begin("Scoring faces").report)


def suggesting_method(project: Project, work: Work, source: str, datasets: list[str]) -> Method:
    """Return the method behind a source. One that learns is trained on the default datasets and on these."""
    method = registry.create(source)
    if not method.needs_labels:
        return method
    with project.store.read() as session:
        datasets = [*chosen_datasets(session, None, layer=project.layer), *datasets]
    return train(project, work, method, datasets)


def score_video(
    project: Project, work: Work, video_id: int, source: str, method: Method, report: Report
) -> dict[int, Curve]:
    """Return by track id the scores of the source's method, and keep them for `stored_suggestions`."""
    with project.store.read() as session:
        video = get_video(session, video_id)
        tracked = tracked_video(project, session, video)
    if source == WITH_SOUND:
        curves = listen_to(project, work, tracked, report).curves
        curves[OFF_SCREEN] = work.run(off_screen, tracked.video, list(curves.values()))
    else:
        curves = tracked.score(method, work.map, report)
    store_suggestions(project, video, source, curves)
    return curves


def store_suggestions(project: Project, video: Video, source: str, curves: dict[int, Curve]) -> None:
    """Keep scores by track id, in place of the source's earlier ones for the video."""
    path = _path(project, video, source)
    for stale in path.parent.glob("*.npz"):
        stale.unlink(missing_ok=True)
    with replacing(path) as draft:
        np.savez(
            draft,
            *([c.values] if c.inaudible is None else [c.values, c.inaudible] for c in curves.values()),
            tracks=list(curves),
            starts=[c.start for c in curves.values()],
        )


def has_suggestions(project: Project, video: Video, source: str) -> bool:
    """Say whether `stored_suggestions` has scores to return, without loading them."""
    return is_intact(_path(project, video, source))


def was_scored(project: Project, video: VideoFile) -> bool:
    """Say whether any source has made suggestions for the video, whatever has changed since."""
    return (project.video_cache(video) / _SCORES).is_dir()


def stored_suggestions(project: Project, video: Video, source: str) -> dict[int, Curve] | None:
    """Return the source's scores by track id, or None if there are none for the boxes as they are now."""
    if not is_intact(path := _path(project, video, source)):
        return None
    try:
        with np.load(path) as saved:
            starts = zip(saved["tracks"].tolist(), saved["starts"].tolist(), strict=True)
            return {track: Curve(start, *saved[f"arr_{n}"]) for n, (track, start) in enumerate(starts)}
    except FileNotFoundError:
        return None


def _path(project: Project, video: Video, source: str) -> Path:
    heard = f"-{(video.layout or {}).get('sound_track')}" if source == WITH_SOUND else ""
    name = f"{video.frame_count}-{video.boxes_revision}{heard}-{installed_encoders().digest}.npz"
    return project.video_cache(video) / _SCORES / source / name
