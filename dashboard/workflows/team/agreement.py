"""Annotators' layers side by side: how far they agree, and where they do not."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from dashboard.workflows.label.queue_entries import MOST_QUEUED, Dispute
from dashboard.workflows.project import Project, clock_of
from dashboard.workflows.team.adopting import CopyTally, copies_for
from dashboard.workflows.team.annotated_faces import AnnotatedFace, batches, faces
from vvad import timeline
from vvad.evaluation.agreement import Agreement, PairFigures
from vvad.formats.naming import tier_name
from vvad.timeline import Label, Segment
from vvad.wording import many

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
class Findings:
    """How the annotators' labels compare, with each other and with the reference layer's copies of them."""

    frames: int
    """Those that two or more have labelled speaking or silent."""
    fleiss_kappa: float | None
    pairs: list[PairFigures]
    open_disputes: int
    disputes: list[Dispute]
    """The longest of them, as entries of the review queue."""
    copies: CopyTally


def agreement(project: Project) -> Findings:
    """Compare every face that annotators have labelled."""
    votes, copies, disputes = Agreement(), CopyTally(), list[Dispute]()
    with project.store.read() as session:
        for face in (face for batch in batches(session) for face in faces(session, batch)):
            copies.count(face, copies_for(face))
            if len(face.answers) > 1:
                end = face.video.frame_count
                truths = {name: timeline.truth_of(answer, 0, end) for name, answer in face.answers.items()}
                votes.add(truths, clock_of(face.video).edges)
                disputes += _disputes(face)
    longest = heapq.nlargest(MOST_QUEUED, disputes, key=lambda entry: entry["stop"] - entry["start"])
    return Findings(**votes.figures(), open_disputes=len(disputes), disputes=longest, copies=copies)


def pairs_table(findings: Findings) -> pd.DataFrame:
    """Return a table with a row for each two annotators with frames in common."""
    rows = (
        {"Annotators": " and ".join(pair["annotators"])}
        | {title: pair.get(name) for name, title in _TITLES.items()}
        for pair in findings.pairs
    )
    return pd.DataFrame(rows).map(
        lambda cell: "–" if pd.isna(cell) else f"{cell:.3f}" if isinstance(cell, float) else cell
    )


def describe_agreement(findings: Findings) -> str:
    """Give the overall figure and the number of open disputes, in two sentences."""
    if not findings.frames and not findings.open_disputes:
        return "No frame has been labelled speaking or silent by two annotators yet."
    kappa = "undefined" if findings.fleiss_kappa is None else f"{findings.fleiss_kappa:.3f}"
    reason = ", as all have one label" if findings.frames and findings.fleiss_kappa is None else ""
    return (
        f"Fleiss's κ over the {many(findings.frames, 'frame')} that two or more have labelled is {kappa}{reason}. "
        f"{many(findings.open_disputes, 'disagreement')} to settle in the reference layer."
    )


def _disputes(face: AnnotatedFace) -> Iterator[Dispute]:
    """Yield the face's open disputes as entries of the review queue, with each annotator's labels."""
    clock, lane = clock_of(face.video), face.reference

    def near(segments: list[Segment], early: int, late: int) -> list[tuple[int, int, Label]]:
        within = segments[
            bisect_left(segments, early, key=lambda s: s.stop) : bisect_left(
                segments, late, key=lambda s: s.start
            )
        ]
        return [(s.start, s.stop, s.label) for s in timeline.crop(within, early, late)]

    for start, stop in face.open_disputes():
        early, last = clock.frames_at(
            clock.edges[[start, stop]] + [-_CONTEXT_SECONDS, _CONTEXT_SECONDS]
        ).tolist()
        truths = set(timeline.truth_of(lane.segments, start, stop).tolist())
        yield {
            "video": face.video.id,
            "name": face.video.name,
            "track": lane.id,
            "face": lane.number,
            "who": tier_name(lane.person, lane.speaker),
            "others": [],
            "start": start,
            "stop": stop,
            "from": early,
            "to": last + 1,
            "reason": "annotators",
            "truth": truths.pop() if len(truths) == 1 else timeline.UNSCORED,
            "labels": near(lane.segments, early, last + 1),
            "answers": {name: near(answer, early, last + 1) for name, answer in face.answers.items()},
        }
