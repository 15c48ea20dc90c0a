"""The change log: edits that arrive once, and undo and redo for each author in each video."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Select, Text, case, cast, exists, func, select, update
from sqlalchemy.orm import Session, undefer

from db.history.operations import ConflictError, Operation, SetSegments, from_json
from db.models import Change, ChangeState, SegmentRow, Track, TrackKind, Video
from db.queries.filters import Filter
from db.queries.lanes import presence, segments_near
from db.queries.user_work import IMPORTER
from vvad.errors import WorkbenchError
from vvad.timeline import intersect, outside

_MOST_PATCHES = 200
_MOST_STEPS = 30
_MOST_STEP_BYTES = 20_000


class RefusedEditError(WorkbenchError):
    """An edit that cannot be made, now or later. Nothing of it was stored."""


@contextmanager
def all_or_nothing(session: Session, *, alone: bool) -> Iterator[None]:
    """Take back what the block wrote if its edit is refused.

    An edit that is `alone` in its transaction needs no savepoint, which costs two round trips while every other
    writer waits.
    """
    if not alone:
        with session.begin_nested():
            yield
        return
    try:
        yield
    except RefusedEditError:
        session.rollback()
        raise


def has_changes(session: Session, video: int) -> bool:
    """Say whether the video's log holds anything, undone or not."""
    return session.scalar(select(Change.id).where(Change.video_id == video).limit(1)) is not None


def has_standing_edits(session: Session, video: int) -> bool:
    """Say whether a change stands in the video, other than the reading of labels from beside its file."""
    edits = (Change.video_id == video, Change.author != IMPORTER, Change.state == ChangeState.DONE)
    return bool(session.scalar(select(exists().where(*edits))))


def undoable_changes(session: Session, video: int) -> list[Change]:
    """Return the video's changes that stand and can be undone, oldest first, with their operations loaded."""
    done = select(Change).filter_by(video_id=video, state=ChangeState.DONE).order_by(Change.revision)
    return list(session.scalars(done.options(undefer(Change.operations))))


def version_marks(session: Session, *where: Filter) -> list[tuple[int, str]]:
    """Return the id of each video that passes the filters, in order, with a mark that differs after any change.

    The latest change's key goes with the revision, which comes round again once a backup is restored.
    """
    latest = (Change.video_id == Video.id) & (Change.revision == Video.revision)
    states = select(Video.id, Video.revision, Change.key).outerjoin(Change, latest).where(*where)
    return [
        (video, f"{revision} {key}") for video, revision, key in session.execute(states.order_by(Video.id))
    ]


def change_with_key(session: Session, key: str) -> Change | None:
    """Return the change that was logged under this key, or None if there is none."""
    return session.scalar(select(Change).where(Change.key == key))


def commit(
    session: Session,
    video: Video,
    operations: Iterable[Operation],
    *,
    key: str,
    author: str,
    summary: str,
    assisted_by: Iterable[str | None] = (),
) -> Change:
    """Apply and log the operations. They are drawn one by one, so each may read what the last one wrote.

    If they change anything, the video counts as assisted by the methods in `assisted_by` until they are undone.
    """
    change = _apply(session, video, operations, key=key, author=author, summary=summary, undoable=True)
    if change.operations:
        change.assisted_by = sorted(set(filter(None, assisted_by)))
        video.assisted_by = sorted({*video.assisted_by, *change.assisted_by})
        undone = (Change.video_id == video.id, Change.author == author, Change.state == ChangeState.UNDONE)
        session.execute(update(Change).where(*undone).values(state=ChangeState.FINAL, assisted_by=[]))
    return change


def step(
    session: Session, video: Video, *, back: bool, key: str, author: str, layer: int, meant: str | None = None
) -> Change:
    """Undo the author's latest edit if `back`, or else redo the one undone last. Return the step, which is logged too.

    `meant` is the key of the change that the page expects to reach, so that a second press takes back nothing more.
    `RefusedEditError` is raised if someone else has since edited the same place.
    """
    verb, past = ("undo", "Undid") if back else ("redo", "Redid")
    target = session.scalar(_next_steps(video, author, back=back).limit(1))
    if meant is not None and (target is None or target.key != meant):
        wished = change_with_key(session, meant)
        if wished is not None and wished.state == (ChangeState.DONE if back else ChangeState.UNDONE):
            raise RefusedEditError(f"Cannot {verb} “{wished.summary}”: {video.name} has been edited since.")
        target = None
    if target is None:
        return _apply(session, video, [], key=key, author=author, summary=f"Nothing to {verb}")
    wanted, expected = (target.inverse, target.operations) if back else (target.operations, target.inverse)
    try:
        change = _apply(
            session,
            video,
            map(from_json, wanted),
            key=key,
            author=author,
            summary=f"{past}: {target.summary}",
        )
        if change.inverse != expected or _built_upon(session, target):
            raise ConflictError
    except ConflictError:
        raise RefusedEditError(
            f"Cannot {verb} “{target.summary}”: someone else has since edited the same place."
        ) from None
    # The off-screen lane appears with its first label, and must outlast that label if others have used it since.
    in_use = (
        Track.video_id == video.id,
        Track.kind == TrackKind.OFF_SCREEN,
        exists().where(SegmentRow.track_id == Track.id, SegmentRow.layer_id != layer),
    )
    session.execute(update(Track).where(*in_use, Track.removed).values(removed=False))
    target.state = ChangeState.UNDONE if back else ChangeState.DONE
    if target.assisted_by:
        recount_assistance(session, video)
    return change


