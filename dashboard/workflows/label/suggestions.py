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
from db.queries.catalogue import chosen_datasets
from db.queries.rows import get_video
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.methods import registry
from vvad.methods.registry import SOUND
from vvad.methods.voice import attribute_voice, voice_activity
from vvad.npz_files import is_intact
from vvad.tracks import Curve

SOURCES = {
    name: registry.METHODS[name].title for name in registry.DETECTORS if name not in registry.COUNTERPARTS
} | {SOUND: "Sound, matched to lips"}
_UNTAUGHT = [name for name in SOURCES if not registry.METHODS[registry.method_behind(name)].learns]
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
        tracked = tracked_video(project, session, video)
        datasets = [*chosen_datasets(session, None, layer=project.layer), video.dataset.name]
    indexed = tracked.video
    VIDEO_IN_HAND.set(video_id)
    work.workers.prioritise(video_id)
    if source == SOUND and not indexed.source.has_sound:
        raise BadFileError(video.name, "it has no sound")
    method = registry.create(registry.method_behind(source))
    if method.needs_labels:
        method = train(project, work, method, datasets)
    stage = work.begin("Scoring faces")
    curves = tracked.score(method, work.map, stage.report)
    if source == SOUND:
        curves, unseen = attribute_voice(work.run(voice_activity, indexed), curves, indexed.clock)
        curves[OFF_SCREEN] = unseen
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


def _path(project: Project, video: Video, source: str) -> Path:
    heard = f"-{(video.layout or {}).get('sound_track')}" if source == SOUND else ""
    name = f"{video.frame_count}-{video.boxes_revision}{heard}.npz"
    return project.video_cache(video) / "scores" / source / name
