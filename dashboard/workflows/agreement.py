"""Annotators' layers side by side: how far they agree, where they do not, and settling them into the reference."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from dashboard.workflows.imports.storing import author_of
from dashboard.workflows.project import Project, clock_of
from dashboard.workflows.review import MOST_QUEUED
from db import changes, edits
from db.catalogue import OPENABLE
from db.lanes import Lane, lanes, reviewed
from db.models import REFERENCE_LAYER, Import, Layer, SegmentRow, Track, Video
from db.operations import Operation
from vvad import timeline
from vvad.evaluation.agreement import Agreement
from vvad.timeline import Label, Origin, Segment
from vvad.wording import many

_BATCH = 200
_CONTEXT_SECONDS = 0.8
_TITLES = {
    "frames": "Frames in common",
    "agreement": "Agreement",
    "cohen_kappa": "Cohen's κ",
    "segment_f1": "Segment F1",
    "onset_error": "Onset difference (s)",
    "offset_error": "Offset difference (s)",
}


@dataclass(frozen=True)
class Face:
    video: Video
    reference: Lane
    answers: dict[str, list[Segment]]
    """By annotator, for those who have labelled it."""

    def disputed(self) -> NDArray[np.bool_]:
        given = np.zeros((len(Label), self.video.frame_count), bool)
        for s in (s for own in self.answers.values() for s in own):
            given[list(Label).index(s.label), s.start : s.stop] = True
        return given.sum(axis=0) > 1


def agreement(project: Project) -> dict[str, Any]:
    """The figures, and the longest disputes that the reference layer does not yet settle."""
    tally, disputes = Agreement(), list[dict[str, Any]]()
    with project.store.read() as session:
        seen = reviewed(session)
        for face in (face for face in _faces(session) if len(face.answers) > 1):
            truths = {
                name: timeline.truth_of(own, 0, face.video.frame_count) for name, own in face.answers.items()
            }
            tally.add(truths, clock_of(face.video).edges)
            disputes += _disputes(face, seen[face.reference.id])
    longest = heapq.nlargest(MOST_QUEUED, disputes, key=lambda entry: entry["stop"] - entry["start"])
    return tally.figures() | {"open_disputes": len(disputes), "disputes": longest}


def pairs_table(figures: dict[str, Any]) -> pd.DataFrame:
    rows = (
        {"Annotators": " and ".join(pair["annotators"])} | {t: pair[k] for k, t in _TITLES.items()}
        for pair in figures["pairs"]
    )
    return pd.DataFrame(rows).map(
        lambda cell: "–" if pd.isna(cell) else f"{cell:.3f}" if isinstance(cell, float) else cell
    )


def describe_agreement(figures: dict[str, Any]) -> str:
    if not figures["frames"]:
        return "No frame has been labelled by two annotators yet."
    kappa = (
        "undefined, as all have one label"
        if figures["fleiss_kappa"] is None
        else f"{figures['fleiss_kappa']:.3f}"
    )
    return (
        f"Fleiss's κ over the {many(figures['frames'], 'frame')} that two or more have labelled is {kappa}. "
        f"{many(figures['open_disputes'], 'disagreement')} to settle in the reference layer."
    )


def adopt_undisputed(project: Project) -> str:
    """Copy into the reference layer's gaps whatever no annotator contradicts. It is undone like an import."""
    with project.store.write() as session:
        record, frames = Import(title="the annotators' undisputed labels", summary=""), 0
        session.add(record)
        session.flush()
        by_video: dict[Video, list[Operation]] = defaultdict(list)
        for face in _faces(session):
            settled = [(s.start, s.stop) for s in face.reference.segments] + timeline.runs(face.disputed())
            strokes: list[Segment] = []
            for own in face.answers.values():
                taken = settled + [(s.start, s.stop) for s in strokes]
                strokes = sorted(
                    strokes + timeline.intersect(own, timeline.outside(taken, 0, face.video.frame_count))
                )
            frames += timeline.length(strokes)
            old = face.reference.segments
            by_video[face.video] += edits.rewrite(
                face.reference.id, REFERENCE_LAYER, old, timeline.paint(old, strokes)
            )
        for video, operations in ((video, own) for video, own in by_video.items() if own):
            changes.commit(
                session, video, operations, key=uuid4().hex, author=author_of(record), summary="Adopt labels"
            )
        record.summary = f"{many(frames, 'frame')} copied to the reference layer."
        if not frames:
            session.delete(record)
        return record.summary


def _faces(session: Session) -> Iterator[Face]:
    """Each face that any annotator has labelled."""
    annotators = session.execute(
        select(Layer.id, Layer.name).where(Layer.id != REFERENCE_LAYER).order_by(Layer.name)
    ).all()
    labelled = select(Track.video_id).join(SegmentRow).where(SegmentRow.layer_id != REFERENCE_LAYER)
    ids = session.scalars(select(Video.id).where(OPENABLE, Video.id.in_(labelled)).order_by(Video.name)).all()
    for start in range(0, len(ids), _BATCH):
        batch = Video.id.in_(ids[start : start + _BATCH])
        videos = {
            video.id: video
            for video in session.scalars(select(Video).where(batch).options(undefer(Video.ticks)))
        }
        theirs = {
            name: {lane.id: lane.segments for lane in lanes(session, batch, layer=layer)}
            for layer, name in annotators
        }
        for lane in lanes(session, batch, layer=REFERENCE_LAYER):
            if answers := {name: own[lane.id] for name, own in theirs.items() if own[lane.id]}:
                yield Face(videos[lane.video_id], lane, answers)


def _disputes(face: Face, seen: list[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    """As entries of the review queue, with each annotator's labels."""
    open_frames, clock, lane = face.disputed(), clock_of(face.video), face.reference
    # A method's accepted suggestion does not settle a dispute between people.
    for start, stop in (*seen, *((s.start, s.stop) for s in lane.segments if s.origin != Origin.ACCEPTED)):
        open_frames[start:stop] = False

    def near(segments: list[Segment], early: int, late: int) -> list[tuple[int, int, Label]]:
        within = segments[
            bisect_left(segments, early, key=lambda s: s.stop) : bisect_left(
                segments, late, key=lambda s: s.start
            )
        ]
        return [(s.start, s.stop, s.label) for s in timeline.crop(within, early, late)]

    for start, stop in timeline.runs(open_frames):
        early, last = clock.frames_at(
            clock.edges[[start, stop]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]
        ).tolist()
        yield {
            "video": face.video.id,
            "name": face.video.name,
            "track": lane.id,
            "face": lane.number,
            "start": start,
            "stop": stop,
            "from": early,
            "to": last + 1,
            "reason": "annotators",
            "truth": timeline.UNSCORED,
            "labels": near(lane.segments, early, last + 1),
            "answers": {name: near(own, early, last + 1) for name, own in face.answers.items()},
        }
