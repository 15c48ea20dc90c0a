"""Text files as people save them, and cells as spreadsheets read them."""

from pathlib import Path

from charset_normalizer import from_bytes

from vvad.errors import BadFileError


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise BadFileError(path, f"it is over the limit of {most_bytes >> 20} MB")
        text = from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise BadFileError(path, f"cannot read it ({error.strerror})") from error
    if text is None:
        raise BadFileError(path, "not a text file")
    return str(text)


def inert(cell: str) -> str:
    """A cell that a spreadsheet shows and does not run. Dropping one leading apostrophe gives the text back."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else cell
