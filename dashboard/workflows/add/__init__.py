"""Adding videos to a project."""

from collections.abc import Sequence
from pathlib import Path

from dashboard.workflows.add.grouping import Models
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
from vvad.faces.embedder_loading import person_model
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
    """Add the videos under some paths to a project, with the labels that lie beside them, and track their faces.

    Adding a file again does no harm, and one that has moved is linked to its video.

    Parameters
    ----------
    project : Project
        The project to add to.
    work : Work
        It runs the tasks, and is told of each file that cannot be used. The others are added all the same.
    paths : list of paths
        Video files, or folders to search.
    synthetic : bool, default False
        Whether new datasets are marked as drawn, so that they are left out once real video has labels.
    cascades : bool, default False
        Whether OpenCV's cascades find the faces even if YuNet is at hand. The hub is then asked for nothing.
    sound_track : int, optional
        The sound track, counted from 1, that all of these videos use, even those that were added before.

    Returns
    -------
    list of int
        The ids of those of the videos that are ready.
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
    """Prepare these videos, or by default all that are unfinished, and return the ids of those that are ready.

    With `copies`, a playback copy that is gone is made again. `cascades` and `sound_track` are as for `add`.
    """
    with project.store.read() as session:
        rows = preparations(session, videos)
    unfinished = {v.id for v in rows if v.state != VideoState.READY or copies}
    face = face_model() if unfinished and not cascades else None
    # Making a playback copy again groups nobody, so it need not wait for an embedder.
    models = Models(face, person_model(face) if any(v.state != VideoState.READY for v in rows) else None)
    sidecars = sidecars or Sidecars(project)

    def make_ready(video: int, report: Report) -> None:
        VIDEO_IN_HAND.set(video)
        if video in unfinished:
            prepare(project, video, models, work, report)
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
    """Prepare the videos that somebody is looking at ahead of all others, and return the ids of the ready ones.

    A playback copy that is gone is made again.
    """
    for video in videos:
        work.workers.prioritise(video)
    return prepare_videos(project, work, videos, copies=True)


def add_demo(project: Project, work: Work) -> list[int]:
    """Draw the demo's videos into the project's folder, add them, and return their ids."""
    from vvad.synthetic.dataset import demo_scripts, film  # Slow to import, and rarely needed.

    folder, scripts = project.media / "demo", demo_scripts()
    stage = work.begin("Drawing the demo videos", len(scripts))
    for _ in work.map(film, [(script, folder) for script in scripts]):
        stage.count_one()
    return add(project, work, [folder], synthetic=True)
