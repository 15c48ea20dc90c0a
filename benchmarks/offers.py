"""How often a name from another video is offered rightly and wrongly, and how long that takes in a large project."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.measuring import DATA, YUNET, print_table
from benchmarks.people import STAND_IN
from dashboard.workflows.label.speaker_offers import speaker_offers
from dashboard.workflows.project import Project
from db.models import BoxRun, Dataset, Speaker, Track, Video
from vvad.faces.portrayal import Portrayal
from vvad.faces.portrayal_files import portrayal_file, save_portrayals
from vvad.people.recognising import Likeness, likeness_of, recognise
from vvad.tracked import TrackedVideo

_DRAWS = 20
_VIDEOS = 5000


def likenesses(clips: Iterable[tuple[str, Path]]) -> list[tuple[str, Likeness]]:
    """Return who is in each clip, with their likeness."""
    tracked = ((who, TrackedVideo.track(clip, YUNET, person_model=STAND_IN)) for who, clip in clips)
    return [
        (who, seen) for who, video in tracked if (seen := likeness_of(video.portrayals.values())) is not None
    ]


def accuracy_rows(corpus: str, clips: list[tuple[str, Likeness]]) -> Iterator[list[object]]:
    """Ask about each clip, with one other clip of each of a few or of all people named: with its own, and without."""
    random = np.random.default_rng(0)
    names, people = np.unique([who for who, _ in clips], return_inverse=True)
    vectors = np.array([likeness for _, likeness in clips])
    for others in (0, 3, len(names) - 1):
        counts: Counter[str] = Counter()
        for clip in np.repeat(np.arange(len(clips)), _DRAWS):
            own = np.setdiff1d(np.flatnonzero(people == people[clip]), clip)
            rest = random.permutation(np.setdiff1d(people, people[clip]))[: others + 1]
            rows = [random.choice(np.flatnonzero(people == person)) for person in rest]
            offered = recognise({1: vectors[clip]}, {1: []}, people[rows], vectors[rows])
            counts["offered to a stranger" if offered else "none"] += 1
            if len(own):
                rows = [*rows[:others], random.choice(own)]
                offered = recognise({1: vectors[clip]}, {1: []}, people[rows], vectors[rows])
                counts["missed" if not offered else "right" if offered[1] == people[clip] else "wrong"] += 1
        known = [counts[outcome] for outcome in ("right", "wrong", "missed")]
        yield [corpus, others + 1, *known, counts["offered to a stranger"], len(clips) * _DRAWS]


def timing_rows() -> Iterator[list[object]]:
    """Yield the processor time of the first and of a later request, where each video has a speaker of its own."""
    vectors = np.random.default_rng(0).normal(size=(_VIDEOS + 1, 128)).astype(np.float32)
    vectors[-1] = vectors[7]
    with TemporaryDirectory() as folder:
        project, ids = Project(folder), range(1, _VIDEOS + 2)
        with project.store.write() as session:
            session.add_all([Dataset(id=1, name="", root=Path()), *(Speaker(id=n, name=str(n)) for n in ids)])
            session.flush()
            file = {"dataset_id": 1, "path": Path(), "fingerprint": "", "size": 0, "modified_ns": 0}
            session.add_all(videos := [Video(id=n, name=str(n), **file) for n in ids])
            session.flush()
            session.add_all(
                Track(id=n, video_id=n, number=1, person=1, speaker_id=n if n <= _VIDEOS else None)
                for n in ids
            )
            session.flush()
            session.add_all(BoxRun(track_id=n, start=0, stop=1, boxes=np.ones((1, 4))) for n in ids)
        for video, vector in zip(videos, vectors, strict=True):
            portrayal = Portrayal(1, np.zeros(1176, np.float32), vector / np.linalg.norm(vector), 1)
            path = portrayal_file(project.video_cache(video), "model")
            save_portrayals(path, {video.id: [(0, 1)]}, {video.id: portrayal})
        for request in ("first", "later"):
            began = time.process_time()
            offers = speaker_offers(project, ids[-1])
            yield [_VIDEOS, request, time.process_time() - began, offers == {1: "8"}]
        project.store.close()


def corpus_rows() -> Iterator[list[object]]:
    """Yield the rows for GRID, whose clips of a speaker are from one sitting, and for PEDFE, whose people grimace."""
    grid = ((clip.parent.name, clip) for clip in sorted(DATA.glob("grid/*/*.*")))
    yield from accuracy_rows("GRID", likenesses(grid))
    pedfe = ((clip.name.split("_")[0], clip) for clip in sorted(DATA.glob("expressions/silent/pedfe-*")))
    yield from accuracy_rows("PEDFE", likenesses(pedfe))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    titles = ["clips", "named speakers", "right", "wrong", "missed", "offers to strangers", "strangers"]
    tables = {
        "accuracy": (titles, corpus_rows()),
        "timing": (["videos", "request", "processor seconds", "right"], timing_rows()),
    }
    for name in sys.argv[1:] or tables:
        print_table(*tables[name])
        print()
