"""The processes that do all heavy work, here or on a cluster, and the order in which tasks get to them."""

import pickle
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, InvalidStateError
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from threading import RLock
from types import TracebackType
from typing import Any, Protocol, Self

from dashboard.workflows.workers.local_pool import LocalPool
from dashboard.workflows.workers.worker_process import PackedCall, preload

VIDEO_IN_HAND: ContextVar[int | None] = ContextVar("subject", default=None)
"""The id of the video that this thread's tasks are for."""

_MOST_WATCHED = 16


class Backend(Protocol):
    """Processes that can run `count` tasks at a time, on this machine or on a cluster."""

    count: int

    def start[T](self, task: Callable[[], T]) -> Future[T]:
        """Start a task, and return the future of its result."""

    def close(self) -> None:
        """End the tasks that are running, and let go of the processes."""


@dataclass(eq=False)
class _Task:
    call: PackedCall
    subject: int | None
    outcome: Future


class Workers:
    """The processes that do the heavy work. They start at first use, and end with `close` or a `with` block.

    Tasks wait here, and not in the pool, so that those for a video that somebody is looking at can go first.

    Parameters
    ----------
    count : int, optional
        How many processes to run on this machine. By default there is one for each core, up to 16.
    scheduler : str, optional
        The address of a Dask scheduler, whose cluster does the work instead.
    """

    def __init__(self, count: int | None = None, *, scheduler: str | None = None) -> None:
        if scheduler:
            from dashboard.workflows.workers.cluster import Cluster

        self.backend: Backend = Cluster(scheduler) if scheduler else LocalPool(count)
        self._waiting: list[_Task] = []
        self.used = False
        self._running = 0
        self._watched: list[int] = []
        self._lock = RLock()

    @property
    def count(self) -> int:
        """Return how many tasks can run at a time."""
        return self.backend.count

    def preload(self, module: str) -> None:
        """Start the workers on importing what their tasks will need, while this process imports its own."""
        for _ in range(self.count):
            self.submit(preload, module)
        self.used = False

    def prioritise(self, video: int) -> None:
        """Let the tasks for the video with this id go ahead of all others that are waiting."""
        with self._lock:
            self._watched = [video, *(other for other in self._watched[:_MOST_WATCHED] if other != video)]

    def submit[T](self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Queue a call, and return the future of its result."""
        task = _Task(PackedCall.of(function, arguments), VIDEO_IN_HAND.get(), Future())
        with self._lock:
            self._waiting.append(task)
            self.used = True
            self._dispatch()
        return task.outcome

    def close(self) -> None:
        """Drop the tasks that are waiting, and end those that are running."""
        with self._lock:
            self._waiting.clear()
        self.backend.close()
        self._running = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def _dispatch(self) -> None:
        ranks = {video: rank for rank, video in enumerate(self._watched)}
        while self._waiting and self._running < self.count:
            task = min(self._waiting, key=lambda task: ranks.get(task.subject or 0, len(ranks)))
            self._waiting.remove(task)
            if not task.outcome.cancelled():
                started = self.backend.start(task.call)
                self._running += 1
                task.outcome.add_done_callback(partial(_pass_on_cancel, started))
                started.add_done_callback(partial(self._ended, task))

    def _ended(self, task: _Task, started: Future) -> None:
        with self._lock:
            self._running -= 1
            self._dispatch()
        with suppress(InvalidStateError):
            try:
                result = pickle.loads(started.result())
            except CancelledError:
                task.outcome.set_exception(BrokenExecutor())
            except BaseException as error:  # noqa: BLE001 - It belongs to whoever waits.
                task.outcome.set_exception(error)
            else:
                task.outcome.set_result(result)


def _pass_on_cancel(started: Future, outcome: Future) -> None:
    if outcome.cancelled():
        started.cancel()
