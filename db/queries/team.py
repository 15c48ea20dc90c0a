"""Annotators: their layers, their credentials, and the videos that are theirs to do."""

import hashlib
import secrets
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from sqlalchemy import delete, exists, func, insert, select, update
from sqlalchemy.orm import Session, undefer

from db.models import REFERENCE_LAYER, Assignment, Layer, SegmentRow, Track, Video, VideoState
from db.queries.filters import OPENABLE, Filter, has_labels
from vvad.errors import WorkbenchError


@dataclass(frozen=True)
class Progress:
    """An annotator's settings, and counts of the videos that are theirs to label."""

    name: str
    invited: bool
    blind: bool
    assigned: int
    labelled: int
    done: int
    offered_all: bool
    """Whether those are all the project's videos, because none is assigned to them."""


class Holding(NamedTuple):
    """A video that is assigned to an annotator, or that they have marked done."""

    video: int
    layer: int
    begun: bool
    done: bool


class ListedVideo(NamedTuple):
    """A video in an annotator's own list."""

    id: int
    name: str
    begun: bool
    done: bool


def annotators(session: Session) -> list[Layer]:
    """Return the annotators' layers, in order of name."""
    return list(session.scalars(select(Layer).where(Layer.id != REFERENCE_LAYER).order_by(Layer.name)))


def layer_names(session: Session) -> list[str]:
    """Return the names of all layers, oldest first, and so beginning with the reference."""
    return list(session.scalars(select(Layer.name).order_by(Layer.id)))


def get_layer(session: Session, layer: int) -> Layer:
    """Return the layer with this id, which must exist."""
    return session.get_one(Layer, layer)


def layer_named(session: Session, name: str) -> Layer:
    """Return the layer of this name, or raise `WorkbenchError`. Case and spacing do not make another person."""
    layer = _find(session, name)
    if layer is None:
        raise WorkbenchError(
            f"There is no layer “{name}”. This project has: {', '.join(layer_names(session))}."
        )
    return layer


def annotator_named(session: Session, name: str) -> Layer:
    """Return the layer of the annotator with this name. The reference's name raises `WorkbenchError`."""
    if (layer := layer_named(session, name)).id == REFERENCE_LAYER:
        raise WorkbenchError("The reference layer is the owner's. Name an annotator.")
    return layer


