"""Principal components of a method's features. The points depend on faces alone; labels only colour them."""

import hashlib
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.work import Work
from db.queries import runs as stored
from db.queries.catalogue import VideoVersion, stable_sample
from db.queries.filters import OPENABLE, among_videos, has_labels, in_datasets
from db.queries.lanes import lanes
from db.store import Session
from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.components import MOST_POINTS, principal_components
from vvad.methods import registry
from vvad.samples import samples_of, stretches_of, with_features

MOST_VIDEOS = 1500


@dataclass(frozen=True, eq=False)
class Projection:
    """A method's features along their first three principal components. `key` differs if the points do."""

    key: str
    points: pd.DataFrame
    """A row for each moment: pc1, pc2, pc3, video_id, video, track, face, and its frames `start` to `stop - 1`."""
    explained: NDArray[np.float64]
    """The share of the variance along each component."""


def stored_projection(
    project: Project, method: str, datasets: list[str], unlabelled: bool
) -> Projection | None:
    """Return what `project_features` made for these arguments, or None if the cache has none for today's faces."""
    with project.store.read() as session:
        path = _path(project, session, method, datasets, unlabelled)
    try:
        points = pd.read_parquet(path)
    except OSError, ValueError:  # A damaged file is made again, like a deleted one.
        return None
    return Projection(path.stem, points, np.array(points.attrs["explained"]))


def project_features(
    project: Project, work: Work, method: str, datasets: list[str], unlabelled: bool
) -> None:
    """Find the principal components of a method's features, and keep them in the cache.

    With `unlabelled`, videos that have no label at all take part too.
    """
    created = registry.create(method)
    with project.store.read() as session:
        videos = tracked_videos(
            project,
            session,
            among_videos([row.id for row in _chosen(project, session, datasets, unlabelled)]),
        )
        path = _path(project, session, method, datasets, unlabelled)
    if not (stretches := with_features(stretches_of(videos), created.feature_sets, work)):
        raise NotEnoughLabelsError("There is no face to plot in a video that can be read.")
    work.begin("Finding principal components")
    inner = [np.flatnonzero(stretch.inner_steps) for stretch in stretches]
    every = -(-sum(map(len, inner)) // MOST_POINTS) or 1
    shown = [steps[index % every :: every] for index, steps in enumerate(inner)]
    samples = samples_of(stretches, created.feature_sets, repeat(0))
    coordinates, explained = work.run(principal_components, created, samples, shown)
    sizes = [len(steps) for steps in shown]
    starts = [stretch.step_frames[steps] for stretch, steps in zip(stretches, shown, strict=True)]
    stops = [
        np.minimum(np.append(stretch.step_frames, [stretch.stop] * every)[steps + every], stretch.stop)
        for stretch, steps in zip(stretches, shown, strict=True)
    ]
    points = pd.DataFrame(coordinates, columns=["pc1", "pc2", "pc3"]).assign(
        start=np.concatenate(starts),
        stop=np.maximum(np.concatenate(stops), np.concatenate(starts) + 1),
        video_id=np.repeat([stretch.listing.id for stretch in stretches], sizes),
        video=pd.Categorical(np.repeat([stretch.listing.name for stretch in stretches], sizes)),
        track=np.repeat([stretch.track for stretch in stretches], sizes),
        face=np.repeat([stretch.face for stretch in stretches], sizes),
    )
    points.attrs["explained"] = explained.tolist()
    with replacing(path) as draft:
        points.to_parquet(draft)


def annotate(project: Project, points: pd.DataFrame, run: int | None) -> pd.DataFrame:
    """Return the points with today's `label` and `speaker`, and the run's held-out `score` where it has one."""
    rows = {track: np.asarray(on_track) for track, on_track in points.groupby("track").indices.items()}
    frames, in_videos = points["start"].to_numpy(), among_videos(points["video_id"].unique().tolist())
    label, speaker = (np.full(len(points), word, object) for word in ("unlabelled", "unnamed"))
    score = np.full(len(points), np.nan)
    with project.store.read() as session:
        for lane in (lane for lane in lanes(session, in_videos, layer=project.layer) if lane.id in rows):
            on_track = rows[lane.id]
            speaker[on_track] = lane.speaker or "unnamed"
            bounds = np.searchsorted(frames[on_track], [(s.start, s.stop) for s in lane.segments])
            for segment, (a, b) in zip(lane.segments, bounds, strict=True):
                label[on_track[a:b]] = str(segment.label)
        for part in stored.scored(session, run, in_videos) if run else ():
            on_track = rows.get(part.track, np.zeros(0, np.intp))
            on_track = on_track[
                (frames[on_track] >= part.start) & (frames[on_track] < part.start + len(part.scores))
            ]
            score[on_track] = part.scores[frames[on_track] - part.start]
    return points.assign(label=label, speaker=speaker, score=score)


def stretches_among(points: pd.DataFrame) -> pd.DataFrame:
    """Join the points that follow each other on a track, as rows of video_id, video, track, face, start and stop."""
    ordered = points.sort_values(["track", "start"])
    opens = (ordered["track"] != ordered["track"].shift()) | (ordered["start"] > ordered["stop"].shift())
    columns = dict.fromkeys(("video_id", "video", "track", "face", "start"), "first") | {"stop": "max"}
    return ordered.groupby(opens.cumsum()).agg(columns).reset_index(drop=True)


def _chosen(project: Project, session: Session, datasets: list[str], unlabelled: bool) -> list[VideoVersion]:
    wanted = OPENABLE if unlabelled else has_labels(project.layer)
    return stable_sample(session, in_datasets(datasets), wanted, most=MOST_VIDEOS)


def _path(project: Project, session: Session, method: str, datasets: list[str], unlabelled: bool) -> Path:
    created = registry.create(method)
    features = [kind.cache_key for kind in created.feature_sets]
    content = f"{created!r} {features} {list(map(tuple, _chosen(project, session, datasets, unlabelled)))}"
    return (
        project.cache
        / "components"
        / f"{hashlib.blake2b(content.encode(), digest_size=12).hexdigest()}.parquet"
    )
