"""Text files as people save them, and cells as spreadsheets read them."""

from pathlib import Path

import chardetng_py
import webencodings

from vvad.errors import BadFileError


def read_text(path: Path, most_bytes: int) -> str:
    """Return a file's text, decoded as Firefox decodes a Western European site's page that names no encoding."""
    try:
        if path.stat().st_size > most_bytes:
            raise BadFileError(path, f"it is over the limit of {most_bytes >> 20} MB")
        data = path.read_bytes()
        return webencodings.decode(data, chardetng_py.detect(data, allow_utf8=True, tld=b"fr"), "strict")[0]
    except OSError as error:
        raise BadFileError(path, f"cannot read it ({error.strerror})") from error
    except LookupError, UnicodeError:
        raise BadFileError(path, "not a text file, or in an unknown encoding; save it as UTF-8") from None


def spreadsheet_safe(cell: str) -> str:
    """Return a cell that a spreadsheet shows and does not run. Dropping one leading apostrophe gives the text back."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else cell