def add_annotator(session: Session, name: str, *, blind: bool) -> Layer:
    """Add and return an empty layer for an annotator, who sees no suggestions if `blind`.

    A name that is taken is refused, since its labels are somebody else's.
    """
    name = " ".join(name.split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise WorkbenchError("An annotator's name has from 1 to 80 printable characters.")
    if namesake := _find(session, name):
        raise WorkbenchError(
            f"“{namesake.name}” is the owner's layer. Choose another name."
            if namesake.id == REFERENCE_LAYER
            else f"There is already an annotator called “{namesake.name}”. Give a newcomer another name. "
            "If it is the same person, renew their link."
        )
    layer = Layer(name=name, annotator=name, blind=blind)
    session.add(layer)
    return layer


def new_secret(layer: Layer) -> str:
    """Make and return a secret for the layer's annotator. Any earlier one stops working, and only a hash is kept."""
    secret = secrets.token_urlsafe(32)
    layer.secret_hash = _hash(secret)
    return secret


def holder_of(session: Session, secret: str) -> int | None:
    """Return the id of the layer whose annotator was given this secret, or None if it is nobody's."""
    return session.scalar(select(Layer.id).where(Layer.secret_hash == _hash(secret)))


def usable_videos(session: Session, chosen: Filter) -> dict[int, str]:
    """Return by id, in order, the names of the chosen videos that can be labelled now or once they are prepared."""
    rows = select(Video.id, Video.name).where(chosen, Video.state != VideoState.FAILED).order_by(Video.name)
    return dict(session.execute(rows).all())


def with_clocks(session: Session, videos: list[int]) -> dict[int, Video]:
    """Return these videos by id, with their frame clocks loaded."""
    rows = select(Video).where(Video.id.in_(videos)).options(undefer(Video.ticks))
    return {video.id: video for video in session.scalars(rows)}


def holdings(session: Session, chosen: Filter) -> list[Holding]:
    """Return who has each of the chosen videos, and how far they are with it."""
    begun = exists().where(
        Track.video_id == Assignment.video_id,
        ~Track.removed,
        SegmentRow.track_id == Track.id,
        SegmentRow.layer_id == Assignment.layer_id,
    )
    rows = select(Assignment.video_id, Assignment.layer_id, begun, Assignment.done).join(Video)
    return [
        Holding(*row) for row in session.execute(rows.where(chosen, Assignment.assigned | Assignment.done))
    ]


def unfinished(session: Session, videos: list[int]) -> dict[int, list[str]]:
    """Return by video id the names of its assignees who have not marked it done.

    Any other video has an empty list.
    """
    rows = select(Assignment.video_id, Layer.name).join(Layer).where(Assignment.assigned, ~Assignment.done)
    names = defaultdict(list)
    for video, name in session.execute(rows.where(Assignment.video_id.in_(videos))):
        names[video].append(name)
    return names


def assignments_revision(session: Session) -> int:
    """Return a number that, within one process, changes whenever any assignment does."""
    rows = select(Assignment.layer_id, Assignment.video_id).where(Assignment.assigned)
    return hash(frozenset(map(tuple, session.execute(rows))))


def assign(session: Session, layer: int, videos: set[int]) -> int:
    """Assign the videos to the layer's annotator, and return how many were not theirs before."""
    theirs = select(Assignment.video_id, Assignment.id, Assignment.assigned).filter_by(layer_id=layer)
    rows = {row.video_id: row for row in session.execute(theirs)}
    known = [{"id": rows[v].id, "assigned": True} for v in videos & rows.keys() if not rows[v].assigned]
    new = [{"layer_id": layer, "video_id": v, "assigned": True} for v in videos - rows.keys()]
    for statement, values in ((update(Assignment), known), (insert(Assignment), new)):
        if values:
            session.execute(statement, values)
    return len(known) + len(new)


def withdraw(session: Session, layer: int, chosen: Filter) -> int:
    """Take the chosen videos from the layer's annotator, and return how many were theirs.

    Those that they marked done stay marked.
    """
    theirs = (
        (Assignment.layer_id == layer)
        & Assignment.assigned
        & Assignment.video_id.in_(select(Video.id).where(chosen))
    )
    count = session.connection().execute(update(Assignment).where(theirs).values(assigned=False)).rowcount
    session.execute(delete(Assignment).where(~Assignment.assigned, ~Assignment.done))
    return count


def has_assignments(session: Session, layer: int) -> bool:
    """Say whether any video is assigned to the layer's annotator."""
    return bool(session.scalar(select(exists().where(Assignment.layer_id == layer, Assignment.assigned))))


def is_done(session: Session, layer: int, video: int) -> bool:
    """Say whether the layer's annotator has marked the video done."""
    return bool(session.scalar(select(Assignment.done).filter_by(layer_id=layer, video_id=video)))


def set_done(session: Session, layer: int, video: int, done: bool) -> None:
    """Record whether the layer's annotator is done with the video, even if it is not assigned to them."""
    row = session.scalar(select(Assignment).filter_by(layer_id=layer, video_id=video))
    row = row or Assignment(layer_id=layer, video_id=video)
    row.done = done
    session.add(row)


def theirs_to_label(session: Session, layer: int) -> Filter:
    """Keep the videos that are assigned to the layer's annotator, or all that can be labelled if none is."""
    assigned = select(Assignment.video_id).where(Assignment.layer_id == layer, Assignment.assigned)
    return OPENABLE & Video.id.in_(assigned) if has_assignments(session, layer) else OPENABLE


def done_by(layer: int) -> Filter:
    """Keep the videos that the layer's annotator has marked done."""
    return Video.id.in_(select(Assignment.video_id).where(Assignment.layer_id == layer, Assignment.done))


def videos_to_label(session: Session, layer: int, most: int) -> list[ListedVideo]:
    """Return the first `most` of an annotator's videos, by name, with those that are done last."""
    done = done_by(layer).label("done")
    rows = select(Video.id, Video.name, has_labels(layer), done).where(theirs_to_label(session, layer))
    return [ListedVideo(*row) for row in session.execute(rows.order_by(done, Video.name).limit(most))]


class Neighbours(TypedDict):
    """The ids of the videos around one in somebody's list. `open` is the next that is not done, going round."""

    previous: int | None
    next: int | None
    open: int | None


def neighbours(session: Session, video: Video, layer: int) -> Neighbours:
    """Find the videos around this one among those that are the layer's to label."""
    others = select(Video.id).where(theirs_to_label(session, layer)).limit(1)
    open_ones = others.where(~done_by(layer), Video.id != video.id).order_by(Video.name)
    return {
        "previous": session.scalar(others.where(Video.name < video.name).order_by(Video.name.desc())),
        "next": session.scalar(others.where(Video.name > video.name).order_by(Video.name)),
        "open": session.scalar(open_ones.where(Video.name > video.name)) or session.scalar(open_ones),
    }


def progress(session: Session) -> list[Progress]:
    """Count every annotator's videos, and list the annotators in order of name."""
    return [progress_of(session, layer) for layer in annotators(session)]


def progress_of(session: Session, layer: Layer) -> Progress:
    """Count one annotator's videos."""
    theirs = select(func.count()).select_from(Video).where(theirs_to_label(session, layer.id))
    assigned, labelled, done = (
        session.scalar(query) or 0
        for query in (theirs, theirs.where(has_labels(layer.id)), theirs.where(done_by(layer.id)))
    )
    invited, offered_all = layer.secret_hash is not None, not has_assignments(session, layer.id)
    return Progress(layer.name, invited, layer.blind, assigned, labelled, done, offered_all)


def _find(session: Session, name: str) -> Layer | None:
    alike = [layer for layer in session.scalars(select(Layer)) if _folded(layer.name) == _folded(name)]
    return min(alike, key=lambda layer: layer.name != name, default=None)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
