"""Scores for the labeller to draw and to offer as segments, from any method or from the sound."""

from pathlib import Path

import numpy as np

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_video
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import VIDEO_IN_HAND
from db.models import Video
from db.queries import team
from db.queries.catalogue import VideoFile, chosen_datasets
from db.queries.rows import get_video
from db.store import Session
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.methods import registry
from vvad.methods.method import Method
from vvad.methods.registry import SOUND
from vvad.methods.voice import attribute_voice, voice_activity
from vvad.npz_files import is_intact
from vvad.tasks import Report
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve

SOURCES = {
    name: registry.METHODS[name].title for name in registry.DETECTORS if name not in registry.COUNTERPARTS
} | {SOUND: "Sound, matched to lips"}
_UNTAUGHT = [name for name in SOURCES if not registry.METHODS[registry.method_behind(name)].learns]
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
        _scorable(project, session, video, source)
        dataset = video.dataset.name
    VIDEO_IN_HAND.set(video_id)
    work.workers.prioritise(video_id)
    method = suggesting_method(project, work, source, [dataset])
    score_video(project, work, video_id, source, method, work.begin("Scoring faces").report)


def suggesting_method(project: Project, work: Work, source: str, datasets: list[str]) -> Method:
    """Return the method behind a source. One that learns is trained on the default datasets and on these."""
    method = registry.create(registry.method_behind(source))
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
        tracked = _scorable(project, session, video, source)
    curves = tracked.score(method, work.map, report)
    if source == SOUND:
        curves, unseen = attribute_voice(work.run(voice_activity, tracked.video), curves, tracked.video.clock)
        curves[OFF_SCREEN] = unseen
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
            *(c.values for c in curves.values()),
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
            return {track: Curve(start, saved[f"arr_{n}"]) for n, (track, start) in enumerate(starts)}
    except FileNotFoundError:
        return None


def _scorable(project: Project, session: Session, video: Video, source: str) -> TrackedVideo:
    tracked = tracked_video(project, session, video)
    if source == SOUND and not tracked.video.source.has_sound:
        raise BadFileError(video.name, "it has no sound")
    return tracked


def _path(project: Project, video: Video, source: str) -> Path:
    heard = f"-{(video.layout or {}).get('sound_track')}" if source == SOUND else ""
    name = f"{video.frame_count}-{video.boxes_revision}{heard}.npz"
    return project.video_cache(video) / _SCORES / source / name
