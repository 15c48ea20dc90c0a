"""Reading any file, folder or zip that can be imported, whatever it is called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from vvad.errors import BadFileError, printable
from vvad.formats.naming import portable
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import ReadOptions, Recording, sidecar
from vvad.formats.parsing.zip_files import is_hidden, sheets_of, unpacked
from vvad.formats.registry import FORMATS, READABLE, SUFFIXES

_COMPANIONS = {".uem", ".xml"}
"""A UEM, or Label Studio's config, is read with its file."""
_NOT_READ = {".zip", ".xls", ".ods", ".ass", ".ssa", ".boris", ".cha", ".trs", ".jsonl"}
"""Files that may hold labels, and so are named when a folder has them."""


class UnknownFormatError(BadFileError):
    """No format recognises the file. In a folder, such a file is passed over and not refused."""


@dataclass
class FilesRead:
    """What some files say."""

    formats: list[str] = field(default_factory=list)
    recordings: list[list[Recording]] = field(default_factory=list)
    """For each file that has any labels, boxes or scores."""
    unread: Counter[str] = field(default_factory=Counter)
    """The files, and the kinds of content, that were passed over."""


def read_paths(
    paths: Sequence[Path], options: ReadOptions | None = None, name: str | None = None
) -> FilesRead:
    """Read these files, and from a folder or zip every file that is in a known format."""
    contents = FilesRead()
    for path in paths:
        if path.is_dir():
            _read_folder(contents, path, path, options, name)
        elif path.suffix.lower() == ".zip":
            with unpacked(path, SUFFIXES | _COMPANIONS | _NOT_READ) as folder:
                _read_folder(contents, folder, path, options, name)
        elif path.suffix.lower() == ".uem" and not sidecar(path, ".rttm"):
            raise BadFileError(
                path, "a UEM is read with the RTTM of the same name, and there is none beside it"
            )
        else:
            try:
                _take(contents, *read_file(path, options, name))
            except UnknownFormatError:
                if len(paths) == 1 or path.suffix.lower() not in _COMPANIONS:
                    raise
    return contents


def read_file(
    path: Path, options: ReadOptions | None = None, name: str | None = None
) -> tuple[str, list[Recording]]:
    """Return the format's name, which is recognised unless it is given, and what the file says of each video."""
    usual = [kind.megabytes for kind in FORMATS.values() if path.suffix.lower() in kind.suffixes]
    document, options = Document(path, max(usual, default=64)), options or ReadOptions()
    if document.is_zip:
        return _read_workbook(path, options, name)
    if not (name := name or _format_of(document)):
        raise _unknown(path, empty=not document.is_parquet and not document.text.strip())
    document.check_size(FORMATS[name].megabytes)
    return name, _module(name).read(document, options)


def _read_folder(
    contents: FilesRead, folder: Path, shown: Path, options: ReadOptions | None, name: str | None
) -> None:
    """Files are reported, and matched to videos, as if they lay under `shown`."""
    inner = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    for file in (file for file in inner if not is_hidden(file)):
        if file.suffix.lower() in _NOT_READ:
            contents.unread[printable(file.as_posix())] += 1
        elif file.suffix.lower() in SUFFIXES:
            try:
                kind, recordings = read_file(folder / file, options, name)
            except UnknownFormatError:
                if not file.name.lower().endswith(("config.xml", "cvat-labels.json")):
                    contents.unread[printable(file.as_posix())] += 1
            except BadFileError as error:
                raise BadFileError(_moved(Path(error.path), folder, shown), error.reason) from error
            else:
                _take(contents, kind, [replace(r, path=_moved(r.path, folder, shown)) for r in recordings])


def _moved(path: Path, folder: Path, shown: Path) -> Path:
    return shown / path.relative_to(folder)


def _take(contents: FilesRead, name: str, recordings: list[Recording]) -> None:
    contents.formats += [] if name in contents.formats else [name]
    contents.recordings += [recordings] if any(recording.tiers for recording in recordings) else []
    contents.unread.update(part for recording in recordings for part in recording.unread)


def _read_workbook(path: Path, options: ReadOptions, name: str | None) -> tuple[str, list[Recording]]:
    """Of several sheets with labels, each is about the video that it is named after, unless its rows say."""
    sheets, unread = [], []
    for sheet in sheets_of(path):
        kind = None if sheet.hidden else _format_of(Document.of_text(path, sheet.text))
        if kind or (name and not sheet.hidden):
            sheets.append((name or kind or "", sheet))
        else:
            unread.append(f"the {'hidden ' * sheet.hidden}sheet {quoted(sheet.title)}")
    if not sheets:
        raise _unknown(path, empty=not unread)
    recordings: list[Recording] = []
    for kind, sheet in sheets:
        place, video = (path, None) if len(sheets) == 1 else (path / portable(sheet.title), sheet.title)
        in_sheet = _module(kind).read(Document.of_text(place, sheet.text), options)
        recordings += [replace(recording, name=recording.name or video) for recording in in_sheet]
    recordings[:1] = [replace(first, unread=[*first.unread, *unread]) for first in recordings[:1]]
    return sheets[0][0], recordings


def _format_of(document: Document) -> str | None:
    return next((name for name in READABLE if _module(name).recognises(document)), None)


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{FORMATS[name].module}")


def _unknown(path: Path, *, empty: bool) -> UnknownFormatError:
    reason = (
        f"not in a format that can be imported ({', '.join(READABLE)}); "
        "a table needs a header with start, end and label, or with frame and score"
    )
    return UnknownFormatError(path, "it is empty" if empty else reason)
