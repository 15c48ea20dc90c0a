"""Which track holds a face's frames today, after the splits and merges that a page may not have heard of."""

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from db.models import BoxRun, Track, TrackKind
from db.queries.lanes import presence
from vvad.timeline import inside, outside

_HAS_BOXES = exists().where(BoxRun.track_id == Track.id)


def hidden_tracks(session: Session, video: int) -> tuple[dict[int, int], dict[int, int]]:
    """Return the numbers of the tracks that can be brought back, and the heirs of those that cannot, both by id.

    The heir of a merged track is the one that it went into. That of a half whose split was undone is the whole.
    """
    columns = select(Track.id, Track.number, Track.merged_into, Track.split_from, _HAS_BOXES)
    hidden = columns.where(Track.video_id == video, Track.removed, Track.kind != TrackKind.OFF_SCREEN)
    numbers, heirs = {}, {}
    for track, number, merged_into, split_from, has_boxes in session.execute(hidden.order_by(Track.number)):
        if has_boxes and not merged_into:
            numbers[track] = number
        elif heir := merged_into or split_from:
            heirs[track] = heir
    return numbers, heirs


def successor(session: Session, track: Track) -> Track | None:
    """Return the track that stands for this one: itself, an heir, or None if its making was undone."""
    if not track.removed or track.kind == TrackKind.OFF_SCREEN:
        return track
    numbers, heirs = hidden_tracks(session, track.video_id)
    while track.id in heirs:
        track = session.get_one(Track, heirs[track.id])
    return track if not track.removed or track.id in numbers else None


def holders(session: Session, track: Track, start: int, stop: int) -> dict[Track, list[tuple[int, int]]]:
    """Share out a range of frames among this track and its relatives by splits and merges, by where each has boxes.

    The nearer relative has the first claim. Frames in which none of them has a box are left out.
    """
    family, shares, free = [track], {}, [(start, stop)]
    for member in family:
        if successor(session, member) is member:
            present = presence(session, Track.id == member.id)[member.id]
            if ranges := [part for within in free for part in inside(present, *within)]:
                shares[member] = ranges
                free = [part for within in free for part in outside(ranges, *within)]
        if not free:
            break
        linked = or_(
            Track.id.in_([other for other in (member.split_from, member.merged_into) if other]),
            Track.split_from == member.id,
            Track.merged_into == member.id,
        )
        relatives = session.scalars(
            select(Track).where(Track.video_id == track.video_id, linked).order_by(Track.id)
        )
        family += [relative for relative in relatives if relative not in family]
    return shares
