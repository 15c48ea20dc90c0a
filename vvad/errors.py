"""Faults that a user can act on. Each one's message is a single line, fit to show as it is."""

from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path


class WorkbenchError(Exception):
    """Base of every fault that is the input's or the machine's, not the program's."""


class BadFileError(WorkbenchError):
    """A file cannot be used; the message names it and the cause."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{printable(str(self.path))}: {self.reason}"


class BadArgumentError(WorkbenchError, ValueError):
    """A function was given a value that it does not take. The message says which it does take."""


class NotEnoughLabelsError(WorkbenchError):
    """The labels cannot support the training or evaluation that was asked for."""


class StoreUnavailableError(WorkbenchError):
    """The database is locked, read-only or on a full disk. Nothing was written, and trying again may work."""


def check_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Raise `BadArgumentError`, listing the choices, unless the value is one of them."""
    if value not in (listed := list(choices)):
        raise BadArgumentError(
            f"There is no {what} “{printable(str(value))}”. The {what}s are {', '.join(listed)}."
        )


def check_range(what: str, value: object, least: float, most: float, *, whole: bool = False) -> None:
    """Raise `BadArgumentError` unless the value is a number from `least` to `most`."""
    if not (isinstance(value, Integral if whole else Real) and least <= float(value) <= most):
        kind = "whole number" if whole else "number"
        raise BadArgumentError(f"The {what} must be a {kind} from {least:,} to {most:,}, and not {value!r}.")


def printable(name: str) -> str:
    """Return a file name on one line, with control characters and undecodable bytes written as escapes."""
    return "".join(c if c.isprintable() or (c.isspace() and c > "\x85") else ascii(c)[1:-1] for c in name)
