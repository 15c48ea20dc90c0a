"""Reading any file that can be imported, whatever it is called."""

from importlib import import_module
from pathlib import Path

from vvad.errors import BadFileError
from vvad.formats.document import Document
from vvad.formats.incoming import ReadOptions, Recording
from vvad.formats.registry import FORMATS, READABLE


class UnknownFormatError(BadFileError):
    pass


def read_file(
    path: Path, options: ReadOptions | None = None, name: str | None = None
) -> tuple[str, list[Recording]]:
    """The format's name, which is recognised unless it is given, and what the file says of each video."""
    usual = [kind.megabytes for kind in FORMATS.values() if path.suffix.lower() in kind.suffixes]
    document = Document(path, max(usual, default=64))
    for candidate in [name] if name else READABLE:
        module = import_module(f"{__package__}.{FORMATS[candidate].module}")
        if name or module.recognises(document):
            document.check_size(FORMATS[candidate].megabytes)
            return candidate, module.read(document, options or ReadOptions())
    if not document.text.strip():
        raise UnknownFormatError(path, "it is empty")
    raise UnknownFormatError(
        path,
        f"not in a format that can be imported ({', '.join(READABLE)}); "
        "a table needs a header with start, end and label, or with frame and score",
    )
