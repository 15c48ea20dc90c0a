"""Carrying out a plan, and taking an import back."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from uuid import uuid4

import numpy as np
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session, undefer

from dashboard.workflows.imports.draft import Draft, Face
from dashboard.workflows.imports.planning import Plan
from db import changes, edits, given_scores
from db.changes import RefusedEditError
from db.models import (
    BoxRun,
    Change,
    ChangeState,
    GivenScores,
    Import,
    SegmentRow,
    Track,
    Video,
)
from db.operations import RUN_FRAMES, Operation, SetBoxes, SetRemoved, SetTrack, speaker_id
from db.store import layer_of
from vvad.timeline import Origin, Segment, runs
from vvad.tracks import rasterise

_ROUNDING = 0.011
"""Of the boxes in our own files, in pixels."""


def store(session: Session, plan: Plan, title: str, summary: str, check: Callable[[], None]) -> Import | None:
    """None if the project had it all already."""
    record, changed = Import(title=title, summary=summary), False
    session.add(record)
    session.flush()
    speakers = cache(partial(speaker_id, session))
    for draft in plan.drafts.values():
        check()
        if operations := list(_operations(session, plan, draft, speakers)):
            author, video = author_of(record), draft.video
            changes.commit(
                session, video, operations, key=uuid4().hex, author=author, summary=f"Import {title}"
            )
            accepted = {
                s.method for f in draft.faces for s in f.strokes if s.origin == Origin.ACCEPTED and s.method
            }
            video.assisted_by = sorted({*video.assisted_by, *accepted, *draft.facts.get("assisted_by", ())})
            video.split = video.split or draft.facts.get("split")
        changed |= _store_scores(session, record, draft) or bool(operations)
    if not changed:
        session.delete(record)
    return record if changed else None


def undo(session: Session, record: Import) -> None:
    """All of it, or nothing if somebody has since worked on what it brought."""
    author = author_of(record)
    own = select(Change).where(Change.author == author, Change.state == ChangeState.DONE)
    for change in session.scalars(own.options(undefer(Change.operations))).all():
        video = session.get_one(Video, change.video_id)
        made = {track for stored in change.operations if stored[0] == "removed" for track in stored[2]}
        later = select(Change.operations).where(
            Change.video_id == video.id, Change.revision > change.revision, Change.state == ChangeState.DONE
        )
        try:
            if any(
                op[0] != "removed" and op[1] in made for stored in session.scalars(later) for op in stored
            ):
                raise RefusedEditError
            changes.step(session, video, back=True, key=uuid4().hex, author=author)
        except RefusedEditError:
            raise RefusedEditError(
                f"The import of {record.title} cannot be undone: what it brought to {video.name} has been edited "
                "since. Undo those edits first."
            ) from None
    session.execute(delete(GivenScores).where(GivenScores.import_id == record.id))
    record.undone = True


def author_of(record: Import) -> str:
    return f"import {record.id}"


def _operations(
    session: Session, plan: Plan, draft: Draft, speakers: Callable[[str], int | None]
) -> Iterator[Operation]:
    for face in draft.faces:
        if face.track is None:
            continue
        fields = dict(face.fields)
        if "speaker" in fields:
            fields["speaker_id"] = speakers(str(fields.pop("speaker") or ""))
        if fields:
            yield SetTrack(face.track, fields)
        if face.spans is not face.old_spans and (both := face.spans + face.old_spans):
            start, stop = min(s.start for s in both), max(s.stop for s in both)
            new, old = rasterise(face.spans, start, stop), rasterise(face.old_spans, start, stop)
            differs = np.asarray(~np.isclose(new, old, 0, _ROUNDING, equal_nan=True).all(axis=1))
            # Where many runs differ, one operation over them all is cheaper.
            found = runs(differs)
            for a, b in found if len(found) < 20 else [(found[0][0], found[-1][1])]:
                yield SetBoxes(face.track, start + a, new[a:b])
        yield from edits.rewrite(
            face.track, layer_of(session), face.old_segments, plan.outcomes[face].segments
        )
    if new_faces := [face for face in draft.faces if face.track is None]:
        yield SetRemoved(draft.video.id, _insert_hidden(session, plan, draft, new_faces, speakers), False)


def _insert_hidden(
    session: Session, plan: Plan, draft: Draft, faces: list[Face], speakers: Callable[[str], int | None]
) -> list[int]:
    """New tracks go in whole but out of sight, so that the log need only hold their appearing."""
    common: dict[str, object] = {"video_id": draft.video.id, "removed": True}
    tracks = [
        common
        | {
            "number": f.number,
            "kind": f.kind,
            "detector": f.detector,
            "speaker_id": speakers(f.speaker or ""),
        }
        for f in faces
    ]
    session.execute(insert(Track).execution_options(render_nulls=True), tracks)
    ids = dict(session.execute(select(Track.number, Track.id).where(Track.video_id == draft.video.id)).all())
    boxes = [
        {"track_id": ids[f.number], "start": s.start + n, "stop": min(s.start + n + RUN_FRAMES, s.stop)}
        | {"boxes": s.boxes[n : n + RUN_FRAMES]}
        for f in faces
        for s in f.spans
        for n in range(0, len(s.boxes), RUN_FRAMES)
    ]
    segments = [
        {"track_id": ids[f.number], "layer_id": layer_of(session)}
        | {name: getattr(s, name) for name in Segment.__slots__}
        for f in faces
        for s in plan.outcomes[f].segments
    ]
    for table, rows in ((BoxRun, boxes), (SegmentRow, segments)):
        if rows:
            session.execute(insert(table).execution_options(render_nulls=True), rows)
    return sorted(ids[face.number] for face in faces)


def _store_scores(session: Session, record: Import, draft: Draft) -> bool:
    """Scores under a name that the video has already take the place of those, until the import is undone."""
    changed = False
    for method in {given.method for given in draft.given}:
        rows = [
            GivenScores(
                import_id=record.id,
                method=method,
                video_id=draft.video.id,
                track_id=given.track,
                start=given.scores.start,
                scores=given.scores.values,
                boxes=rasterise(given.spans, given.scores.start, given.scores.stop) if given.spans else None,
            )
            for given in draft.given
            if given.method == method
        ]
        if list(map(_content, rows)) != list(
            map(_content, given_scores.of_video(session, method, draft.video.id))
        ):
            session.add_all(rows)
            changed = True
    return changed


def _content(row: GivenScores) -> tuple[object, ...]:
    return row.track_id, row.start, row.scores.tobytes(), row.boxes is not None and row.boxes.tobytes()
