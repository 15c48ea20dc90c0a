"""Carrying out a plan."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from uuid import uuid4

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from dashboard.workflows.imports.draft import Draft, Face
from dashboard.workflows.imports.planning import Plan
from dashboard.workflows.imports.statements import (
    FaceStatement,
    Statement,
    VideoStatement,
    as_json,
    statement_of,
)
from db.history import changes, edits
from db.history.operations import RUN_FRAMES, Operation, SetBoxes, SetRemoved, SetTrack, speaker_id
from db.models import BoxRun, GivenScores, Import, SegmentRow, Track, Video
from db.queries import imported_scores
from db.store import layer_of
from vvad.timeline import Origin, Segment, runs
from vvad.tracks import rasterise

_ROUNDING = 0.011
"""Of the boxes in our own files, in pixels."""


def store(session: Session, plan: Plan, title: str, summary: str, check: Callable[[], None]) -> bool:
    """Carry out the plan, and return whether that changed anything.

    An import that changed nothing is listed too, since it keeps what it says when an earlier one is undone.
    Only a repeat of a listed one is not.
    """
    record, changed = Import(title=title, summary=summary), False
    session.add(record)
    session.flush()
    speakers = cache(partial(speaker_id, session))
    statement, scores = Statement(), list[GivenScores]()
    for draft in plan.drafts.values():
        check()
        video, operations = draft.video, list(_operations(session, plan, draft, speakers))
        said = statement[video.id] = _statement(session, plan, draft)
        if operations:
            commit_as(session, record, video, operations, said)
        if said.split and not video.split:
            video.split, said.gave_split = said.split, True
        changed |= bool(operations) or said.gave_split
        for method in said.scored_by:
            rows = _score_rows(record, draft, method)
            stored = imported_scores.of_video(session, method, video.id)
            changed |= list(map(_content, rows)) != list(map(_content, stored))
            scores += rows
    if not changed and _repeats(session, record, statement):
        session.delete(record)
    else:
        record.statement = as_json(statement)
        session.add_all(scores)
    return changed


def commit_as(
    session: Session, record: Import, video: Video, operations: Iterable[Operation], said: VideoStatement
) -> None:
    """Apply and log the operations as a change of this import's."""
    names = {"key": uuid4().hex, "author": author_of(record), "summary": f"Import {record.title}"}
    changes.commit(session, video, operations, **names, assisted_by=said.assisted_by)


def author_of(record: Import) -> str:
    """Return the author of an import's changes, which no person's undo reaches."""
    return f"import {record.id}"


def _statement(session: Session, plan: Plan, draft: Draft) -> VideoStatement:
    scored = {given.track for given in draft.given}
    faces = [
        FaceStatement(face.track, plan.outcomes[face].accepted, face.given_speaker, face.given_boxes)
        for face in draft.faces
        if face.track
        and (plan.outcomes[face].accepted or face.given_speaker or face.given_boxes or face.track in scored)
    ]
    methods = {s.method for face in faces for s in face.labels if s.origin == Origin.ACCEPTED and s.method}
    return VideoStatement(
        layer_of(session),
        faces,
        sorted({*methods, *draft.facts.get("assisted_by", ())}),
        sorted({given.method for given in draft.given}),
        draft.facts.get("split"),
    )


def _repeats(session: Session, record: Import, statement: Statement) -> bool:
    namesakes = select(Import).where(~Import.undone, Import.title == record.title, Import.id < record.id)
    return any(
        earlier and all(video in earlier and earlier[video].covers(said) for video, said in statement.items())
        for earlier in map(statement_of, session.scalars(namesakes).all())
    )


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
    for face in faces:
        face.track = ids[face.number]
    return sorted(ids[face.number] for face in faces)


def _score_rows(record: Import, draft: Draft, method: str) -> list[GivenScores]:
    """Scores under a name that the video has already take the place of those, until the import is undone."""
    return [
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


def _content(row: GivenScores) -> tuple[object, ...]:
    return row.track_id, row.start, row.scores.tobytes(), row.boxes is not None and row.boxes.tobytes()
