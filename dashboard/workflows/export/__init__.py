"""Writing a project's labels in an exchange format. The files appear only once all of them are written."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from dashboard.workflows.export.folder import draft_in, listing_in, put_in_place
from dashboard.workflows.export.source_files import SourceFiles
from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import keep_newest
from dashboard.workflows.selection import Selection, records
from dashboard.workflows.work import Work
from vvad.atomic import replacing
from vvad.errors import BadFileError, NotEnoughLabelsError, check_choice
from vvad.formats.naming import OFF_SCREEN
from vvad.formats.records import NOT_IN_VIEW, Target, VideoRecord, WriteOptions
from vvad.formats.registry import FORMATS, WRITABLE
from vvad.people.labels import disputed_frames
from vvad.wording import many

_KEPT_DOWNLOADS = 3


@dataclass(frozen=True, repr=False)
class Exported:
    """What an export wrote."""

    files: list[Path]
    notes: list[str]
    """What was left out, and why."""
    frames: int
    """How many labelled frames the files hold."""

    def __repr__(self) -> str:
        listed = ", ".join(map(str, self.files[:3])) + ", …" * (len(self.files) > 3)
        return " ".join(
            [
                f"{many(self.frames, 'labelled frame')} in {many(len(self.files), 'file')}: {listed}",
                *self.notes,
            ]
        )


@dataclass
class _Tally:
    """Counts of the labelled frames that were handed to a format."""

    by_person: bool
    frames: int = 0
    not_in_view: int = 0
    disputed: int = 0

    def counting(self, videos: Iterable[VideoRecord], work: Work) -> Iterator[VideoRecord]:
        for video in videos:
            work.check()
            self.frames += video.labelled_frames
            self.not_in_view += sum(f.frames_without_box for f in video.faces if f.kind != OFF_SCREEN)
            for person in video.people if self.by_person else ():
                self.disputed += disputed_frames([face.segments for face in person.faces])
            yield video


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
    """Write a project's labels in an exchange format, from one consistent view of them.

    Parameters
    ----------
    project : Project
        The project, whose current layer gives the labels.
    work : Work
        It runs the tasks, and shows their progress.
    name : str
        The format, such as "csv", "eaf" or "clips".
    folder : Path
        The folder to write into. The files appear only once all of them are written.
    selection : Selection, optional
        Which labels to take. By default they are all taken.
    options : WriteOptions, optional
        The format's options.
    overwrite : bool, default False
        Whether to replace an earlier export.
    staying : bool, default True
        Whether the files will stay in that folder. If not, their relative links expect each video beside its file.

    Returns
    -------
    Exported
        Its `files` are the paths that were written, and its `notes` say what was left out.
    """
    check_choice("format", name, WRITABLE)
    if folder.exists() and not folder.is_dir():
        raise BadFileError(folder, "this is a file; name a folder to write into")
    kind, options, listing = FORMATS[name], options or WriteOptions(), listing_in(folder, name)
    # A clip of an earlier export could cross this one's splits.
    if options.cut_video(kind) and listing.exists() and not overwrite:
        raise BadFileError(folder, "it holds an earlier export; pass --overwrite or choose another folder")
    with draft_in(folder) as draft, project.store.read() as session:
        stage = work.begin("Exporting")
        target = Target(draft, options, folder if staying else None, work.map, stage.report)
        files, tally = SourceFiles(project, work, session, kind, options), _Tally(kind.by_person)
        videos: Iterable[VideoRecord] = tally.counting(
            files.usable(records(project, session, selection or Selection(), kind)), work
        )
        if options.scores:
            from dashboard.workflows.export.predictions import with_scores  # With every method's libraries.

            videos = with_scores(project, work, session, options.scores, videos, target)
        if options.correct_sync and kind.cuts_video:
            from dashboard.workflows.export.corrected_sound import (
                with_offsets,  # With the networks' libraries.
            )

            videos = with_offsets(project, work, session, videos, target.notes)
        import_module(f"vvad.formats.{kind.module}").write(videos, target)
        files.check_those_read()
        notes, frames = files.notes() + _notes(target, tally), tally.frames - target.left_out.total()
        written = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
        if not written or (options.cut_video(kind) and not frames):
            raise nothing_to_write(notes)
        # Where the names of the files vary, a later export must be able to tell which of them to clear.
        listed = kind.file_for_each_video or options.cut_video(kind) or options.scores or listing.exists()
        edited = put_in_place(
            draft, folder, written, listing if listed else None, files.paths(), overwrite=overwrite
        )
    if edited:
        notes.append(f"Kept {many(len(edited), 'edited file')} of the earlier export, such as {edited[0]}.")
    return Exported([folder / file for file in written], notes, frames)


def nothing_to_write(notes: list[str]) -> NotEnoughLabelsError:
    """Return the error for an export that would hold no label. The notes say why."""
    what = "None of the chosen labels can be written." if notes else "There are no such labels to write."
    return NotEnoughLabelsError(" ".join([what, *notes]))


def left_out_notes(left_out: dict[str, int]) -> list[str]:
    """Return a sentence for each reason for which frames were left out."""
    return [f"{many(count, 'labelled frame')} left out: {why}." for why, count in left_out.items() if count]


def _notes(target: Target, tally: _Tally) -> list[str]:
    notes = left_out_notes(target.left_out) + target.notes
    if tally.not_in_view and not target.left_out[NOT_IN_VIEW]:
        notes.append(
            f"The face is not in view in {many(tally.not_in_view, 'labelled frame')} of those chosen."
        )
    if tally.disputed:
        notes.append(
            f"Two tracks of one person have different labels in {many(tally.disputed, 'frame')}. There speaking "
            "counts first, then inaudible, and then silent."
        )
    return notes


def export_for_download(
    project: Project, work: Work, key: str, name: str, selection: Selection, options: WriteOptions
) -> str:
    """Export into one file, zipped if need be, which `download_of` finds by `key`. Return the export's notes."""
    keep_newest(_downloads(project), _KEPT_DOWNLOADS)
    home = _downloads(project) / key
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=home) as scratch:
        done = export(project, work, name, Path(scratch), selection, options, staying=False)
        if not done.frames:
            raise nothing_to_write(done.notes)
        if len(done.files) == 1:
            done.files[0].replace(home / done.files[0].name)
        else:
            stage = work.begin("Packing", len(done.files))
            with replacing(home / f"{name}.zip") as draft, ZipFile(draft, "w") as archive:
                for file in done.files:
                    work.check()
                    how = ZIP_STORED if file.suffix in {".mp4", ".jpg"} else ZIP_DEFLATED
                    archive.write(file, file.relative_to(scratch), how, 1)
                    stage.count_one()
    return " ".join(done.notes)


def download_of(project: Project, key: str) -> Path | None:
    """Return the file that was exported under this key, or None if it is no longer kept."""
    folder = next((folder for folder in _downloads(project).glob("*") if folder.name == key), None)
    return folder and next(folder.glob("[!.]*"), None)


def _downloads(project: Project) -> Path:
    return project.cache / "exports"
