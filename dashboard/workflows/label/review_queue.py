"""The review queue: a project's stretches in order of how much a look at them is worth."""

import heapq
import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.label.queue_entries import (
    MOST_QUEUED,
    OtherSpeaker,
    ReviewQueue,
    ScoredEntry,
    StoredEntry,
)
from dashboard.workflows.label.suggestions import was_scored
from dashboard.workflows.label.unaccepting import standing_batch
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from db.models import TrackKind
from db.queries.catalogue import chosen_datasets, video_files
from db.queries.filters import among_videos, in_datasets, is_video
from db.queries.lanes import Lane, lanes, reviewed, segments_near, unlabelled_lanes
from db.queries.lineage import holders
from db.queries.rows import find_track, get_video, off_screen_track
from db.store import Session
from vvad.atomic import replacing
from vvad.errors import WorkbenchError
from vvad.formats.naming import tier_name
from vvad.methods import registry
from vvad.methods.review_candidates import (
    OF_ACCEPTED_LABELS,
    Mask,
    Reason,
    find_review_candidates,
    overlapping_speech,
)
from vvad.samples import (
    LabelledStretch,
    by_piece,
    feature_sets_of,
    score_stretches,
    stretches_of,
    with_features,
)
from vvad.timeline import Label, Origin, Segment, crop, inside, truth_of

_CONTEXT_SECONDS = 0.5
_BATCH = 50


def build_queue(
    project: Project,
    work: Work,
    methods: list[str],
    datasets: list[str] | None = None,
    videos: Sequence[int] = (),
    *,
    scored_only: bool = False,
) -> None:
    """Score the faces of the videos with these ids, or else of the datasets, and store the stretches most worth a look.

    Methods that learn are trained on the datasets' labels first. With `scored_only`, a video that has never had
    suggestions is left out, since measuring it would take long.
    """
    created = [registry.create(name) for name in methods]
    batch, _ = standing_batch(project)
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets, layer=project.layer)
        where = among_videos(videos) if videos else in_datasets(datasets)
        loaded, seen = tracked_videos(project, session, where), reviewed(session)
        if scored_only:
            scored = {video.id for video in video_files(session, where) if was_scored(project, video)}
            loaded = [video for video in loaded if video.listing.id in scored]
    labels = {track: segments for video in loaded for track, segments in video.labels.items()}
    trained = [
        train(project, work, method, datasets) if method.needs_labels else method for method in created
    ]
    pieces = by_piece(with_features(stretches_of(loaded), feature_sets_of(trained), work))
    if not pieces and not scored_only:
        raise WorkbenchError("There is no face to review in a video that can be read.")
    batches = [list(chain(*pieces[start : start + _BATCH])) for start in range(0, len(pieces), _BATCH)]
    stage, found = work.begin("Scoring faces", len(batches)), 0
    hearing = any(method.hears for method in trained)
    overlap_in = lru_cache(1)(partial(_overlap, project))  # The stretches come video by video.

    def entries() -> Iterator[StoredEntry]:
        nonlocal found
        calls = ((trained, stretches) for stretches in batches)
        for stretches, rows in zip(batches, work.map(score_stretches, calls), strict=True):
            for stretch, scores in zip(stretches, rows, strict=True):
                overlap = overlap_in(stretch.listing.id, len(stretch.video.clock))
                # A method that hears is right to score inaudible lips low, so that is no doubt.
                settled = [*seen[stretch.track], *((s.start, s.stop) for s in stretch.inaudible if hearing)]
                for entry in _entries(stretch, scores, labels[stretch.track], settled, overlap):
                    found += 1
                    yield entry
            stage.count_one()

    best = heapq.nlargest(MOST_QUEUED, entries(), key=lambda entry: entry["worth"])
    queue = {"key": uuid4().hex, "methods": methods, "batch": batch, "more": found - len(best)}
    with replacing(_path(project)) as draft:
        draft.write_text(json.dumps(queue | {"entries": best}), encoding="utf-8")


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

        @cache
        def tracks_of(video: int) -> dict[int, Lane]:
            return {lane.id: lane for lane in unlabelled_lanes(session, video)}

        def as_it_stands(entry: StoredEntry) -> Iterator[ScoredEntry]:
            queued, reason = find_track(session, entry["track"]), entry.get("reason")
            shares = holders(session, queued, entry["start"], entry["stop"]) if queued else {}
            for track, start, stop in ((t, *within) for t, ranges in shares.items() for within in ranges):
                near = segments_near(session, track.id, project.layer, entry["from"], entry["to"])
                decided = inside([*seen[track.id], *_ignored(near)], start, stop)
                if track.removed or decided or np.any(truth_of(near, start, stop) != entry["truth"]):
                    continue
                redrawn = any(s.origin != Origin.ACCEPTED for s in crop(near, start, stop))
                if reason in OF_ACCEPTED_LABELS and redrawn:
                    continue
                tracks = tracks_of(track.video_id)
                lane = tracks[track.id]
                standing: ScoredEntry = {
                    **entry,
                    "name": get_video(session, track.video_id).name,
                    "track": track.id,
                    "face": track.number,
                    "who": tier_name(lane.person, lane.speaker),
                    "start": start,
                    "stop": stop,
                    "labels": _shown(near, entry),
                    "others": [],
                }
                if reason == Reason.OVERLAP:
                    standing["others"] = list(_other_speakers(session, project.layer, tracks, standing))
                if reason != Reason.OVERLAP or standing["others"]:
                    yield standing

        entries = [part for entry in queue["entries"] for part in as_it_stands(entry)]
    return {"batch": "", "more": 0} | queue | {"entries": entries}


