"""Annotators: their layers, their credentials, and the videos that are theirs to do."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.orm import Session

from db.catalogue import OPENABLE, has_labels
from db.models import REFERENCE_LAYER, Assignment, Layer, Video
from vvad.errors import WorkbenchError


@dataclass(frozen=True)
class Progress:
    name: str
    invited: bool
    blind: bool
    assigned: int
    labelled: int
    done: int


def layer_names(session: Session) -> list[str]:
    """The reference first."""
    return list(session.scalars(select(Layer.name).order_by(Layer.id)))


def layer_named(session: Session, name: str) -> Layer:
    """Case and spacing do not make another person."""
    found = _find(session, name)
    if found is None:
        raise WorkbenchError(
            f"There is no layer “{name}”. This project has: {', '.join(layer_names(session))}."
        )
    return found


def annotator_named(session: Session, name: str) -> Layer:
    if (layer := layer_named(session, name)).id == REFERENCE_LAYER:
        raise WorkbenchError("The reference layer is the owner's. Name an annotator.")
    return layer


def invite(session: Session, name: str, *, blind: bool) -> str:
    """A new secret for this annotator, who is added if new. Any earlier one stops working. Only its hash is kept."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise WorkbenchError("An annotator's name has from 1 to 80 printable characters.")
    layer = annotator_named(session, name) if _find(session, name) else Layer(name=name, annotator=name)
    secret = secrets.token_urlsafe(32)
    layer.secret_hash, layer.blind = _hash(secret), blind
    session.add(layer)
    return secret


def revoke(session: Session, name: str) -> None:
    """Their labels stay."""
    annotator_named(session, name).secret_hash = None


def holder_of(session: Session, secret: str) -> int | None:
    """The id of the layer whose annotator was given this secret."""
    return session.scalar(select(Layer.id).where(Layer.secret_hash == _hash(secret)))


def assign(session: Session, layer: int, videos: set[int], *, assigned: bool = True) -> None:
    rows = dict(
        session.execute(select(Assignment.video_id, Assignment.id).where(Assignment.layer_id == layer)).all()
    )
    if known := [{"id": rows[video], "assigned": assigned} for video in videos & rows.keys()]:
        session.execute(update(Assignment), known)
    if assigned and (
        new := [{"layer_id": layer, "video_id": v, "assigned": True} for v in videos - rows.keys()]
    ):
        session.execute(insert(Assignment), new)
    session.execute(delete(Assignment).where(~Assignment.assigned, ~Assignment.done))


def is_done(session: Session, layer: int, video: int) -> bool:
    return bool(session.scalar(select(Assignment.done).filter_by(layer_id=layer, video_id=video)))


def set_done(session: Session, layer: int, video: int, done: bool) -> None:
    row = session.scalar(select(Assignment).filter_by(layer_id=layer, video_id=video))
    row = row or Assignment(layer_id=layer, video_id=video)
    row.done = done
    session.add(row)


def theirs_to_label(session: Session, layer: int) -> ColumnElement[bool]:
    """A condition on `Video`: those assigned to the layer's annotator, or all if none is."""
    assigned = select(Assignment.video_id).where(Assignment.layer_id == layer, Assignment.assigned)
    return OPENABLE & Video.id.in_(assigned) if session.scalar(assigned.limit(1)) else OPENABLE


def done_by(layer: int) -> ColumnElement[bool]:
    return Video.id.in_(select(Assignment.video_id).where(Assignment.layer_id == layer, Assignment.done))


def progress(session: Session, *where: ColumnElement[bool]) -> list[Progress]:
    """For each annotator, counts of videos."""

    def count(*conditions: ColumnElement[bool]) -> int:
        return session.scalar(select(func.count()).select_from(Video).where(*conditions)) or 0

    found = []
    for layer in session.scalars(
        select(Layer).where(Layer.id != REFERENCE_LAYER, *where).order_by(Layer.name)
    ):
        own = theirs_to_label(session, layer.id)
        counts = count(own), count(own, has_labels(layer.id)), count(own, done_by(layer.id))
        found.append(Progress(layer.name, layer.secret_hash is not None, layer.blind, *counts))
    return found


def _find(session: Session, name: str) -> Layer | None:
    wanted = " ".join(name.casefold().split())
    return next((layer for layer in session.scalars(select(Layer)) if layer.name.casefold() == wanted), None)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
