"""Saying whose a track is, as the operations that `changes.commit` logs."""

from collections.abc import Collection, Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.history.changes import RefusedEditError
from db.history.operations import Operation, SetSpelling, SetTrack, TrackFields, add_track, speaker_id
from db.models import Track, TrackKind, Video
from db.queries.lanes import Lane, unlabelled_lanes
from db.queries.rows import get_track, next_person
from vvad.people.numbering import in_view_together


def name_person(session: Session, track: int, name: str) -> Iterator[Operation]:
    """Give the person of this track a speaker, or with a blank name take it away."""
    everyone = unlabelled_lanes(session, get_track(session, track).video_id)
    return name_tracks(session, [track, *(lane.id for lane in _person_of(track, everyone))], name)


def name_tracks(session: Session, tracks: Collection[int], name: str) -> Iterator[Operation]:
    """Name these tracks of one video, and the rest of their groups, so that no person is parted by a name.

    A name that differs only in case joins that speaker. Typed over it, it corrects the spelling.
    """
    video = get_track(session, next(iter(tracks))).video_id
    columns = select(Track.id, Track.person, Track.speaker_id).where(Track.video_id == video)
    groups = {track: (person, speaker) for track, person, speaker in session.execute(columns)}
    named = {groups[track] for track in tracks}
    if speaker := speaker_id(session, name):
        borne = session.scalar(select(Track.id).where(Track.speaker_id == speaker, ~Track.removed).limit(1))
        if not borne or any(old == speaker for _, old in named):
            yield SetSpelling(speaker, " ".join(name.split()))
    yield from (
        SetTrack(track, {"speaker_id": speaker}) for track in sorted(groups) if groups[track] in named
    )


def move_tracks(
    session: Session, video: Video, tracks: Collection[int], to: int | None
) -> Iterator[Operation]:
    """Give tracks to the person of the track `to`, or with None to a new person. Moving all of one's joins the two.

    `RefusedEditError` is raised if that would put one person in view twice, or would lose somebody's name.
    """
    everyone = unlabelled_lanes(session, video.id)
    moving = [lane for lane in everyone if lane.id in tracks]
    others = [lane for lane in everyone if lane.id not in tracks]
    hosts = [] if to is None else _person_of(to, everyone)
    _require_one_face_at_a_time(moving, hosts)
    left = {lane.person for lane in moving} - {lane.person for lane in hosts}
    fields: TrackFields = {"person": next_person(session, video.id), "speaker_id": None, "settled": True}
    if to is not None:
        joining = left - {lane.person for lane in others}
        yield from _share_name(session, to, [*hosts, *(lane for lane in moving if lane.person in joining)])
        host = get_track(session, to)
        fields |= {"person": host.person, "speaker_id": host.speaker_id}
        yield SetTrack(to, {"settled": True})
    yield from (SetTrack(lane.id, fields) for lane in moving)
    # Grouping keeps settled people apart, so those who lost a track need a settled one too.
    for person in sorted(left):
        if rest := [lane for lane in others if lane.person == person and lane.kind == TrackKind.FACE]:
            surest = max(rest, key=lambda lane: 1 if lane.confidence is None else lane.confidence)
            yield SetTrack(surest.id, {"settled": True})


def voice_track(session: Session, video: Video, track: int) -> tuple[int, list[Operation]]:
    """Return the id of the track for the off-screen speech of this track's person, and the operations that make it."""
    for lane in _person_of(track, unlabelled_lanes(session, video.id)):
        if lane.kind == TrackKind.OFF_SCREEN:
            return lane.id, []
    face, voice = (
        get_track(session, track),
        add_track(session, video.id, TrackKind.OFF_SCREEN, None, removed=True),
    )
    voice.person, voice.speaker_id, voice.settled = face.person, face.speaker_id, True
    return voice.id, [SetTrack(voice.id, {"removed": False}), SetTrack(track, {"settled": True})]


def _person_of(track: int, everyone: list[Lane]) -> list[Lane]:
    person = next((lane.person for lane in everyone if lane.id == track), None)
    return [lane for lane in everyone if lane.person == person]


def _require_one_face_at_a_time(moving: list[Lane], hosts: list[Lane]) -> None:
    """Tracks that are one person already are not held against each other."""
    by_person: dict[int, list[tuple[int, int]]] = {}
    for lane in [*hosts, *moving]:
        by_person.setdefault(lane.person, []).extend(lane.present)
    seen: list[tuple[int, int]] = []
    for present in by_person.values():
        if in_view_together(seen, present):
            raise RefusedEditError("Those faces are in view at the same time, so they are not one person.")
        seen += present


def _share_name(session: Session, host: int, joined: list[Lane]) -> Iterator[Operation]:
    names = list(dict.fromkeys(lane.speaker for lane in joined if lane.speaker))
    if len(names) > 1:
        raise RefusedEditError(
            f"They are named “{names[0]}” and “{names[1]}”. To join them, clear the wrong name first."
        )
    if names:
        yield from name_person(session, host, names[0])
