"""Loading a project's videos, tracks and labels as the science takes them."""

from dataclasses import replace
from itertools import groupby

from dashboard.workflows.project import Project
from db.models import TrackKind, Video
from db.queries import catalogue
from db.queries.filters import (
    OPENABLE,
    TRACK_IN_SIGHT,
    Filter,
    among_videos,
    has_labels,
    in_datasets,
    is_video,
)
from db.queries.lanes import lanes, spans
from db.store import Session
from vvad.errors import BadFileError
from vvad.samples import Listing, UnlabelledPool
from vvad.tracked import TrackedVideo


def tracked_videos(project: Project, session: Session, *where: Filter) -> list[TrackedVideo]:
    """Return the videos that meet the conditions and have not been replaced, by name, with their tracks by id."""
    seen = (lane for lane in lanes(session, *where, layer=project.layer) if lane.kind != TrackKind.OFF_SCREEN)
    faces = {video: list(of_video) for video, of_video in groupby(seen, lambda lane: lane.video_id)}
    boxes = spans(session, TRACK_IN_SIGHT, *where)
    return [
        TrackedVideo(
            video=indexed,
            tracks={lane.id: boxes[lane.id] for lane in faces.get(video.id, ()) if lane.present},
            labels={lane.id: lane.segments for lane in faces.get(video.id, ())},
            speakers={lane.id: lane.speaker for lane in faces.get(video.id, ())},
            faces={lane.id: lane.number for lane in faces.get(video.id, ())},
            listing=Listing(video.name, video.id, video.dataset.name, video.split, tuple(video.assisted_by)),
            cache=replace(project.features(video), sound_track=indexed.source.sound_track),
        )
        for video in catalogue.current_videos(session, *where)
        for indexed in [project.indexed(video)]
    ]


def tracked_video(project: Project, session: Session, video: Video) -> TrackedVideo:
    """Return one video, or raise `BadFileError` if it is not prepared or its file has changed."""
    project.check_source(video)
    if not (loaded := tracked_videos(project, session, is_video(video.id))):
        raise BadFileError(video.name, video.problem or "it is not prepared yet")
    return loaded[0]


def labelled_videos(project: Project, session: Session, datasets: list[str]) -> list[TrackedVideo]:
    """Return the datasets' videos that have any label in the project's layer."""
    return tracked_videos(project, session, in_datasets(datasets), has_labels(project.layer))


def unlabelled_pool(project: Project, session: Session, datasets: list[str]) -> UnlabelledPool:
    """Return the datasets' videos as a pool, which loads those that are drawn from it."""

    def load(videos: list[int]) -> list[TrackedVideo]:
        with project.store.read() as later:
            return tracked_videos(project, later, among_videos(videos))

    return UnlabelledPool(catalogue.video_ids(session, OPENABLE, in_datasets(datasets)), load)
