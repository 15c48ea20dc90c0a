"""Column types for what SQL has no word for."""

import os
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Dialect, LargeBinary, TypeDecorator


def now() -> datetime:
    """Return the present time as it is stored: in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class FilePath(TypeDecorator[Path]):
    """A path as the system's own bytes, because not every file name is valid text."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Path | None, dialect: Dialect) -> bytes | None:
        """Turn a path into the bytes that are stored, with forward slashes on every system."""
        return None if value is None else os.fsencode(value.as_posix())

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Path | None:
        """Turn stored bytes back into a path."""
        return None if value is None else Path(os.fsdecode(value))


class Array(TypeDecorator[NDArray[Any]]):
    """Rows of little-endian numbers, deflated."""

    impl = LargeBinary
    cache_ok = True

    def __init__(self, dtype: str, row_shape: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.dtype = dtype
        self.row_shape = row_shape

    def process_bind_param(self, value: NDArray[Any] | None, dialect: Dialect) -> bytes | None:
        """Turn an array into the compressed bytes that are stored."""
        return None if value is None else zlib.compress(np.asarray(value, self.dtype).tobytes(), 1)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> NDArray[Any] | None:
        """Turn stored bytes back into an array, which is read-only."""
        return (
            None
            if value is None
            else np.frombuffer(zlib.decompress(value), self.dtype).reshape(-1, *self.row_shape)
        )

    def compare_values(self, x: Any, y: Any) -> bool:
        """Count an array as changed only if another was assigned, since `==` would compare each element."""
        return x is y
