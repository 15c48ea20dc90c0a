"""Writing a project's labels in an exchange format. The files appear only once all of them are written."""

import filecmp
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from dashboard.workflows.export_sources import SourceFiles
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection, records
from dashboard.workflows.work import Stage, Work
from db.models import Video
from vvad.atomic import replacing
from vvad.errors import BadFileError, NotEnoughLabelsError, WorkbenchError
from vvad.formats.records import Target, VideoRecord, WriteOptions
from vvad.formats.registry import FORMATS, WRITABLE
from vvad.wording import many

_LISTING = ".vvad-{}-files"
"""Of an export with clips or crops, so that the next one can clear them: a stale clip could cross the splits."""
_KEPT_DOWNLOADS = 3


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    notes: list[str]
    """What was left out, and why."""


def export(
    project: Project,
    work: Work,
    name: str,
    folder: Path,
    selection: Selection | None = None,
    options: WriteOptions | None = None,
    *,
    overwrite: bool = False,
    staying: bool = True,
) -> Exported:
    """Write format `name` into the folder, from one consistent view of the labels.

    If the files are not `staying` in that folder, they refer to videos by name alone.
    """
    if name not in WRITABLE:
        raise WorkbenchError(f"There is no format “{name}”. The formats are {', '.join(WRITABLE)}.")
    if folder.exists() and not folder.is_dir():
        raise BadFileError(folder, "this is a file; name a folder to write into")
    options, listing = options or WriteOptions(), folder / _LISTING.format(name)
    if options.reads_video(name) and listing.exists() and not overwrite:
        raise BadFileError(folder, "it holds an earlier export; pass --overwrite or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix=".vvad-", dir=folder.absolute()) as scratch,
        project.store.read() as session,
    ):
        stage = work.stage = Stage("Exporting")
        target = Target(Path(scratch), options, folder if staying else None, work.map, stage.report)
        videos = records(project, session, selection or Selection(), boxes=FORMATS[name].needs_boxes)
        files = SourceFiles(project, work, session, name, options)
        import_module(f"vvad.formats.{FORMATS[name].module}").write(
            _scored(project, work, session, files.usable(videos), options), target
        )
        files.check_those_read()
        written = sorted(path.relative_to(scratch) for path in target.folder.rglob("*") if path.is_file())
        if not written:
            nothing = "No label matches what was chosen, so there is nothing to write."
            raise NotEnoughLabelsError(" ".join([nothing, *files.notes()]))
        sources = {(project.root / path).resolve() for path in session.scalars(select(Video.path))}
        _put_in_place(
            target.folder, folder, written, listing if options.reads_video(name) else None, sources, overwrite
        )
    notes = [
        f"{many(count, 'labelled frame')} left out: {why}." for why, count in target.left_out.items() if count
    ]
    return Exported([folder / file for file in written], files.notes() + notes)


def export_job(
    project: Project, work: Work, key: str, name: str, selection: dict[str, Any], options: dict[str, Any]
) -> str:
    """Leaves one file, zipped if need be, for `download_of`."""
    earlier = sorted(_downloads(project).glob("*"), key=lambda folder: folder.stat().st_mtime)
    for folder in earlier[:-_KEPT_DOWNLOADS]:
        shutil.rmtree(folder, ignore_errors=True)
    home = _downloads(project) / key
    home.mkdir(parents=True, exist_ok=True)
    options |= {"size": tuple(options["size"])} if options.get("size") else {}
    with TemporaryDirectory(prefix=".", dir=home) as scratch:
        done = export(
            project, work, name, Path(scratch), Selection(**selection), WriteOptions(**options), staying=False
        )
        if len(done.files) == 1:
            done.files[0].replace(home / done.files[0].name)
        else:
            stage = work.stage = Stage("Packing", len(done.files))
            with replacing(home / f"{name}.zip") as draft, ZipFile(draft, "w") as archive:
                for file in done.files:
                    work.check()
                    how = ZIP_STORED if file.suffix in {".mp4", ".jpg"} else ZIP_DEFLATED
                    archive.write(file, file.relative_to(scratch), how, 1)
                    stage.count_one()
    return " ".join(done.notes)


def download_of(project: Project, key: str) -> Path | None:
    folder = next((folder for folder in _downloads(project).glob("*") if folder.name == key), None)
    return folder and next(folder.glob("[!.]*"), None)


def _downloads(project: Project) -> Path:
    return project.cache / "exports"


def _scored(
    project: Project, work: Work, session: Session, videos: Iterable[VideoRecord], options: WriteOptions
) -> Iterator[VideoRecord]:
    scorer = None
    if options.scores:
        from dashboard.workflows.predictions import face_scorer  # With every method's libraries.

        scorer = face_scorer(project, work, session, options.scores)
    for video in videos:
        work.check()
        if video.labelled and scorer:
            curves = scorer(session.scalars(select(Video).where(Video.name == video.name)).one())
            if not curves:  # The scorer needs the same rows in both of its files.
                continue
            video = replace(
                video, faces=[replace(face, scores=curves.get(face.number)) for face in video.faces]
            )
        yield video


def _put_in_place(
    scratch: Path,
    folder: Path,
    written: list[Path],
    listing: Path | None,
    sources: set[Path],
    overwrite: bool,
) -> None:
    for file in (file for file in written if (folder / file).exists()):
        if (folder / file).is_dir() or (folder / file).resolve() in sources:
            raise BadFileError(
                folder / file, "refusing to write over a folder, or one of the project's videos"
            )
        if not overwrite and not filecmp.cmp(folder / file, scratch / file, shallow=False):
            raise BadFileError(folder / file, "it exists already; pass --overwrite or choose another folder")
    for parent in {file.parent for file in written}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    if listing:
        for line in listing.read_text(encoding="utf-8").splitlines() if listing.exists() else ():
            stale = (folder / line).resolve()
            if stale.is_relative_to(folder.resolve()) and stale not in sources:
                with suppress(FileNotFoundError):
                    stale.unlink()
        listing.write_text("".join(f"{file.as_posix()}\n" for file in written), encoding="utf-8")
    for file in written:
        (scratch / file).replace(folder / file)
