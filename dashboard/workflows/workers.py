"""The worker processes that do all heavy work. This module is light to import, since each worker starts with it."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from types import TracebackType
from typing import Any, Self, TypeVar

from pebble import ProcessPool

T = TypeVar("T")

_MOST_WORKERS = 16
_TASK_SECONDS = 6 * 3600


class Workers:
    """Started at first use. A task that is cancelled, or that crashes its process, costs only that task."""

    def __init__(self, count: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or min(cores or 1, _MOST_WORKERS)
        self._pool: ProcessPool | None = None
        self._lock = Lock()

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        with self._lock:
            if self._pool is None or not self._pool.active:
                context: Any = multiprocessing.get_context("spawn")
                self._pool = ProcessPool(self.count, initializer=_settle_in, context=context)
            return self._pool.schedule(function, arguments, timeout=_TASK_SECONDS)

    def close(self) -> None:
        with self._lock:
            if self._pool is not None:
                self._pool.stop()
                self._pool.join()
                self._pool = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def _settle_in() -> None:
    """One thread for each worker, at a priority that leaves the labeller its processor."""
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    if hasattr(os, "nice"):
        os.nice(10)

    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
