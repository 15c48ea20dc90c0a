"""Adding videos to a project."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select

from dashboard.workflows.finding import find_videos
from dashboard.workflows.preparing import prepare
from dashboard.workflows.project import Project
from dashboard.workflows.registering import register
from dashboard.workflows.sidecars import Sidecars
from dashboard.workflows.work import Report, Stage, Work
from db.models import Video, VideoState
from vvad.faces.choice import face_model


def add(
    project: Project,
    work: Work,
    paths: Sequence[str | Path],
    *,
    synthetic: bool = False,
    cascades: bool = False,
) -> list[int]:
    """Register and prepare the videos under the paths, with the labels beside them. Returns those that are ready."""
    files = find_videos(map(Path, paths), work)
    return prepare_videos(
        project, work, register(project, files, work, synthetic=synthetic), cascades=cascades
    )


def prepare_videos(
    project: Project, work: Work, videos: Sequence[int] | None = None, *, cascades: bool = False
) -> list[int]:
    """By default, all that are unfinished. With `cascades`, those find the faces even if YuNet is at hand."""
    wanted = set(videos or ())
    with project.store.read() as session:
        rows = [
            video
            for video in session.scalars(select(Video).order_by(Video.name))
            if (video.state == VideoState.PREPARING if videos is None else video.id in wanted)
        ]
    unfinished = {v.id for v in rows if v.state != VideoState.READY or not project.playback(v).exists()}
    model = face_model() if unfinished and not cascades else None
    sidecars = Sidecars(project)

    def make_ready(video: int, report: Report) -> None:
        if video in unfinished:
            prepare(project, video, model, work, report)
        sidecars.adopt(video)

    pending = [video for video in rows if video.id in unfinished or not video.labels_imported]
    work.each(
        "Preparing videos", make_ready, [(v.id, v.name, v.size if v.id in unfinished else 0) for v in pending]
    )
    with project.store.read() as session:
        ready = set(session.scalars(select(Video.id).where(Video.state == VideoState.READY)))
    return [video.id for video in rows if video.id in ready]


def add_demo(project: Project, work: Work) -> list[int]:
    from vvad.synthetic.dataset import demo_scripts, film  # Slow to import, and rarely needed.

    folder, scripts = project.media / "demo", demo_scripts()
    stage = work.stage = Stage("Drawing the demo videos", len(scripts))
    for _ in work.map(film, [(script, folder) for script in scripts]):
        stage.count_one()
    return add(project, work, [folder], synthetic=True)
