"""Letting a track that grouping adds to a named person take part in the undoing of that name."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session, undefer

from db.models import Change, ChangeState
from db.queries.rosters import speakers_of
from vvad.people.roster import Placing


def extend_namings(session: Session, video: int, placings: Mapping[int, Placing]) -> None:
    """Add tracks that have just taken their hosts' names to the standing changes that gave those names.

    Otherwise undo would leave the name on the new tracks, and the next grouping would spread it again.
    """
    speakers, joiners = speakers_of(session, video), defaultdict(list)
    for track, to in placings.items():
        if to.host in speakers:
            joiners[to.host].append(track)
    if not joiners:
        return
    standing = select(Change).filter_by(video_id=video, state=ChangeState.DONE)
    namings = standing.where(cast(Change.operations, Text).contains('"speaker_id"', autoescape=True))
    loaded = namings.options(undefer(Change.operations), undefer(Change.inverse))
    for change in session.scalars(loaded.order_by(Change.revision.desc())).all():
        for kind, track, *fields in change.operations:
            if kind == "track" and "person" in fields[0]:  # Its earlier names were those of another person.
                joiners.pop(track, None)
        change.operations = _extended(change.operations, joiners)
        change.inverse = _extended(change.inverse[::-1], joiners)[::-1]


def _extended(log: list[Any], joiners: Mapping[int | None, list[int]]) -> list[Any]:
    extended = []
    for stored in log:
        extended.append(stored)
        if stored[0] == "track" and "speaker_id" in stored[2]:
            name = {"speaker_id": stored[2]["speaker_id"]}
            extended += [["track", track, name] for track in joiners.get(stored[1], ())]
    return extended