def _overlap(project: Project, video: int, frames: int) -> Mask:
    """Say in which frames two people speak. A label on the whole frame may be anybody's, so it counts for nobody."""
    with project.store.read() as session:
        tracks = lanes(session, is_video(video), layer=project.layer)
    people = (track for track in tracks if track.kind != TrackKind.WHOLE_FRAME)
    return overlapping_speech(((track.person, s) for track in people for s in track.segments), frames)


def _other_speakers(
    session: Session, layer: int, tracks: dict[int, Lane], entry: ScoredEntry
) -> Iterator[OtherSpeaker]:
    """Yield the tracks of other people that are labelled speaking during the entry."""
    own, start, stop = tracks[entry["track"]], entry["start"], entry["stop"]
    for other in tracks.values():
        unseen = other.kind == TrackKind.OFF_SCREEN
        in_view = other.kind == TrackKind.FACE and any(a < stop and b > start for a, b in other.present)
        if other.person != own.person and (unseen or in_view):
            near = segments_near(session, other.id, layer, entry["from"], entry["to"])
            if any(s.label == Label.SPEAKING for s in crop(near, start, stop)):
                shared = off_screen_track(session, other.video_id) if unseen else None
                who = tier_name(None if shared and shared.id == other.id else other.person, other.speaker)
                yield {"track": other.id, "who": who, "labels": _shown(near, entry)}


def _entries(
    stretch: LabelledStretch,
    scores: NDArray[np.float32],
    labels: Sequence[Segment],
    seen: list[tuple[int, int]],
    overlap: Mask,
) -> Iterator[StoredEntry]:
    first, edges = stretch.start, stretch.edges

    def frames_in(ranges: list[tuple[int, int]]) -> Mask:
        mask = np.zeros(len(stretch.truth), bool)
        for start, stop in ranges:
            mask[max(start - first, 0) : max(stop - first, 0)] = True
        return mask

    speech = frames_in([(s.start, s.stop) for s in labels if s.label == Label.SPEAKING])
    for doubt in find_review_candidates(
        scores,
        stretch.truth,
        edges,
        settled=frames_in([*seen, *_ignored(labels)]),
        accepted=frames_in([(s.start, s.stop) for s in labels if s.origin == Origin.ACCEPTED]),
        overlapping=speech & overlap[first : stretch.stop],
    ):
        around = edges[[doubt.start, doubt.stop]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]
        early, late = np.minimum(np.searchsorted(edges, around), len(speech)).tolist()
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


def _ignored(labels: Sequence[Segment]) -> list[tuple[int, int]]:
    return [(s.start, s.stop) for s in labels if s.label == Label.IGNORE]


def _shown(labels: list[Segment], entry: StoredEntry) -> list[tuple[int, int, Label]]:
    return [(s.start, s.stop, s.label) for s in crop(labels, entry["from"], entry["to"])]


def _path(project: Project) -> Path:
    return project.cache / "review.json"
