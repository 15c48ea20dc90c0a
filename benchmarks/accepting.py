"""How much of the suggestions each confidence accepts, how much of that is wrong, and what accepting costs."""

import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from shutil import copy

import numpy as np

from benchmarks.measuring import DATA, YUNET, print_table
from dashboard.workflows.add import add
from dashboard.workflows.label.accepting import accept
from dashboard.workflows.label.suggestions import store_suggestions
from dashboard.workflows.label.unaccepting import undo_accepting
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from db.history.operations import SetBoxes, add_track
from db.models import TrackKind
from db.queries.rows import get_video
from vvad.methods.decisions import confidence_of, segments_from_scores
from vvad.methods.registry import DEFAULT_CONFIDENCE, create
from vvad.methods.review_candidates import find_review_candidates
from vvad.timeline import UNSCORED, FrameClock, truth_of
from vvad.tracks import Curve

SETS = {"GRID": "grid", "VVAD-LRS3": "vvad-lrs3", "silent expressions": "expressions"}
CONFIDENCES = (0, 0.7, 0.8, 0.85, 0.9, 0.95)
TRACKS, TRACK_FRAMES = 1700, 53

Face = tuple[FrameClock, Curve, np.ndarray]
"""A face's clock and scores, and the truth of the frames that those cover."""


def scored_faces(folder: Path, work: Work, videos: Path) -> list[Face]:
    """Add the labelled videos, and score each with the encoder that never saw it."""
    project, method = Project(folder), create("lips")
    add(project, work, [videos])
    with project.store.read() as session:
        tracked = tracked_videos(project, session)
    return [
        (video.video.clock, curve, truth_of(video.labels[track], curve.start, curve.stop))
        for video in tracked
        for track, curve in video.score(method, work.map).items()
    ]


def tally(faces: list[Face], confidence: float) -> Counter[str]:
    """Count the labelled frames that are suggested, accepted, wrongly accepted, and queued after being accepted."""
    frames = Counter[str]()
    for clock, curve, truth in faces:
        sure = [s for s in segments_from_scores(curve, clock) if confidence_of(s, curve) >= confidence]
        labels, edges = truth_of(sure, curve.start, curve.stop), clock.edges[curve.start : curve.stop + 1]
        known, queued, none = truth != UNSCORED, np.zeros(len(truth), bool), np.zeros(len(truth), bool)
        accepted = labels != UNSCORED
        for doubt in find_review_candidates(
            curve.values[None], labels, edges, settled=none, accepted=accepted, overlapping=none
        ):
            queued[doubt.start : doubt.stop] = True
        wrong = accepted & (labels != truth)
        masks = {"suggested": ~np.isnan(curve.values), "accepted": accepted, "wrong": wrong}
        masks |= {"queued": accepted & queued, "wrong and queued": wrong & queued}
        frames.update({name: int(np.sum(mask & known)) for name, mask in masks.items()})
    return frames


def time_a_long_video(folder: Path, work: Work) -> None:
    """Print the times of accepting and undoing in an hour of short tracks, whose scores are made up and stored."""
    project, random = Project(folder), np.random.default_rng(0)
    (video_id,) = add(project, work, [Path(copy(min(DATA.glob("grid/s1/*.*")), folder))])
    with project.store.write() as session:
        video, curves = get_video(session, video_id), {}
        video.frame_count = TRACKS * TRACK_FRAMES
        video.ticks, video.tick_seconds = np.arange(video.frame_count + 1), "1/25"
        for start in range(0, video.frame_count, TRACK_FRAMES):
            track = add_track(session, video_id, TrackKind.FACE, None, removed=False).id
            SetBoxes(track, start, np.full((TRACK_FRAMES, 4), 50, np.float32)).apply(session)
            scores = np.repeat(random.choice([0.05, 0.3, 0.95], 4), 14)[:TRACK_FRAMES]
            curves[track] = Curve(start, scores.astype(np.float32))
        store_suggestions(project, video, "lips", curves)
    began = time.process_time()
    print(accept(project, work, key="timed", source="lips", confidence=DEFAULT_CONFIDENCE))
    accepted = time.process_time()
    undo_accepting(project, work)
    print(
        f"{TRACKS:,} tracks in one video: accepting takes {accepted - began:.1f} s of processor time, "
        f"and undoing {time.process_time() - accepted:.1f} s."
    )


def main(scratch: Path) -> None:
    """Print the table of confidences, what the queue finds among accepted labels, and the timings."""
    os.environ["VVAD_FACE_MODEL"] = str(YUNET)
    with Workers() as workers:
        work = Work(workers, on_problem=print)
        sets = [scored_faces(scratch / name, work, DATA / name) for name in SETS.values()]
        counts = {confidence: [tally(faces, confidence) for faces in sets] for confidence in CONFIDENCES}
        print_table(
            ["confidence: accepted / wrong", *SETS],
            (
                [
                    least,
                    *(
                        f"{n['accepted'] / n['suggested']:.0%} / {n['wrong'] / n['accepted']:.1%}"
                        for n in row
                    ),
                ]
                for least, row in counts.items()
            ),
        )
        for least in (0, DEFAULT_CONFIDENCE):
            n = sum(counts[least], Counter())
            print(
                f"\nAccepted from {least}: the queue holds {n['queued'] / n['accepted']:.0%} of the accepted frames, "
                f"and {n['wrong and queued'] / n['wrong']:.0%} of the wrong ones.\n"
            )
        time_a_long_video(scratch / "long", work)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
