"""Which functions call into FFmpeg on a user's file. Such a call may never return, and cannot be interrupted."""

from collections.abc import Callable
from types import CodeType

MAY_HANG: set[CodeType] = set()
"""A worker that stays in one call below any of these is given up. It is never given up for slow training."""


def may_hang[F: Callable[..., object]](function: F) -> F:
    """Mark a function that demuxes or decodes a file."""
    MAY_HANG.add(function.__code__)
    return function
