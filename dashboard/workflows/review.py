"""The review queue: a project's stretches in order of how much a look at them is worth."""

import heapq
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.corpus import Item, items_where, with_features
from dashboard.workflows.project import Project
from dashboard.workflows.training import train
from dashboard.workflows.work import Stage, Work
from db.catalogue import OPENABLE, chosen_datasets, in_datasets
from db.lanes import reviewed, segments_near
from db.lineage import holders
from db.models import Track, Video
from db.store import layer_of
from vvad.atomic import replacing
from vvad.errors import WorkbenchError
from vvad.methods import registry
from vvad.methods.doubts import doubts
from vvad.methods.method import Method, score_piece
from vvad.timeline import Label, crop, inside, truth_of

MOST_QUEUED = 300

_CONTEXT_SECONDS = 0.5
_BATCH = 50


def build_queue(project: Project, work: Work, methods: list[str], datasets: list[str] | None = None) -> None:
    """Methods that learn are trained on the project's labels first."""
    created = [registry.create(name) for name in methods]
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets)
        items, seen = items_where(project, session, in_datasets(datasets), OPENABLE), reviewed(session)
    trained = [
        train(project, work, method, datasets) if method.needs_labels else method for method in created
    ]
    sets = list(dict.fromkeys(kind for method in trained for kind in method.feature_sets))
    if not (items := with_features(project, work, items, sets)):
        raise WorkbenchError("There is no face to review in a video that can be read.")
    pieces = [list(own) for _, own in groupby(items, lambda item: (item.video.id, item.piece))]
    batches = [pieces[start : start + _BATCH] for start in range(0, len(pieces), _BATCH)]
    stage = work.stage = Stage("Scoring faces", len(batches))

    def entries() -> Iterator[dict[str, Any]]:
        calls = (
            (trained, [(p[0].indexed, [i.stretch for i in p], project.features(p[0].video)) for p in batch])
            for batch in batches
        )
        for batch, scored in zip(batches, work.map(_score_pieces, calls), strict=True):
            for item, scores in zip((item for piece in batch for item in piece), scored, strict=True):
                yield from _entries(item, scores, seen[item.lane.id])
            stage.count_one()

    best = heapq.nlargest(MOST_QUEUED, entries(), key=lambda entry: entry["worth"])
    with replacing(_path(project)) as draft:
        draft.write_text(
            json.dumps({"key": uuid4().hex, "methods": methods, "entries": best}), encoding="utf-8"
        )


def stored_queue(project: Project) -> dict[str, Any] | None:
    """Less the stretches that have since been reviewed or labelled anew. The rest follow their face's frames."""
    try:
        queue = json.loads(_path(project).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):  # A damaged queue is ordered again, like a deleted one.
        return None
    with project.store.read() as session:
        seen = reviewed(session)

        def as_it_stands(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
            queued = session.get(Track, entry["track"])
            shares = holders(session, queued, entry["start"], entry["stop"]) if queued else {}
            for track, start, stop in ((t, *within) for t, ranges in shares.items() for within in ranges):
                near = segments_near(session, track.id, layer_of(session), entry["from"], entry["to"])
                decided = inside(
                    [*seen[track.id], *((s.start, s.stop) for s in near if s.label == Label.IGNORE)],
                    start,
                    stop,
                )
                if not (track.removed or decided) and np.all(truth_of(near, start, stop) == entry["truth"]):
                    labels = [(s.start, s.stop, s.label) for s in crop(near, entry["from"], entry["to"])]
                    yield entry | {
                        "name": session.get_one(Video, track.video_id).name,
                        "track": track.id,
                        "face": track.number,
                        "start": start,
                        "stop": stop,
                        "labels": labels,
                    }

        return queue | {"entries": [part for entry in queue["entries"] for part in as_it_stands(entry)]}


def _score_pieces(methods: Sequence[Method], pieces: list[tuple]) -> list[NDArray[np.float32]]:
    """For each stretch, a row of scores for each method."""
    by_method = ([own for piece in pieces for own in score_piece(method, *piece)] for method in methods)
    return [np.array(rows) for rows in zip(*by_method, strict=True)]


def _entries(
    item: Item, scores: NDArray[np.float32], seen: list[tuple[int, int]]
) -> Iterator[dict[str, Any]]:
    first, clock = item.stretch.start, item.indexed.clock
    settled = np.zeros(len(item.truth), bool)
    for start, stop in (*seen, *((s.start, s.stop) for s in item.lane.segments if s.label == Label.IGNORE)):
        settled[max(start - first, 0) : max(stop - first, 0)] = True
    edges = clock.edges[first : item.stretch.stop + 1]
    for doubt in doubts(scores, item.truth, settled, edges):
        around = edges[[doubt.start, doubt.stop]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]
        early, late = np.minimum(np.searchsorted(edges, around), len(settled)).tolist()
        yield asdict(doubt) | {
            "video": item.video.id,
            "track": item.lane.id,
            "face": item.lane.number,
            "start": first + doubt.start,
            "stop": first + doubt.stop,
            "from": first + early,
            "to": first + late,
            "truth": int(item.truth[doubt.start]),
            "scores": scores[:, early:late].astype(np.float64).round(2).tolist(),
        }


def _path(project: Project) -> Path:
    return project.cache / "review.json"
