"""Worker processes on this machine."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any

from loky.backend import resource_tracker as lokys_tracker
from pebble import ProcessPool

from dashboard.workflows.workers.worker_process import set_up_local_worker

_MOST_WORKERS = 16
_TASK_SECONDS = 6 * 3600


class LocalPool:
    """Processes that start at first use. A task that is cancelled, or that crashes its process, costs only that task.

    Each process is a pool of its own, and has one task at a time. Pebble cancels a task by ending the process that it
    last saw with it. In a shared pool, that may have gone on to another task, which would then never end.
    """

    def __init__(self, count: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or min(cores or 1, _MOST_WORKERS)
        self._idle: list[ProcessPool] = []
        self._busy: set[ProcessPool] = set()
        self._ending: list[Thread] = []
        self._lock = Lock()

    def start[T](self, task: Callable[[], T]) -> Future[T]:
        """Give a task to an idle process, and return the future of its result."""
        with self._lock:
            for broken in [pool for pool in self._idle if not pool.active]:
                self._idle.remove(broken)
                self._end(broken)
            while not self._idle or len(self._idle) + len(self._busy) < self.count:
                self._add_process()
            self._busy.add(self._idle[-1])  # The one used last has loaded the most.
            pool = self._idle.pop()
        future = pool.schedule(task, timeout=_TASK_SECONDS)
        future.add_done_callback(partial(self._release, pool))
        return future

    def close(self) -> None:
        """End every process, busy or not, and wait until all are gone."""
        with self._lock:
            for pool in {*self._idle, *self._busy}:
                self._end(pool)
            self._idle, self._busy, ending = [], set(), self._ending
        for thread in ending:
            thread.join()

    def _add_process(self) -> None:
        # Unlike Python's own, loky's processes do not run the user's script again, so that needs no main guard.
        context: Any = multiprocessing.get_context("loky")
        self._idle.insert(
            0, ProcessPool(1, initializer=set_up_local_worker, initargs=[_lifeline()[0]], context=context)
        )
        with _interrupts_held():
            _ = self._idle[0].active  # Asking starts it.

    def _release(self, pool: ProcessPool, future: Future) -> None:
        with self._lock:
            if pool not in self._busy:
                return
            self._busy.remove(pool)
            if future.cancelled():
                self._end(pool)
            else:
                self._idle.append(pool)

    def _end(self, pool: ProcessPool) -> None:
        pool.stop()
        self._ending = [*filter(Thread.is_alive, self._ending), Thread(target=pool.join)]
        self._ending[-1].start()


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """Nothing is sent. The workers hold the reading end, and the system closes the other when this process ends."""
    return multiprocessing.Pipe(duplex=False)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl+C reaches the workers too, and one that is still starting would print a traceback. They inherit this."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    for tracker in (resource_tracker, lokys_tracker):
        tracker.ensure_running()  # Starting one lets interrupts through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
