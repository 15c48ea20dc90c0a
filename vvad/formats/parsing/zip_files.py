"""Zip files, which are read as folders, and Excel workbooks, which are zip files too."""

import lzma
import warnings
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from vvad.errors import BadFileError

_DAMAGED = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
"""What `zipfile` raises for a file that is damaged, encrypted, or packed by an unknown method."""

_MOST_FILES = 200_000
_MOST_MEGABYTES = 2048
_MOST_WORKBOOK_MEGABYTES = 128


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, as text that the readers of tables take."""

    title: str
    text: str
    """A line for each row, with tabs between its cells."""
    hidden: bool


def is_hidden(inner: PurePosixPath | Path) -> bool:
    """Return whether a path within a folder or zip is one that a system or Excel keeps for itself."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in inner.parts)


@contextmanager
def unpacked(path: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """Give a temporary folder that holds the zip's files with these suffixes."""
    with TemporaryDirectory(prefix="vvad-") as folder:
        try:
            with ZipFile(path) as archive:
                inner = ((member, PurePosixPath(member.filename)) for member in archive.infolist())
                wanted = [m for m, name in inner if name.suffix.lower() in suffixes and not is_hidden(name)]
                if len(wanted) > _MOST_FILES or sum(m.file_size for m in wanted) > _MOST_MEGABYTES << 20:
                    limit = f"{_MOST_FILES:,} files or {_MOST_MEGABYTES >> 10} GB"
                    raise BadFileError(path, f"it unpacks to over the limit of {limit}")
                archive.extractall(folder, wanted)
        except OSError as error:
            raise BadFileError(path, f"cannot unpack it ({error.strerror or error})") from error
        except _DAMAGED as error:
            raise BadFileError(path, "not a zip file, or damaged, or locked with a password") from error
        yield Path(folder)


def sheets_of(path: Path) -> list[Sheet]:
    """Return the sheets of an `.xlsx` workbook that hold anything. A formula gives the value last shown."""
    from openpyxl import load_workbook

    room = _MOST_WORKBOOK_MEGABYTES << 20
    too_large = BadFileError(
        path, f"it unpacks to over the limit of {_MOST_WORKBOOK_MEGABYTES} MB; save it as CSV"
    )
    sheets = []
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # Of styles that it drops.
            if sum(member.file_size for member in ZipFile(file).infolist()) > room:
                raise too_large
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                for sheet in book.worksheets:
                    sheet.reset_dimensions()
                    lines = []
                    for row in sheet.iter_rows(values_only=True):
                        lines.append("\t".join(map(_cell, row)))
                        if (room := room - len(lines[-1]) - 8) < 0:
                            raise too_large
                    sheets.append(Sheet(sheet.title, "\n".join(lines), sheet.sheet_state != "visible"))
    except BadFileError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parts raise.
        raise BadFileError(path, "not an Excel workbook (.xlsx), or damaged") from error
    return [sheet for sheet in sheets if sheet.text.strip()]


def _cell(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    text = "" if value is None else " ".join(str(value).split())
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text
