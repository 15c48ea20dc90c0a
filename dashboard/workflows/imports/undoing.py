"""Taking an import back, so that the project is as if only the others had been made.

Later imports onto the same people are taken back with it, and then made again from their statements.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import uuid4

import numpy as np

from dashboard.workflows.imports.names import naming
from dashboard.workflows.imports.statements import FaceStatement, VideoStatement, as_json, statement_of
from dashboard.workflows.imports.storing import commit_as
from db.history import changes, edits, import_log
from db.history.changes import RefusedEditError
from db.history.import_log import author_of, placements
from db.history.operations import (
    Operation,
    SetBoxes,
    SetRemoved,
    SetReviewed,
    SetSegments,
    SetTrack,
    from_json,
    speaker_id,
)
from db.models import Change, Import, Video
from db.queries.filters import is_track, is_video
from db.queries.lanes import layers_on, segments_near, spans
from db.queries.rows import find_video, get_track
from db.store import Session
from vvad import timeline
from vvad.tracks import Span, rasterise, spans_of


@dataclass
class _Footprint:
    """Where some changes were made. If they can be taken back, nobody has edited there since."""

    tracks: set[int] = field(default_factory=set)
    made: set[int] = field(default_factory=set)
    """The tracks that they brought into sight."""
    named: dict[int, int | None] = field(default_factory=dict)
    """The id of the speaker that they gave to each track."""
    labelled: dict[tuple[int, int], list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    """Ranges of frames, by track and layer."""

    def add(self, more: list[Change]) -> _Footprint:
        for operation in (from_json(stored) for change in more for stored in change.operations):
            if isinstance(operation, SetRemoved):
                self.made.update(() if operation.removed else operation.tracks)
                self.tracks.update(operation.tracks)
            if isinstance(operation, SetSegments | SetBoxes | SetTrack | SetReviewed):
                self.tracks.add(operation.track)
            if isinstance(operation, SetSegments):
                self.labelled[operation.track, operation.layer].append((operation.start, operation.stop))
            elif isinstance(operation, SetTrack):
                self.made.update([operation.track] if operation.fields.get("removed") is False else ())
                if "speaker_id" in operation.fields:
                    self.named[operation.track] = operation.fields["speaker_id"]
        return self


def undo(session: Session, record: Import, *, layer: int) -> None:
    """Take back all that only this import brought, or nothing if somebody has since worked on it."""
    later = {other: statement_of(other) for other in import_log.standing(session, after=record.id)}
    undone = statement_of(record) or {}
    videos = {
        *import_log.changed_videos(session, record),
        *(video for video, said in undone.items() if said.gave_split),
    }
    for video in filter(None, (find_video(session, number) for number in sorted(videos))):
        heirs = {other: said[video.id] for other, said in later.items() if said and video.id in said}
        _take_back(
            session, video, record, heirs, [other for other, said in later.items() if said is None], layer
        )
        if video.id in undone and undone[video.id].gave_split and video.split == undone[video.id].split:
            heir = next((said for said in heirs.values() if said.split), None)
            video.split = heir.split if heir else None
            if heir:
                heir.gave_split = True
    for other, statement in later.items():
        if statement and statement.keys() & videos:
            other.statement = as_json(statement)
    import_log.mark_undone(session, record)


def _take_back(
    session: Session,
    video: Video,
    record: Import,
    heirs: dict[Import, VideoStatement],
    unstated: list[Import],
    layer: int,
) -> None:
    """Undo an import in one video.

    `heirs` are the later imports onto this video, and `unstated` those of which only the changes are known.
    """
    log: dict[str, list[Change]] = defaultdict(list)
    for change in changes.undoable_changes(session, video.id):
        log[change.author].append(change)
    refusal = f"The import of {record.title} cannot be undone"
    if blocking := [other for other in unstated if log[author_of(other)]]:
        raise RefusedEditError(
            f"{refusal} before the later one of {blocking[-1].title}, which may have brought some of the same "
            f"to {video.name}. Undo that first."
        )
    footprint = _Footprint().add(log[author_of(record)])
    placed = placements(session, video.id)
    groups = {placed[track].group for track in footprint.tracks}
    if not any(placed[face.track].group in groups for said in heirs.values() for face in said.faces):
        heirs = {}
    boxes = spans(session, is_video(video.id)) if heirs else {}
    going = sorted(
        (change for one in (record, *heirs) for change in log[author_of(one)]), key=lambda c: -c.revision
    )
    staying = [change for by_author in log.values() for change in by_author if change not in going]
    try:
        for change in going:
            made = _Footprint().add([change]).made
            if made and made & _Footprint().add([c for c in staying if c.revision > change.revision]).tracks:
                raise RefusedEditError
            changes.step(session, video, back=True, key=uuid4().hex, author=change.author, layer=layer)
            if _name_has_spread(session, video, change, staying):
                raise RefusedEditError
    except RefusedEditError:
        raise RefusedEditError(
            f"{refusal}: what it brought to {video.name} has been edited since. Undo those edits first."
        ) from None
    for other, said in heirs.items():
        footprint.add(log[author_of(other)])
        commit_as(session, other, video, _restate_video(session, video, said, footprint, boxes), said)


def _name_has_spread(session: Session, video: Video, undone: Change, staying: list[Change]) -> bool:
    """Say whether a later edit has added a track to a person, who would now be left with part of a name."""
    named = _Footprint().add([undone]).named
    placed = placements(session, video.id) if named else {}
    given = {(placed[track].group, speaker) for track, speaker in named.items() if speaker}
    later = _Footprint().add([c for c in staying if given and c.revision > undone.revision]).tracks
    return any(placed[track][:2] in given and not placed[track].removed for track in later)


def _restate_video(
    session: Session, video: Video, said: VideoStatement, taken: _Footprint, boxes: dict[int, list[Span]]
) -> Iterator[Operation]:
    for face in said.faces:
        yield from _restate(session, video, face, said.layer, taken, boxes[face.track])
    placed = placements(session, video.id)
    lost = {
        face.track: speaker_id(session, face.speaker)
        for face in said.faces
        if face.speaker and not placed[face.track].speaker_id
        if face.track in taken.made or face.track in taken.named
    }
    yield from naming(session, video.id, lost)


def _restate(
    session: Session, video: Video, face: FaceStatement, layer: int, taken: _Footprint, boxes: list[Span]
) -> Iterator[Operation]:
    """Say again what was said of a face's boxes and labels, wherever taking imports back has removed it.

    `boxes` are those that it had before.
    """
    track, frames = get_track(session, face.track), video.frame_count
    if track.id in taken.made and track.removed:
        # It went out of sight whole, with the name and labels of the import that made it.
        host = import_log.first_of_group(session, video.id, track.person)
        yield SetRemoved(video.id, [track.id], False)
        yield SetTrack(track.id, {"speaker_id": host.speaker_id if host else None, "merged_into": None})
        if host:
            yield SetTrack(host.id, {"settled": True})
        for used in layers_on(session, track.id):
            yield from edits.rewrite(track.id, used, segments_near(session, track.id, used, 0, frames), [])
    remaining = spans(session, is_track(track.id))[track.id]
    for start, stop in face.boxes:
        lost = np.where(np.isnan(rasterise(remaining, start, stop)), rasterise(boxes, start, stop), np.nan)
        yield from (SetBoxes(track.id, span.start, span.boxes) for span in spans_of(lost, start))
    cleared = [(0, frames)] if track.id in taken.made else taken.labelled[track.id, layer]
    labels = timeline.intersect(
        face.labels, timeline.outside(timeline.outside(cleared, 0, frames), 0, frames)
    )
    old = segments_near(session, track.id, layer, 0, frames)
    missing = timeline.intersect(labels, timeline.gaps(old, 0, frames)) + timeline.clashes(labels, old)
    yield from edits.rewrite(track.id, layer, old, timeline.paint(old, sorted(missing)))
