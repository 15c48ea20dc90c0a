"""A file to import, as text, XML or JSON, with the limits that keep a hostile or mistaken one cheap."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from vvad.errors import BadFileError
from vvad.formats.parsing.text import read_text

_HEAD = 1 << 16
_MOST_NESTING = 100


class Document:
    """A file that readers look into. It is refused if it is larger than `megabytes`, and is decoded only once."""

    is_parquet = is_zip = False

    def __init__(self, path: Path, megabytes: int) -> None:
        self.path = path
        self._megabytes = megabytes
        try:
            with path.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise BadFileError(path, f"cannot read it ({error.strerror})") from error
        self.is_parquet, self.is_zip = magic == b"PAR1", magic == b"PK\3\4"
        self.check_size(megabytes)

    @classmethod
    def of_text(cls, path: Path, text: str) -> Self:
        """Return a document with this text, such as a workbook's sheet. `path` only names it."""
        document = cls.__new__(cls)
        document.path, document.text = path, text
        return document

    def check_size(self, megabytes: int) -> None:
        """Raise `BadFileError` if the file is larger than this."""
        if self.path.stat().st_size > megabytes << 20:
            raise self.fault(f"it is over the limit of {megabytes} MB")

    @cached_property
    def text(self) -> str:
        """Return the file's text, with every line ending in a line feed. A Parquet file has none."""
        text = "" if self.is_parquet else read_text(self.path, self._megabytes << 20)
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def head(self) -> str:
        """Return the opening of the text, which is enough to recognise a format by."""
        return self.text[:_HEAD].lstrip()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that holds something, stripped, after its number from 1."""
        return ((n, bare) for n, line in enumerate(self.text.split("\n"), 1) if (bare := line.strip()))

    def xml(self) -> Element:
        """Parse the text as XML and return its root. DTDs, entities and deep nesting are refused."""
        try:
            root = fromstring(self.text.lstrip(), forbid_dtd=True)
        except DefusedXmlException:
            raise self.fault("it declares a DTD or entities, which are refused") from None
        except ParseError as error:
            raise self.fault(f"not well-formed XML ({error})") from None
        level = [root]
        for _ in range(_MOST_NESTING):
            level = [child for element in level for child in element]
        if level:
            raise self.fault(f"it is nested too deeply: the limit is {_MOST_NESTING} levels")
        return root

    @cached_property
    def json(self) -> Any:
        """Return the text parsed as JSON, whose shape is still to be checked."""
        try:
            return json.loads(self.text)
        except ValueError as error:
            raise self.fault(f"not valid JSON ({error})") from None
        except RecursionError:
            raise self.fault("it is nested too deeply") from None

    def fault(self, reason: str, line: int | None = None) -> BadFileError:
        """Return an error to raise, which names this file and any line."""
        return fault_in(self.path, reason, line)


def fault_in(path: Path, reason: str, line: int | None = None) -> BadFileError:
    """Return an error to raise, which names the file and any line."""
    return BadFileError(path, f"line {line}: {reason}" if line else reason)


def quoted(text: object) -> str:
    """Return some of a file's text in quotation marks, cut to fit a message of one line."""
    words = " ".join(str(text).split())
    return f"“{words if len(words) <= 50 else words[:49] + '…'}”"


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    """Turn any part that is missing, or of the wrong kind, into the file's fault while XML or JSON is walked.

    `what` names the format in the message.
    """
    try:
        yield
    except KeyError as error:
        raise BadFileError(path, f"not valid {what}: {quoted(error.args[0])} is missing") from error
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError) as error:
        raise BadFileError(path, f"not valid {what}: {quoted(error)}") from error
