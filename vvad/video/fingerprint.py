"""Knowing a file again after it moves, without reading all of it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Self

from vvad.errors import BadFileError

GONE = "the file is gone; if it has moved, add its new folder to link it again"
CHANGED = "another file has replaced the one that was added"

_BLOCKS = 16
_BLOCK_BYTES = 16 * 1024


def fingerprint(path: Path) -> str:
    """Return a hash of the file's size and of blocks spread evenly from its first byte to its last."""
    size = path.stat().st_size
    digest = hashlib.blake2b(str(size).encode(), digest_size=16)
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(max(size - _BLOCK_BYTES, 0) * block // (_BLOCKS - 1))
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()


@dataclass(frozen=True)
class KnownFile:
    """A file as it was when it was first read. What is computed from it is kept only if it is still the same."""

    path: Path
    size: int
    modified_ns: int
    fingerprint: str

    @classmethod
    def read(cls, path: Path) -> Self:
        """Take note of the file as it is now."""
        try:
            status = path.stat()
            if not S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                raise BadFileError(path, "not an ordinary file")
            return cls(path, status.st_size, status.st_mtime_ns, fingerprint(path))
        except OSError as error:
            raise BadFileError(path, f"cannot read it ({error.strerror})") from error

    def problem(self) -> str | None:
        """Return `GONE`, `CHANGED` or None. A file whose size and date are as noted is not read."""
        try:
            status = self.path.stat()
            if not S_ISREG(status.st_mode):
                return GONE
            same = status.st_size == self.size and (
                status.st_mtime_ns == self.modified_ns or fingerprint(self.path) == self.fingerprint
            )
        except OSError:
            return GONE
        return None if same else CHANGED

    def check(self) -> None:
        """Raise `BadFileError` if the file is gone or has changed."""
        if problem := self.problem():
            raise BadFileError(self.path, problem)

    def undisturbed[T](self, read: Callable[[], T]) -> T:
        """Return what `read` makes of the file, which is read again if it was swapped and put back meanwhile."""
        while True:
            before = self._dates()
            self.check()
            result = read()
            if self._dates() == before:
                return result

    def _dates(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ctime_ns
