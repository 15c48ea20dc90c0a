"""What grouping adds to `add`, on a programme with a shot every 2.4 seconds, of a quarter of an hour and of an hour.

With a folder and a number of minutes, it measures that length alone and leaves the project there.
"""

import multiprocessing
import os
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.labeller import repeated
from benchmarks.measuring import DATA, YUNET, print_table
from benchmarks.people import STAND_IN
from benchmarks.programmes import cut_programme
from dashboard.workflows.add import add, grouping, preparing
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from db.queries.lanes import unlabelled_lanes
from vvad.faces.portrayal import Portrait, Portrayal

_SHOT_FRAMES = 60
_SHOTS, _MINUTES = 75, 3
"""Of the programme that is repeated."""
_PARTS: dict[str, list[tuple[object, str]]] = {
    "portraits": [(Portrait, "of")],
    "palettes and embeddings": [(Portrayal, "of")],
    "clustering": [(grouping, "regroup")],
    "storing": [
        (preparing, "store_placings"),
        *((grouping, name) for name in ("roster_of", "load_portrayals", "save_portrayals")),
    ],
}


class _WorkHere(Work):
    """Does its tasks in this process, where their parts can be timed."""

    def map[T](self, function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> Iterator[T]:
        return starmap(function, calls)


def _timed(function: Callable[..., object], part: str, spent: dict[str, float]) -> Callable[..., object]:
    def call(*arguments: object, **options: object) -> object:
        began = time.thread_time()
        result = function(*arguments, **options)
        spent[part] += time.thread_time() - began
        return result

    return call


def measure(video: Path, folder: Path) -> list[object]:
    """Add the video with YuNet and the stand-in embedder, and return the row of figures. Times are the processor's."""
    os.environ.update(VVAD_FACE_MODEL=str(YUNET), VVAD_PERSON_MODEL=str(STAND_IN))
    cv2.setNumThreads(1)
    project, spent = Project(folder), dict.fromkeys(_PARTS, 0.0)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        for part, functions in _PARTS.items():
            for owner, name in functions:
                stack.enter_context(patch.object(owner, name, _timed(getattr(owner, name), part, spent)))
        work, began = _WorkHere(stack.enter_context(Workers(1)), on_problem=print), time.process_time()
        (added,) = add(project, work, [video])
        whole = time.process_time() - began
    with project.store.read() as session:
        people = Counter(lane.person for lane in unlabelled_lanes(session, added))
    project.store.close()
    share, peak = (
        sum(spent.values()) / (whole - sum(spent.values())),
        resource.getrusage(resource.RUSAGE_SELF),
    )
    row = [people.total(), len(people), round(whole), *spent.values(), f"{share:.1%}"]
    return [*row, round(peak.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))]


def rows(folder: Path, lengths: Sequence[int]) -> Iterator[list[object]]:
    """Yield a row for each length in minutes, measured in a new process."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (clip := folder / "programme.mp4").exists():
        speakers = sorted(path.name for path in (DATA / "grid").iterdir())
        cut_programme(clip, speakers, 21, _SHOTS, (_SHOT_FRAMES, _SHOT_FRAMES + 1))
    for minutes in lengths:
        times = minutes // _MINUTES
        video = repeated(clip, folder / f"{minutes}-minutes.mp4", times)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield [minutes, times * _SHOTS, *process.submit(measure, video, folder / str(minutes)).result()]


if __name__ == "__main__":
    titles = ["minutes", "shots", "tracks", "people", "add, s", *(f"{part}, s" for part in _PARTS)]
    with TemporaryDirectory() as scratch:
        kept, *lengths = sys.argv[1:] or (scratch, "15", "60")
        print_table([*titles, "grouping adds", "peak MB"], rows(Path(kept), list(map(int, lengths))))
