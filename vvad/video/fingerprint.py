"""Knowing a file again after it moves, without reading all of it."""

import hashlib
from pathlib import Path

_BLOCKS = 16
_BLOCK_BYTES = 16 * 1024


def fingerprint(path: Path) -> str:
    """A hash of the file's size and of blocks spread evenly from its first byte to its last."""
    size = path.stat().st_size
    digest = hashlib.blake2b(str(size).encode(), digest_size=16)
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(max(size - _BLOCK_BYTES, 0) * block // (_BLOCKS - 1))
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()
