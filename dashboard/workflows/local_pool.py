"""Worker processes on this machine."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from pebble import ProcessPool

from dashboard.workflows.worker import settle_in

T = TypeVar("T")

_MOST_WORKERS = 16
_TASK_SECONDS = 6 * 3600


class LocalPool:
    """Started at first use. A task that is cancelled, or that crashes its process, costs only that task."""

    def __init__(self, count: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or min(cores or 1, _MOST_WORKERS)
        self._pool: ProcessPool | None = None

    def start(self, task: Callable[[], T]) -> Future[T]:
        if self._pool is not None and self._pool.active:
            return self._pool.schedule(task, timeout=_TASK_SECONDS)
        context: Any = multiprocessing.get_context("spawn")
        self._pool = ProcessPool(self.count, initializer=settle_in, context=context)
        with _interrupts_held():
            return self._pool.schedule(task, timeout=_TASK_SECONDS)

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()
            pool.join()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl+C reaches the workers too, and one that is still starting would print a traceback. They inherit this."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Starting it lets interrupts through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
