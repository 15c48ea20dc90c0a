"""Inside a worker process. This module is light to import, since each one starts with it."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from threading import Thread, get_ident
from traceback import walk_stack
from typing import Any, TypeVar

T = TypeVar("T")

_HANG_SECONDS = 120
_DECODING = "vvad.video."


def settle_in() -> None:
    """For a local worker: at a priority that leaves the labeller its processor, and never outliving its parent."""
    if hasattr(os, "nice"):
        os.nice(10)
    Thread(target=_end_with_parent, daemon=True).start()
    _use_one_thread()


def preload(module: str) -> None:
    import_module(module)


def run_task(function: Callable[..., T], arguments: Sequence[Any]) -> T:
    _use_one_thread()
    _watch(get_ident())
    return function(*arguments)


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
        decoding = any(frame.f_globals.get("__name__", "").startswith(_DECODING) for frame in stack)
        now = [thing for frame in stack for thing in (frame, *frame.f_locals.values())] if decoding else []
        if now and list(map(id, now)) == list(map(id, earlier)):
            os._exit(1)
        earlier = now


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
