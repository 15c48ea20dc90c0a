"""Running a workflow in a terminal: progress and problems on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from tqdm import tqdm

from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
_LOG_SECONDS = 5.0


def complain(line: str) -> None:
    """Print a problem on standard error, above any progress bar."""
    tqdm.write(f"vvad: {line}", file=sys.stderr)


def _tell(line: str) -> None:
    tqdm.write(line, file=sys.stderr)


class Notices(logging.Handler):
    """The product's warnings as single lines. Tracebacks show only if VVAD_DEBUG is set."""

    def __init__(self, *, tracebacks: bool) -> None:
        super().__init__(logging.WARNING)
        self._tracebacks = tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        """Print the record, unless it holds a traceback and those are not wanted."""
        if self._tracebacks or not record.exc_info:
            complain(self.format(record))


@contextmanager
def terminal_work(workers: Workers) -> Iterator[Work]:
    """Give a `Work` whose progress, problems and notes go to standard error."""
    with showing_progress(work := Work(workers, on_problem=complain, on_note=_tell)):
        yield work


@contextmanager
def showing_progress(work: Work) -> Iterator[None]:
    """Show the work's progress on standard error until the block ends."""
    over = Event()
    watcher = Thread(target=_show if sys.stderr.isatty() else _log, args=(work, over), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


def _show(work: Work, over: Event) -> None:
    with tqdm(total=1, bar_format=_BAR, leave=False, dynamic_ncols=True, delay=0.3, miniters=0) as bar:
        while not over.wait(0.2):
            bar.set_description_str(work.stage.title, refresh=False)
            bar.set_postfix_str(work.stage.detail, refresh=False)
            bar.update(min(work.stage.share, 1) - bar.n)


def _log(work: Work, over: Event) -> None:
    """Where standard error is a file, a line now and then."""
    while not over.wait(_LOG_SECONDS):
        print(f"{work.stage.title}: {work.stage.share:.0%} {work.stage.detail}", file=sys.stderr, flush=True)
