"""What the change log says about the annotators' labels that were copied into the reference layer."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import String, cast, delete, select, update
from sqlalchemy.orm import Session

from db.history import changes
from db.history.operations import Operation, SetSegments, from_json
from db.models import REFERENCE_LAYER, Change, ChangeState, Import, SegmentRow, Track, Video
from db.queries.filters import OPENABLE
from vvad import timeline
from vvad.timeline import Segment

_SUMMARY = "Adopt labels"
_STANDING = (Change.summary == _SUMMARY) & (Change.state != ChangeState.UNDONE)


class CopiedFrames:
    """The frames of one video that were ever given a copy. It knows no tracks, so it outlasts splits and merges.

    A label's origin cannot tell instead: 0.1.0 copied labels with the origin that they had, and an import can bring
    `adopted` labels that none of this project's annotators made.
    """

    def __init__(self) -> None:
        self._ranges: dict[Segment, list[tuple[int, int]]] = defaultdict(list)

    def add(self, before: list[Segment], after: list[Segment]) -> None:
        """Note what one operation wrote."""
        old = _by_source(before)
        for source, new in _by_source(after).items():
            kept = timeline.gaps(old[source], 0, new[-1].stop)
            self._ranges[source] += [(s.start, s.stop) for s in timeline.intersect(new, kept)]

    def without_copies(self, segments: list[Segment]) -> list[Segment]:
        """Return the parts of a lane's ordered reference labels that are the owner's own."""
        return sorted(
            part
            for source, alike in _by_source(segments).items()
            for part in timeline.intersect(alike, timeline.outside(self._ranges[source], 0, alike[-1].stop))
        )


def copied(session: Session, videos: list[int]) -> dict[int, CopiedFrames]:
    """Return by video id the frames that were ever given a copy. Any other video has an empty entry."""
    by_video: dict[int, CopiedFrames] = defaultdict(CopiedFrames)
    logged = select(Change.video_id, Change.operations, Change.inverse)
    for video, operations, inverse in session.execute(logged.where(_STANDING, Change.video_id.in_(videos))):
        for after, before in zip(map(from_json, operations), map(from_json, inverse[::-1]), strict=True):
            if isinstance(after, SetSegments) and isinstance(before, SetSegments):
                by_video[video].add(before.segments, after.segments)
    return by_video


def annotated_videos(session: Session) -> list[int]:
    """Return the ids of the videos that have annotators' labels or have had copies, in order of name."""
    labelled = select(Track.video_id).join(SegmentRow).where(SegmentRow.layer_id != REFERENCE_LAYER)
    either = Video.id.in_(labelled) | Video.id.in_(select(Change.video_id).where(_STANDING))
    return list(session.scalars(select(Video.id).where(OPENABLE, either).order_by(Video.name)))


def commit(
    session: Session, video: Video, operations: list[Operation], *, key: str, methods: Iterable[str | None]
) -> None:
    """Log new copies, which no person's Undo steps back. `methods` suggested any of the video's copies."""
    earlier = (Change.video_id == video.id, _STANDING)
    if video.assisted_by:
        session.execute(update(Change).where(*earlier).values(assisted_by=[]))
        changes.recount_assistance(session, video)
    change = changes.commit(
        session, video, operations, key=key, author="", summary=_SUMMARY, assisted_by=methods
    )
    change.state = ChangeState.FINAL


def take_over_from_imports(session: Session) -> None:
    """Take the copies that version 0.1.0 made off the list of imports.

    Once they are rewritten, undoing them as imports would be wrong.
    """
    undoable = (Change.summary == _SUMMARY) & (Change.state == ChangeState.DONE)
    authors = select(Change.author).where(undoable)
    session.execute(delete(Import).where(("import " + cast(Import.id, String)).in_(authors)))
    session.execute(update(Change).where(undoable).values(state=ChangeState.FINAL))


def _by_source(segments: list[Segment]) -> dict[Segment, list[Segment]]:
    """Group the segments by label and provenance."""
    groups = defaultdict(list)
    for segment in segments:
        groups[segment.over(0, 1)].append(segment)
    return groups
