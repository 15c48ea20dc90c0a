"""A video's faces as grouping takes them, and storing where it puts them."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Text, cast, exists, select, update
from sqlalchemy.orm import Session

from db.models import Change, Speaker, Track, TrackKind, Video
from db.queries.filters import Filter
from db.queries.lanes import presence
from vvad.people.numbering import Membership, Ranges
from vvad.people.roster import Placing, Roster

_FACE_IN_SIGHT = (Track.kind == TrackKind.FACE) & ~Track.removed
_NAMED_FACE = _FACE_IN_SIGHT & Track.speaker_id.is_not(None)
HAS_NAMED_FACES: Filter = exists().where(Track.video_id == Video.id, _NAMED_FACE).correlate(Video)


def roster_of(session: Session, video: int) -> Roster:
    """Return the video's faces that are in sight, with what users have decided about them."""
    columns = select(Track.id, Track.person, Speaker.name, Track.settled, _FACE_IN_SIGHT).outerjoin(Speaker)
    rows = session.execute(columns.where(Track.video_id == video).order_by(Track.id)).all()
    present = presence(session, Track.video_id == video, _FACE_IN_SIGHT)
    faces = {track: Membership(group, name, present[track]) for track, group, name, _, seen in rows if seen}
    settled = frozenset(track for track, _, _, placed, seen in rows if seen and placed)
    edited = session.scalar(select(Change.id).where(Change.video_id == video).limit(1)) is not None
    if not edited and not settled and all(seen and name is None for _, _, name, _, seen in rows):
        return Roster(faces, settled, 0)
    return Roster(faces, settled, max([_last_logged_person(session, video), *(row.person for row in rows)]))


def _last_logged_person(session: Session, video: int) -> int:
    """Return the highest group number that undo or redo could bring back, or 0."""
    about_people = (Change.video_id == video, cast(Change.operations, Text).contains('"person"'))
    logs = session.execute(select(Change.operations, Change.inverse).where(*about_people))
    fields = (stored[2] for done, inverse in logs for stored in done + inverse if stored[0] == "track")
    return max((int(known.get("person", 0)) for known in fields), default=0)


def speakers_of(session: Session, video: int) -> dict[int | None, int | None]:
    """Return the speaker's id for each of the video's named tracks."""
    named = (Track.video_id == video, Track.speaker_id.is_not(None))
    return dict(session.execute(select(Track.id, Track.speaker_id).where(*named)).all())


def store_placings(session: Session, video: int, placings: Mapping[int, Placing]) -> None:
    """Give the tracks their groups, names and confidences, outside the change log."""
    speakers = speakers_of(session, video)
    rows = [
        {"id": track, "person": to.group, "speaker_id": speakers.get(to.host), "confidence": to.confidence}
        for track, to in placings.items()
    ]
    session.execute(update(Track), rows)


def named_faces(session: Session, videos: Collection[int]) -> dict[int, list[tuple[int, int, Ranges]]]:
    """Return by video each named face in sight: its id, its speaker's id, and the frames in which it is in view."""
    chosen = (Track.video_id.in_(videos), _NAMED_FACE)
    present, faces = presence(session, *chosen), defaultdict(list)
    for video, track, speaker in session.execute(
        select(Track.video_id, Track.id, Track.speaker_id).where(*chosen)
    ):
        faces[video].append((track, speaker or 0, present[track]))
    return faces
