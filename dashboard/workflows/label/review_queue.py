"""The review queue: a project's stretches in order of how much a look at them is worth."""

import heapq
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.label.queue_entries import MOST_QUEUED, ReviewQueue, ScoredEntry, StoredEntry
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from db.queries.catalogue import chosen_datasets
from db.queries.filters import in_datasets
from db.queries.lanes import reviewed, segments_near
from db.queries.lineage import holders
from db.queries.rows import find_track, get_video
from vvad.atomic import replacing
from vvad.errors import WorkbenchError
from vvad.methods import registry
from vvad.methods.review_candidates import find_review_candidates
from vvad.samples import (
    LabelledStretch,
    by_piece,
    feature_sets_of,
    score_stretches,
    stretches_of,
    with_features,
)
from vvad.timeline import Label, crop, inside, truth_of

_CONTEXT_SECONDS = 0.5
_BATCH = 50


def build_queue(project: Project, work: Work, methods: list[str], datasets: list[str] | None = None) -> None:
    """Score the datasets' faces, and store the stretches most worth a look.

    Methods that learn are trained on the project's labels first.
    """
    created = [registry.create(name) for name in methods]
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets, layer=project.layer)
        videos, settled = tracked_videos(project, session, in_datasets(datasets)), reviewed(session)
    for track, labels in (entry for video in videos for entry in video.labels.items()):
        settled[track] += [(s.start, s.stop) for s in labels if s.label == Label.IGNORE]
    trained = [
        train(project, work, method, datasets) if method.needs_labels else method for method in created
    ]
    if not (pieces := by_piece(with_features(stretches_of(videos), feature_sets_of(trained), work))):
        raise WorkbenchError("There is no face to review in a video that can be read.")
    batches = [list(chain(*pieces[start : start + _BATCH])) for start in range(0, len(pieces), _BATCH)]
    stage = work.begin("Scoring faces", len(batches))

    def entries() -> Iterator[StoredEntry]:
        calls = ((trained, batch) for batch in batches)
        for batch, scored in zip(batches, work.map(score_stretches, calls), strict=True):
            for stretch, scores in zip(batch, scored, strict=True):
                yield from _entries(stretch, scores, settled[stretch.track])
            stage.count_one()

    best = heapq.nlargest(MOST_QUEUED, entries(), key=lambda entry: entry["worth"])
    with replacing(_path(project)) as draft:
        draft.write_text(
            json.dumps({"key": uuid4().hex, "methods": methods, "entries": best}), encoding="utf-8"
        )


def stored_queue(project: Project) -> ReviewQueue | None:
    """Return the queue, less the stretches that have since been reviewed or labelled anew, or None if there is none.

    The other stretches follow their face's frames through splits and merges.
    """
    try:
        queue = json.loads(_path(project).read_text(encoding="utf-8"))
    except FileNotFoundError, ValueError:  # A damaged queue is ordered again, like a deleted one.
        return None
    with project.store.read() as session:
        seen = reviewed(session)

        def as_it_stands(entry: StoredEntry) -> Iterator[ScoredEntry]:
            queued = find_track(session, entry["track"])
            shares = holders(session, queued, entry["start"], entry["stop"]) if queued else {}
            for track, start, stop in ((t, *within) for t, ranges in shares.items() for within in ranges):
                near = segments_near(session, track.id, project.layer, entry["from"], entry["to"])
                decided = inside(
                    [*seen[track.id], *((s.start, s.stop) for s in near if s.label == Label.IGNORE)],
                    start,
                    stop,
                )
                if not (track.removed or decided) and np.all(truth_of(near, start, stop) == entry["truth"]):
                    labels = [(s.start, s.stop, s.label) for s in crop(near, entry["from"], entry["to"])]
                    yield {
                        **entry,
                        "name": get_video(session, track.video_id).name,
                        "track": track.id,
                        "face": track.number,
                        "start": start,
                        "stop": stop,
                        "labels": labels,
                    }

        return queue | {"entries": [part for entry in queue["entries"] for part in as_it_stands(entry)]}


def _entries(
    stretch: LabelledStretch, scores: NDArray[np.float32], seen: list[tuple[int, int]]
) -> Iterator[StoredEntry]:
    first, edges, settled = stretch.start, stretch.edges, np.zeros(len(stretch.truth), bool)
    for start, stop in seen:
        settled[max(start - first, 0) : max(stop - first, 0)] = True
    for doubt in find_review_candidates(scores, stretch.truth, settled, edges):
        around = edges[[doubt.start, doubt.stop]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]
        early, late = np.minimum(np.searchsorted(edges, around), len(settled)).tolist()
        yield {
            "reason": doubt.reason,
            "worth": doubt.worth,
            "video": stretch.listing.id,
            "track": stretch.track,
            "face": stretch.face,
            "start": first + doubt.start,
            "stop": first + doubt.stop,
            "from": first + early,
            "to": first + late,
            "truth": int(stretch.truth[doubt.start]),
            "scores": scores[:, early:late].astype(np.float64).round(2).tolist(),
        }


def _path(project: Project) -> Path:
    return project.cache / "review.json"
