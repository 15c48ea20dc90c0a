"""A Dask cluster in place of the local pool. Its workers must see the videos and the project at the same paths."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, InvalidStateError
from contextlib import suppress
from typing import Any

from vvad.errors import WorkbenchError
from vvad.extras import require

_CONNECT_SECONDS = 15


class Cluster:
    """The workers of the Dask scheduler at an address.

    The scheduler gives a lost worker's tasks to another. A task that kills several in turn fails alone.
    """

    def __init__(self, address: str) -> None:
        require("A cluster", "Dask", "cluster", "distributed")
        from distributed import Client

        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WorkbenchError(f"No Dask scheduler answers at {address}.") from error
        if not self._client.nthreads():
            logging.getLogger("vvad").warning("Waiting for the cluster's first worker.")
        self._client.wait_for_workers(1)
        threads = self._client.nthreads()
        if max(threads.values()) > 1:
            self.close()
            raise WorkbenchError(
                "Start the cluster's workers with --nthreads 1: a face detector cannot be shared."
            )
        # Twice as many tasks as workers hides the network's delay, and feeds workers that join later.
        self.count = 2 * len(threads)

    def start[T](self, task: Callable[[], T]) -> Future[T]:
        """Send a task to the cluster, and return the future of its result."""
        from distributed import KilledWorker

        outcome: Future[T] = Future()
        remote = self._client.submit(_call, _Opaque(task), pure=False)

        def ended(_: Any) -> None:
            with suppress(InvalidStateError):
                try:
                    outcome.set_result(remote.result())
                except Exception as error:  # noqa: BLE001 - It belongs to whoever waits.
                    outcome.set_exception(
                        BrokenExecutor() if isinstance(error, KilledWorker) or remote.cancelled() else error
                    )

        remote.add_done_callback(ended)
        outcome.add_done_callback(lambda _: remote.release())
        return outcome

    def close(self) -> None:
        """Disconnect from the scheduler. The cluster itself goes on."""
        self._client.close()


class _Opaque:
    """Dask would search a task's arguments for its own collections, and rebuild each dataclass on the way."""

    def __init__(self, task: Callable[[], Any]) -> None:
        self.task = task


def _call(wrapped: _Opaque) -> Any:
    return wrapped.task()
