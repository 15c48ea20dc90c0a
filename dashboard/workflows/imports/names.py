"""Giving whole people the names that an import gives to some of their tracks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from db.history.import_log import placements
from db.history.operations import Operation, SetTrack
from db.store import Session


def naming(session: Session, video: int, speakers: Mapping[int, int | None]) -> Iterator[Operation]:
    """Give these tracks, which had no name, the speakers with these ids, and the rest of their people too.

    Where the tracks of one person get several names, that person was a mistake, and only those tracks are named.
    """
    placed = placements(session, video) if speakers else {}
    by_group = defaultdict(set)
    for track, speaker in speakers.items():
        by_group[placed[track].group].add(speaker)
    agreed = {group: speaker for group, (speaker, *others) in by_group.items() if not others}
    for track, place in placed.items():
        if place.speaker_id is None and (speaker := speakers.get(track) or agreed.get(place.group)):
            yield SetTrack(track, {"speaker_id": speaker})
