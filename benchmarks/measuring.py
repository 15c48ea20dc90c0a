"""Clocks, memory and tables for the benchmarks."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
YUNET = DATA.parent / "models" / "face_detection_yunet_2023mar.onnx"


def seconds(action: Callable[[], object]) -> float:
    """Call `action`, and return the seconds that it took by the clock on the wall."""
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


@contextmanager
def peak_megabytes(server: int | None = None) -> Iterator[list[float]]:
    """Watch the memory of the largest process that this one has started, or of a server and its workers.

    Yields a list whose one item is the peak so far, and is final when the block ends.
    """
    peak, over = [0.0], Event()

    def watch() -> None:
        while not over.wait(0.1):
            with suppress(psutil.Error):
                root = psutil.Process(server)
                watched = root.children(recursive=True) + [root] * bool(server)
                sizes = (process.memory_info().rss / 1e6 for process in watched)
                peak[0] = max(peak[0], *sizes, 0)

    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table as Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
