"""Adding videos to a project."""

from collections.abc import Sequence
from pathlib import Path

from dashboard.workflows.add.preparing import prepare
from dashboard.workflows.add.registering import register
from dashboard.workflows.add.sidecars import Sidecars
from dashboard.workflows.add.sound_tracks import choose_sound_track
from dashboard.workflows.project import Project
from dashboard.workflows.project.upgrading import upgrade_videos
from dashboard.workflows.video_files import find_videos
from dashboard.workflows.work import Work
from dashboard.workflows.workers import VIDEO_IN_HAND
from db.models import VideoState
from db.queries.catalogue import preparations, video_ids
from db.queries.filters import READY
from vvad.faces.detector_loading import face_model
from vvad.tasks import Report


def add(
    project: Project,
    work: Work,
    paths: Sequence[str | Path],
    *,
    synthetic: bool = False,
    cascades: bool = False,
    sound_track: int | None = None,
) -> list[int]:
    """Register and prepare the videos under the paths, with the labels beside them. Returns those that are ready.

    With `sound_track`, which counts from 1, they all use that track, even those that were added before.
    """
    files = find_videos(map(Path, paths), work)
    sidecars = Sidecars(project, {Path(path).expanduser().resolve() for path in paths})
    videos = register(project, files, work, sidecars, synthetic=synthetic)
    upgrade_videos(project)  # Files that were away may have been linked again.
    return prepare_videos(
        project, work, videos, cascades=cascades, sidecars=sidecars, sound_track=sound_track
    )


def prepare_videos(
    project: Project,
    work: Work,
    videos: Sequence[int] | None = None,
    *,
    cascades: bool = False,
    copies: bool = False,
    sidecars: Sidecars | None = None,
    sound_track: int | None = None,
) -> list[int]:
    """By default, all that are unfinished. With `cascades`, those find the faces even if YuNet is at hand."""
    with project.store.read() as session:
        rows = preparations(session, videos)
    unfinished = {v.id for v in rows if v.state != VideoState.READY or copies}
    model = face_model() if unfinished and not cascades else None
    sidecars = sidecars or Sidecars(project)

    def make_ready(video: int, report: Report) -> None:
        VIDEO_IN_HAND.set(video)
        if video in unfinished:
            prepare(project, video, model, work, report)
        if sound_track is not None:  # Before the labels, which may be timed on the sound.
            choose_sound_track(project, work, video, sound_track)
        sidecars.adopt(video)

    pending = [
        v
        for v in rows
        if v.id in unfinished
        or sound_track is not None
        or (not v.labels_imported and sidecars.have_labels(v.path, v.root))
    ]
    work.each(
        "Preparing videos", make_ready, [(v.id, v.name, v.size if v.id in unfinished else 0) for v in pending]
    )
    for line in sidecars.notes():
        work.note(line)
    with project.store.read() as session:
        ready = set(video_ids(session, READY))
    return [video.id for video in rows if video.id in ready]


def open_videos(project: Project, work: Work, videos: Sequence[int]) -> list[int]:
    """For those that somebody is looking at: they go first, and a playback copy that is gone is made again."""
    for video in videos:
        work.workers.prioritise(video)
    return prepare_videos(project, work, videos, copies=True)


def add_demo(project: Project, work: Work) -> list[int]:
    from vvad.synthetic.dataset import demo_scripts, film  # Slow to import, and rarely needed.

    folder, scripts = project.media / "demo", demo_scripts()
    stage = work.begin("Drawing the demo videos", len(scripts))
    for _ in work.map(film, [(script, folder) for script in scripts]):
        stage.count_one()
    return add(project, work, [folder], synthetic=True)