def recount_assistance(session: Session, video: Video) -> None:
    """Set `video.assisted_by` from its changes, after one of them was undone or redone."""
    standing = (Change.video_id == video.id, Change.state != ChangeState.UNDONE)
    lists = session.scalars(select(cast(Change.assisted_by, Text)).where(*standing).distinct())
    video.assisted_by = sorted({method for text in lists for method in json.loads(text)})


@dataclass(frozen=True)
class Step:
    """A change that undo or redo would reach next."""

    key: str
    summary: str
    effects: tuple[list[Operation], list[Operation]] | None
    """What undoing it and redoing it do, unless that is a great deal."""


def steps(session: Session, video: Video, author: str, *, back: bool) -> list[Step]:
    """Return the changes that the author's next presses of undo, or of redo, would reach, in that order."""
    small = (
        func.length(cast(Change.operations, Text)) + func.length(cast(Change.inverse, Text))
        < _MOST_STEP_BYTES
    )
    logs = (case((small, column)) for column in (Change.inverse, Change.operations))
    rows = _next_steps(video, author, back=back).with_only_columns(Change.key, Change.summary, *logs)
    return [
        Step(
            key, summary, ([*map(from_json, inverse)], [*map(from_json, operations)]) if operations else None
        )
        for key, summary, inverse, operations in session.execute(rows.limit(_MOST_STEPS))
    ]


def latest_batch(session: Session, prefix: str) -> list[tuple[int, str]]:
    """Return the video and key of each standing change in the latest batch, newest first.

    The changes of a batch have keys such as `PREFIX1f3a/0`, `PREFIX1f3a/1` and so on.
    """
    listed = select(Change.key).where(Change.key.between(prefix, prefix + "z"), Change.key.startswith(prefix))
    latest = session.scalar(listed.order_by(Change.id.desc()).limit(1)) or "/"
    batch = listed.add_columns(Change.video_id).where(Change.key.startswith(latest.partition("/")[0] + "/"))
    standing = batch.where(Change.state == ChangeState.DONE).order_by(Change.id.desc())
    return [(video, key) for key, video in session.execute(standing)]


def label_patches(session: Session, video: Video, since: int, *, layer: int) -> list[SetSegments] | None:
    """Return the operations that bring a reader of the layer from revision `since` up to date.

    The result is None if more than a few labels have changed, or anything other than labels.
    """
    if not 0 <= video.revision - since <= _MOST_PATCHES:
        return None
    later = select(Change).where(Change.video_id == video.id, Change.revision > since)
    changes = session.scalars(later.options(undefer(Change.operations)).order_by(Change.revision)).all()
    operations = [from_json(stored) for change in changes for stored in change.operations]
    patches = [operation for operation in operations if isinstance(operation, SetSegments)]
    complete = len(changes) == video.revision - since and len(patches) == len(operations)
    return [patch for patch in patches if patch.layer == layer] if complete else None


def _next_steps(video: Video, author: str, *, back: bool) -> Select[Change]:
    return (
        select(Change)
        .where(Change.video_id == video.id, Change.author == author)
        .where(Change.state == (ChangeState.DONE if back else ChangeState.UNDONE))
        .order_by(Change.revision.desc() if back else Change.revision)
    )


def _built_upon(session: Session, target: Change) -> bool:
    """Say whether undoing or redoing the change has just taken a face from under another author's labels."""
    reshaped = {
        stored[1]
        for stored in target.operations
        if stored[0] == "boxes" or (stored[0] == "track" and "removed" in stored[2])
    }
    if not reshaped:
        return False
    later = (
        Change.video_id == target.video_id,
        Change.revision > target.revision,
        Change.author != target.author,
    )
    logs = session.scalars(select(Change.operations).where(*later))
    work = [stored for log in logs for stored in log if stored[0] == "segments" and stored[1] in reshaped]
    faces = (Track.id.in_(reshaped), Track.kind != TrackKind.OFF_SCREEN)
    checked = set(session.scalars(select(Track.id).where(*faces)))
    present = presence(session, *faces, ~Track.removed)
    return any(
        intersect(segments_near(session, track, layer, start, stop), outside(present[track], start, stop))
        for _, track, layer, start, stop, _ in work
        if track in checked
    )


def _apply(
    session: Session,
    video: Video,
    operations: Iterable[Operation],
    *,
    key: str,
    author: str,
    summary: str,
    undoable: bool = False,
) -> Change:
    done, inverse = [], []
    for operation in operations:
        forward, backward = operation.to_json(), operation.apply(session).to_json()
        if forward != backward:
            done.append(forward)
            inverse.append(backward)
    video.revision += 1
    change = Change(
        key=key,
        video_id=video.id,
        revision=video.revision,
        author=author,
        summary=summary,
        state=ChangeState.DONE if undoable and done else ChangeState.FINAL,
        operations=done,
        inverse=inverse[::-1],
    )
    session.add(change)
    session.flush()
    return change
