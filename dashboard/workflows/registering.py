"""Giving found files their rows: new, unchanged, moved or replaced."""

from pathlib import Path

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from dashboard.workflows.finding import Found
from dashboard.workflows.project import Project
from dashboard.workflows.sidecars import IMPORTER
from dashboard.workflows.work import Stage, Work
from db.catalogue import has_labels
from db.models import Change, Dataset, Video, VideoState
from vvad.errors import BadFileError, printable
from vvad.video.fingerprint import fingerprint

_SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}
_BATCH = 200


def register(project: Project, files: list[Found], work: Work, *, synthetic: bool = False) -> list[int]:
    """The ids of the files' videos. A file whose size and date are as recorded is not read."""
    stage = work.stage = Stage("Looking at files", len(files))
    with project.store.read() as session:
        rows = select(Video.path, Video.size, Video.modified_ns, Video.id).where(
            Video.state != VideoState.REPLACED
        )
        known = {(path, size, modified): video for path, size, modified, video in session.execute(rows)}
        names = set(session.scalars(select(Video.name)))
        gone = set(
            session.scalars(
                select(Video.id).where(Video.state == VideoState.READY, Video.problem.is_not(None))
            )
        )
    ids = []
    for start in range(0, len(files), _BATCH):
        work.check()
        changed = []
        for file in files[start : start + _BATCH]:
            stage.count_one()
            try:
                found = file.path.stat()
                mark = (project.stored_path(file.path), found.st_size, found.st_mtime_ns)
                if mark in known:
                    ids.append(known[mark])
                elif not file.path.is_file():
                    work.problem(str(BadFileError(file.path, "not an ordinary file")))
                else:
                    changed.append(
                        (
                            file,
                            Video(
                                path=mark[0],
                                size=mark[1],
                                modified_ns=mark[2],
                                fingerprint=fingerprint(file.path),
                            ),
                        )
                    )
            except OSError as error:
                work.problem(str(BadFileError(file.path, f"cannot read it ({error.strerror})")))
        with project.store.write() as session:
            ids += [
                _place(project, session, file, seen, names, work, synthetic=synthetic)
                for file, seen in changed
            ]
    if back := gone.intersection(ids):
        with project.store.write() as session:
            for video in back:
                session.get_one(Video, video).problem = None
    return ids


def _place(
    project: Project,
    session: Session,
    file: Found,
    seen: Video,
    names: set[str],
    work: Work,
    *,
    synthetic: bool,
) -> int:
    video = session.scalar(select(Video).where(Video.path == seen.path, Video.state != VideoState.REPLACED))
    if video is not None and video.fingerprint != seen.fingerprint:
        _retire(session, video, names, work)
        video = None
    if video is None:
        # The same content is the same video if its old file is gone, and otherwise a copy.
        twins = session.scalars(select(Video).where(Video.fingerprint == seen.fingerprint).order_by(Video.id))
        strays = [v for v in twins if v.state == VideoState.REPLACED or not (project.root / v.path).exists()]
        video = max(strays, key=lambda v: _common_tail(v.path, file.path), default=None)
    if video is None:
        video = seen
        video.name, video.dataset = (
            file.unique_name(names),
            _dataset(project, session, file.root, synthetic=synthetic),
        )
        folders = reversed(file.path.parent.relative_to(file.root.parent).parts)
        video.split = next((_SPLITS[name.lower()] for name in folders if name.lower() in _SPLITS), None)
        session.add(video)
    elif video.state == VideoState.REPLACED:
        names.discard(video.name)
        video.name, video.state, video.problem = file.unique_name(names), VideoState.PREPARING, None
    if video.path != seen.path and not (project.root / video.dataset.root).exists():
        video.dataset.root = project.stored_path(file.root)
    video.path, video.size, video.modified_ns = seen.path, seen.size, seen.modified_ns
    session.flush()
    return video.id


def _retire(session: Session, video: Video, names: set[str], work: Work) -> None:
    """Labels are never carried over to other pictures, and never dropped."""
    names.discard(video.name)
    worked_on = exists().where(Change.video_id == video.id, Change.author != IMPORTER)
    if not session.scalar(select(exists().where(Video.id == video.id, has_labels(None)) | worked_on)):
        session.delete(video)
    else:
        old, video.name = video.name, f"{video.name} (replaced, {video.id})"
        names.add(video.name)
        video.state, video.problem = VideoState.REPLACED, "another file has taken its place"
        work.problem(
            f"{old}: the file has changed. It is added afresh, and the old labels are kept as “{video.name}”"
        )
    session.flush()


def _dataset(project: Project, session: Session, root: Path, *, synthetic: bool) -> Dataset:
    known = session.scalars(select(Dataset)).all()
    if existing := [dataset for dataset in known if project.root / dataset.root == root]:
        return existing[0]
    taken = {dataset.name for dataset in known}
    stem = printable(root.name) or "videos"
    name = next(
        name for n in range(1, len(known) + 2) if (name := stem if n == 1 else f"{stem} ({n})") not in taken
    )
    return Dataset(name=name, root=project.stored_path(root), synthetic=synthetic)


def _common_tail(a: Path, b: Path) -> int:
    pairs = list(zip(reversed(a.parts), reversed(b.parts), strict=False))
    return next((depth for depth, (x, y) in enumerate(pairs) if x != y), len(pairs))
