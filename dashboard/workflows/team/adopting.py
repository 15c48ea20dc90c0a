"""Copying the annotators' undisputed labels into the reference layer.

The copies follow from the annotators' labels alone, so copying again mends whatever has changed since, and removing
them loses nothing. The owner's own labels are never touched.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.project import Project
from dashboard.workflows.team.annotated_faces import AnnotatedFace, batches, faces
from db.history import adoptions, edits
from db.history.operations import Operation
from db.models import REFERENCE_LAYER
from vvad import timeline
from vvad.timeline import Label, Origin, Segment
from vvad.wording import many


@dataclass
class CopyTally:
    """Counts of frames: how the reference's copies differ from those that it should have."""

    held: int = 0
    """Those that have a copy before the change."""
    added: int = 0
    changed: int = 0
    removed: int = 0
    differs: bool = False
    """Whether anything does, be it only a copy's author or origin."""
    awaited: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """By annotator, the videos in which others' labels wait for them."""

    def count(self, face: AnnotatedFace, copies: list[Segment]) -> None:
        """Add one face, given the copies that it should have."""
        end = face.video.frame_count
        old = timeline.intersect(face.reference.segments, timeline.gaps(face.owners_labels, 0, end))
        had, has, relabelled = map(face.covered, (old, copies, timeline.clashes(copies, old)))
        self.differs |= old != copies
        self.held += int(had.sum())
        self.added += int((has & ~had).sum())
        self.changed += int(relabelled.sum())
        self.removed += int((had & ~has).sum())
        undisputed = _undisputed(face)
        for name in face.unfinished:
            if (undisputed & ~face.covered(face.answers.get(name, []))).any():
                self.awaited[name].add(face.video.id)

    def prospect(self) -> str:
        """Say what the reference holds, and what copying now would do."""
        held = f"The reference holds {many(self.held, 'copied frame')}." if self.held else ""
        steps = _listed(
            self.added and f"add {many(self.added, 'frame')}",
            self.changed and f"correct {many(self.changed, 'frame')}",
            self.removed and f"take back {many(self.removed, 'frame')}",
        )
        steps = steps or "only note anew who they are from"
        outlook = f"Copying now would {steps}." if self.differs else "There is nothing new to copy."
        return f"{held} {outlook}".strip()

    def outcome(self) -> str:
        """Say what copying did."""
        steps = _listed(
            self.added and f"{many(self.added, 'frame')} copied to the reference layer",
            self.changed and f"{many(self.changed, 'frame')} corrected",
            self.removed and f"{many(self.removed, 'frame')} taken back",
        )
        steps = steps or "The copies keep their labels, and now name who they are from"
        return f"{steps}." if self.differs else "There was nothing new to copy."

    def waiting(self) -> str:
        """Say whom the labels that cannot be copied yet are waiting for. The text is empty if there are none."""
        if not self.awaited:
            return ""
        videos = len(set().union(*self.awaited.values()))
        people = _listed(*(f"{name} ({len(ids):,})" for name, ids in sorted(self.awaited.items())))
        return f"Labels in {many(videos, 'video')} wait for an assignee who is not done: {people}."


def copies_for(face: AnnotatedFace) -> list[Segment]:
    """Return the copies that a face should have in the reference layer.

    They are the undisputed labels, on frames that every assignee has labelled or, by marking the video done, passed
    over. The author is everyone who labelled a part of the segment. It names a method where nobody did more than
    accept.
    """
    ready = _undisputed(face)
    for name in face.unfinished:
        ready &= face.covered(face.answers.get(name, []))
    labelled = {name: face.covered(segments) for name, segments in face.answers.items()}
    return sorted(
        Segment(
            start,
            stop,
            label,
            ", ".join(name for name, frames in labelled.items() if frames[start:stop].any()),
            Origin.ADOPTED,
            method,
        )
        for method, suggested in _by_method(face, ready)
        for label, with_label in zip(Label, face.frames_by_label, strict=True)
        for start, stop in timeline.runs(suggested & with_label)
    )


def adopt_undisputed(project: Project) -> str:
    """Bring the reference's copies up to date, and say what that took."""
    tally = _replace_copies(project, copies_for)
    return f"{tally.outcome()} {tally.waiting()}".strip()


def remove_copies(project: Project) -> str:
    """Take every copy out of the reference, and leave the owner's labels and decisions."""
    if removed := _replace_copies(project, lambda _: []).removed:
        return f"{many(removed, 'copied frame')} removed from the reference layer."
    return "The reference layer holds no copies."


def _replace_copies(project: Project, wanted: Callable[[AnnotatedFace], list[Segment]]) -> CopyTally:
    """Give each face the `wanted` copies, a batch at a time, so that annotators' edits need not wait for all of it."""
    tally = CopyTally()
    with project.store.write() as session:
        adoptions.take_over_from_imports(session)
        todo = batches(session)
    for batch in todo:
        with project.store.write() as session:
            for video, its_faces in groupby(faces(session, batch), lambda face: face.video):
                operations, methods = list[Operation](), set[str | None]()
                for face in its_faces:
                    copies, lane = wanted(face), face.reference
                    tally.count(face, copies)
                    methods |= {s.method for s in copies}
                    operations += edits.rewrite(
                        lane.id, REFERENCE_LAYER, lane.segments, sorted(face.owners_labels + copies)
                    )
                if operations:
                    adoptions.commit(session, video, operations, key=uuid4().hex, methods=methods)
    return tally


def _undisputed(face: AnnotatedFace) -> NDArray[np.bool_]:
    """Mark the frames with one label among the annotators, and none of the owner's."""
    return (face.frames_by_label.sum(axis=0) == 1) & ~face.covered(face.owners_labels)


def _by_method(
    face: AnnotatedFace, frames: NDArray[np.bool_]
) -> Iterator[tuple[str | None, NDArray[np.bool_]]]:
    """Parts the frames among the methods that suggested their labels. None takes all that somebody drew."""
    everyones = [s for segments in face.answers.values() for s in segments]
    for method in sorted({s.method for s in everyones}, key=lambda name: name or ""):
        suggested = frames & face.covered([s for s in everyones if s.method == method])
        frames = frames & ~suggested
        yield method, suggested


def _listed(*parts: str | int) -> str:
    """Join the parts as a list in a sentence, and leave out those that are 0."""
    *others, last = [str(part) for part in parts if part] or [""]
    return f"{', '.join(others)} and {last}" if others else last
