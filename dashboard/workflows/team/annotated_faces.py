"""Each face with every annotator's labels on it, beside the reference layer's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from db.history import adoptions
from db.models import REFERENCE_LAYER, Video
from db.queries import team
from db.queries.filters import among_videos
from db.queries.lanes import Lane, lanes
from db.store import Session
from vvad import timeline
from vvad.timeline import Label, Origin, Segment

_BATCH = 200


@dataclass(frozen=True)
class AnnotatedFace:
    """A track on which annotators have labels, or the reference layer has copies of theirs."""

    video: Video
    reference: Lane
    owners_labels: list[Segment]
    """The reference's labels without the copies."""
    answers: dict[str, list[Segment]]
    """By annotator in order of name, for those who have labelled it."""
    unfinished: list[str]
    """The annotators who are assigned the video and have not marked it done."""

    def covered(self, segments: list[Segment]) -> NDArray[np.bool_]:
        """Return for each frame of the video whether one of the segments holds it."""
        mask = np.zeros(self.video.frame_count, bool)
        for s in segments:
            mask[s.start : s.stop] = True
        return mask

    @cached_property
    def frames_by_label(self) -> NDArray[np.bool_]:
        """Return for each label and frame whether any annotator gave that label there."""
        everyones = [s for segments in self.answers.values() for s in segments]
        return np.array([self.covered([s for s in everyones if s.label == label]) for label in Label])

    def open_disputes(self) -> list[tuple[int, int]]:
        """Return the ranges of frames on which annotators differ and that are not settled.

        Only a label of the owner's settles a dispute, and not one that is a method's accepted suggestion.
        """
        settled = self.covered([s for s in self.owners_labels if s.origin != Origin.ACCEPTED])
        return timeline.runs((self.frames_by_label.sum(axis=0) > 1) & ~settled)


def batches(session: Session) -> list[list[int]]:
    """Return the ids of the videos that have such faces, in groups that are quick to read."""
    videos = adoptions.annotated_videos(session)
    return [videos[start : start + _BATCH] for start in range(0, len(videos), _BATCH)]


def faces(session: Session, batch: list[int]) -> Iterator[AnnotatedFace]:
    """Yield the faces of these videos, by video and number."""
    videos, chosen = team.with_clocks(session, batch), among_videos(batch)
    copied, unfinished = adoptions.copied(session, batch), team.unfinished(session, batch)
    theirs = {
        layer.name: {lane.id: lane.segments for lane in lanes(session, chosen, layer=layer.id)}
        for layer in team.annotators(session)
    }
    for lane in lanes(session, chosen, layer=REFERENCE_LAYER):
        answers = {name: by_track[lane.id] for name, by_track in theirs.items() if by_track[lane.id]}
        owners = copied[lane.video_id].without_copies(lane.segments)
        if answers or owners != lane.segments:
            yield AnnotatedFace(videos[lane.video_id], lane, owners, answers, unfinished[lane.video_id])
