"""One run of a workflow: its way to the workers, its progress, its problems, and the means to cancel it."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock
from typing import Any

from pebble import ProcessExpired

from dashboard.workflows.workers import Workers
from vvad.errors import BadFileError, StoreUnavailableError, WorkbenchError, printable
from vvad.tasks import Executor, Report


class CancelledError(Exception):
    """The work was cancelled. It is raised at the workflow's next check."""


class WorkerLostError(WorkbenchError):
    """A worker process crashed, hung or ran out of memory while it had a task."""


class Work(Executor):
    """One run of a workflow. It does the tasks on the workers, and holds the progress and what went wrong.

    A file that fails is reported, and the others carry on.

    Parameters
    ----------
    workers : Workers
        The processes that do the tasks. Several runs may share them.
    on_problem : callable, optional
        It is called with a line for each thing that went wrong without stopping the rest.
    on_note : callable, optional
        It is called with a line for each thing that is no fault, but that the user should know.

    Attributes
    ----------
    stage : Stage
        The step that the workflow is at, with the share of it that is done.
    problems, notes : list of str
        Those lines so far.
    """

    def __init__(
        self,
        workers: Workers,
        *,
        on_problem: Callable[[str], None] = lambda line: None,
        on_note: Callable[[str], None] = lambda line: None,
    ) -> None:
        super().__init__()
        self.workers = workers
        self.started = False
        self.notes: list[str] = []
        self._on_problem = on_problem
        self._on_note = on_note
        self._cancelled = Event()
        self._lock = Lock()

    def cancel(self) -> None:
        """Make the workflow raise `CancelledError` at its next check. Any thread may call this."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise `CancelledError` if the work has been cancelled."""
        if self._cancelled.is_set():
            raise CancelledError

    def problem(self, line: str) -> None:
        """Report something that went wrong without stopping the rest."""
        self.problems.append(line)
        self._on_problem(line)

    def note(self, line: str) -> None:
        """Tell the user of something that is no fault, but that they would not otherwise know."""
        self.notes.append(line)
        self._on_note(line)

    @contextmanager
    def holding(self, folder: Path) -> Iterator[None]:
        """Wait, unless cancelled, until no other work in any process holds this folder, and then hold it."""
        from filelock import (
            FileLock,
            Timeout,
        )  # It is slow to import, and every command starts with this module.

        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        while not lock.is_locked:
            self.check()
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
        try:
            yield
        finally:
            lock.release()

    def map[T](self, function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> Iterator[T]:
        """Call `function` on the workers with each list of arguments, and yield the results in order.

        Only a few calls are queued at a time, so that other work gets its turn.
        """
        queued: deque[Future[T]] = deque()
        try:
            for arguments in calls:
                self.check()
                queued.append(self.workers.submit(function, *arguments))
                if len(queued) > self.workers.count:
                    yield self._first_result(queued)
            while queued:
                yield self._first_result(queued)
        finally:
            for future in queued:
                future.cancel()

    def each[T, R](
        self, title: str, function: Callable[[T, Report], R], subjects: Sequence[tuple[T, str, float]]
    ) -> list[R | None]:
        """Call `function` on several subjects at once, each listed with its name and its weight in the progress.

        The results are returned in order. A subject that fails is reported by name and gives None; the others carry on.
        """
        stage = self.begin(title, len(subjects))
        total = sum(weight for _, _, weight in subjects) or 1

        def attempt(entry: tuple[T, str, float]) -> R | None:
            subject, name, weight = entry
            done = 0.0

            def report(share: float) -> None:
                nonlocal done
                with self._lock:
                    stage.report(stage.share + (share - done) * weight / total)
                    done = share

            self.check()
            try:
                return function(subject, report)
            except CancelledError, StoreUnavailableError:
                raise
            except Exception as error:  # noqa: BLE001 - No file may stop the others.
                self.problem(
                    str(error) if isinstance(error, BadFileError) else f"{printable(name)}: {explain(error)}"
                )
                return None
            finally:
                report(1)
                with self._lock:
                    stage.finished += 1

        with ThreadPoolExecutor(self.workers.count + 1) as threads:
            try:
                return list(threads.map(attempt, subjects))
            except BaseException:
                self.cancel()
                raise

    def _first_result[T](self, queued: deque[Future[T]]) -> T:
        while not wait([queued[0]], timeout=0.1).done:
            self.check()
        try:
            return queued.popleft().result()
        except (ProcessExpired, BrokenExecutor, TimeoutError) as error:
            raise WorkerLostError("the worker process crashed, hung or ran out of memory") from error


def explain(error: Exception) -> str:
    """Return any fault as one line for a user. One that is ours is also logged in full."""
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{printable(str(error.filename))}: {error.strerror}" if error.filename else error.strerror
    logging.getLogger("vvad.faults").error("Unexpected fault", exc_info=error)
    return printable(f"unexpected {type(error).__name__}: {error}")[:300]
