"""Inside a worker process. This module is light to import, since each one starts with it."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from threading import Thread, get_ident
from traceback import walk_stack
from typing import Any, Self

import cloudpickle

from vvad.video.hanging import MAY_HANG

_HANG_SECONDS = 120


@dataclass(frozen=True)
class PackedCall:
    """A call that any worker can make, even if it involves a class from a notebook's cell or from a script."""

    pickled: bytes
    search_path: Sequence[str]

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Sequence[Any]) -> Self:
        """Pack the call."""
        return cls(cloudpickle.dumps((function, arguments)), list(map(os.path.abspath, sys.path)))

    def __call__(self) -> bytes:
        """Make the call, and return its pickled result."""
        _use_one_thread()
        _watch(get_ident())
        sys.path += [folder for folder in self.search_path if folder not in sys.path]
        function, arguments = cloudpickle.loads(self.pickled)
        return cloudpickle.dumps(function(*arguments))


def set_up_local_worker(lifeline: Connection) -> None:
    """Make a local worker leave the labeller its processor, and end as soon as its parent's end of the line closes."""
    if hasattr(os, "nice"):
        os.nice(10)
    Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    _use_one_thread()


def preload(module: str) -> None:
    """Import a module, so that the tasks which need it later do not wait for it."""
    import_module(module)


@cache
def _use_one_thread() -> None:
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"

    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


@cache
def _watch(thread: int) -> None:
    Thread(
        target=_end_if_hung,
        args=(thread, float(os.environ.get("VVAD_HANG_SECONDS", _HANG_SECONDS))),
        daemon=True,
    ).start()


def _end_if_hung(thread: int, patience: float) -> None:
    """A call into FFmpeg cannot be interrupted, so a worker that stays within one for too long must end.

    It is the same call if the stack's frames and all their variables are the very same objects.
    """
    earlier: list[Any] = []
    while True:
        time.sleep(patience)
        stack = [frame for frame, _ in walk_stack(sys._current_frames().get(thread))]
        decoding = any(frame.f_code in MAY_HANG for frame in stack)
        now = [thing for frame in stack for thing in (frame, *frame.f_locals.values())] if decoding else []
        if now and list(map(id, now)) == list(map(id, earlier)):
            os._exit(1)
        earlier = now


def _end_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)
