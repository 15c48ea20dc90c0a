"""Telling whether a cached `.npz` file can still be read."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

UNREADABLE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError)
"""What reading a missing or damaged file may raise."""


def is_intact(archive: Path) -> bool:
    """Say whether the file exists, and every array in it matches its checksum."""
    try:
        with ZipFile(archive) as opened:
            return opened.testzip() is None
    except UNREADABLE:
        return False
