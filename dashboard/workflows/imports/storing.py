"""Carrying out a plan."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import cast
from uuid import uuid4

import numpy as np

from dashboard.workflows.imports.draft import Draft
from dashboard.workflows.imports.names import naming
from dashboard.workflows.imports.planning import Plan
from dashboard.workflows.imports.statements import (
    FaceStatement,
    Statement,
    VideoStatement,
    as_json,
    statement_of,
)
from db.history import changes, edits, import_log
from db.history.import_log import NewTrack, author_of
from db.history.operations import Operation, SetBoxes, SetRemoved, SetTrack, TrackFields, speaker_id
from db.models import Import, ImportedScores, Video
from db.queries import imported_scores
from db.queries.rows import save
from db.store import Session
from vvad.timeline import Origin, runs
from vvad.tracks import rasterise

_ROUNDING = 0.011
"""Of the boxes in our own files, in pixels."""


def store(session: Session, plan: Plan, title: str, summary: str, check: Callable[[], None]) -> bool:
    """Carry out the plan, and return whether that changed anything.

    An import that changed nothing is listed too, since it keeps what it says when an earlier one is undone.
    Only a repeat of a listed one is not.
    """
    record, changed = Import(title=title, summary=summary), False
    save(session, record)
    speakers = cache(partial(speaker_id, session))
    statement, scores = Statement(), list[ImportedScores]()
    for draft in plan.drafts.values():
        check()
        video, operations = draft.video, list(_operations(session, plan, draft, speakers))
        said = statement[video.id] = _statement(plan, draft)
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
        import_log.discard(session, record)
    else:
        record.statement = as_json(statement)
        import_log.add_scores(session, scores)
    return changed


def commit_as(
    session: Session, record: Import, video: Video, operations: Iterable[Operation], said: VideoStatement
) -> None:
    """Apply and log the operations as a change of this import's."""
    names = {"key": uuid4().hex, "author": author_of(record), "summary": f"Import {record.title}"}
    changes.commit(session, video, operations, **names, assisted_by=said.assisted_by)


def _statement(plan: Plan, draft: Draft) -> VideoStatement:
    scored = {curve.track for curve in draft.curves}
    faces = [
        FaceStatement(face.track, plan.outcomes[face].accepted, face.stated_speaker, face.stated_boxes)
        for face in draft.faces
        if face.track
        and (plan.outcomes[face].accepted or face.stated_speaker or face.stated_boxes or face.track in scored)
    ]
    methods = {s.method for face in faces for s in face.labels if s.origin == Origin.ACCEPTED and s.method}
    return VideoStatement(
        plan.layer,
        faces,
        sorted({*methods, *draft.assisted_by, *draft.facts.get("assisted_by", ())}),
        sorted({curve.method for curve in draft.curves}),
        draft.facts.get("split"),
    )


def _repeats(session: Session, record: Import, statement: Statement) -> bool:
    return any(
        earlier and all(video in earlier and earlier[video].covers(said) for video, said in statement.items())
        for earlier in map(statement_of, import_log.earlier_namesakes(session, record))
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
            yield SetTrack(face.track, cast(TrackFields, fields))
        if face.spans is not face.old_spans and (both := face.spans + face.old_spans):
            start, stop = min(s.start for s in both), max(s.stop for s in both)
            new, old = rasterise(face.spans, start, stop), rasterise(face.old_spans, start, stop)
            differs = np.asarray(~np.isclose(new, old, 0, _ROUNDING, equal_nan=True).all(axis=1))
            # Where many runs differ, one operation over them all is cheaper.
            differing = runs(differs)
            for a, b in differing if len(differing) < 20 else [(differing[0][0], differing[-1][1])]:
                yield SetBoxes(face.track, start + a, new[a:b])
        yield from edits.rewrite(face.track, plan.layer, face.old_segments, plan.outcomes[face].segments)
    if new_faces := [face for face in draft.faces if face.track is None]:
        tracks = [
            NewTrack(
                f.number,
                f.kind,
                f.group,
                f.settled,
                f.detector,
                speakers(f.speaker or ""),
                f.spans,
                plan.outcomes[f].segments,
            )
            for f in new_faces
        ]
        ids = import_log.insert_hidden(session, draft.video.id, tracks, layer=plan.layer)
        for face, track in zip(new_faces, ids, strict=True):
            face.track = track
            if face.stored_group != face.group:
                yield SetTrack(track, {"person": face.stored_group})
        yield SetRemoved(draft.video.id, sorted(ids), False)
    named = {
        face.track: speakers(face.speaker or "") for face in draft.faces if face.track and face.gains_name
    }
    yield from naming(session, draft.video.id, named)


def _score_rows(record: Import, draft: Draft, method: str) -> list[ImportedScores]:
    """Scores under a name that the video has already take the place of those, until the import is undone."""
    return [
        ImportedScores(
            import_id=record.id,
            method=method,
            video_id=draft.video.id,
            track_id=curve.track,
            start=curve.scores.start,
            scores=curve.scores.values,
            boxes=rasterise(curve.spans, curve.scores.start, curve.scores.stop) if curve.spans else None,
        )
        for curve in draft.curves
        if curve.method == method
    ]


def _content(row: ImportedScores) -> tuple[object, ...]:
    return row.track_id, row.start, row.scores.tobytes(), row.boxes is not None and row.boxes.tobytes()
