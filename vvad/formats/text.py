"""Text files as people save them, and cells as spreadsheets read them."""

from pathlib import Path

import chardet

from vvad.errors import BadFileError

# One code page for each script. A name or two cannot tell Western European from its neighbours.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"),
    *("cp1252", "cp1251", "cp1253", "cp932", "cp949", "gb18030"),
)


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise BadFileError(path, f"it is over the limit of {most_bytes >> 20} MB")
        data = path.read_bytes()
        return data.decode(
            chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"] or ""
        )
    except OSError as error:
        raise BadFileError(path, f"cannot read it ({error.strerror})") from error
    except (LookupError, UnicodeError):
        raise BadFileError(path, "not a text file, or in an unknown encoding; save it as UTF-8") from None


def inert(cell: str) -> str:
    """A cell that a spreadsheet shows and does not run. Dropping one leading apostrophe gives the text back."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else cell
