"""Grouping a video's tracks once more, around what users have decided and the numbers that they know."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, count

from vvad.faces.portrayal import Portrayal
from vvad.people.grouping import group_tracks
from vvad.people.numbering import number_people
from vvad.people.roster import NO_GROUP, Placing, Roster


def regroup(roster: Roster, portrayals: Mapping[int, Portrayal]) -> dict[int, Placing]:
    """Place each undecided track. Decided people stay whole and apart, and no number passes to somebody else."""
    grouped = {track: face for track, face in roster.faces.items() if face.group != NO_GROUP}
    former = _members(roster, number_people(grouped))
    decided = [tracks for person in former if (tracks := list(filter(roster.is_decided, person)))]
    grouping = group_tracks(
        {track: [range(*within) for within in face.present] for track, face in roster.faces.items()},
        portrayals,
        together=[*decided, *_unportrayed_ties(roster, former, portrayals)],
        apart=combinations([tracks[0] for tracks in decided], 2),
    )
    people = _members(roster, grouping.people)
    hosts = [next(filter(roster.is_decided, person), None) for person in people]
    numbers = _numbers(roster, [person for person, host in zip(people, hosts, strict=True) if host is None])
    placings = {}
    for person, host in zip(people, hosts, strict=True):
        group = numbers[person[0]] if host is None else roster.faces[host].group
        for track in person:
            if not roster.is_decided(track):
                confidence = grouping.confidence[track] if len(roster.faces) > 1 else None
                placings[track] = Placing(group, host, confidence)
    return placings


def _members(roster: Roster, people: Mapping[int, int]) -> list[list[int]]:
    """Return each person's tracks in order, and the people in the order of their first tracks."""
    members = defaultdict(list)
    for track in roster.faces:
        if track in people:
            members[people[track]].append(track)
    return list(members.values())


def _unportrayed_ties(
    roster: Roster, people: list[list[int]], portrayals: Mapping[int, Portrayal]
) -> Iterator[list[int]]:
    """Nothing speaks for moving a track that has no portrayal, so tie it to one of its person's."""
    for person in people:
        anchor = max(person, key=lambda track: (roster.is_decided(track), track in portrayals))
        yield [anchor, *(track for track in person if track not in portrayals)]


def _numbers(roster: Roster, people: list[list[int]]) -> dict[int, int]:
    """Number undecided people, each known by their first track. A number stays with most of the tracks that had it."""
    taken = {NO_GROUP, *(face.group for track, face in roster.faces.items() if roster.is_decided(track))}
    claims = Counter((roster.faces[track].group, person[0]) for person in people for track in person)
    numbers: dict[int, int] = {}
    for group, person in sorted(claims, key=lambda claim: (-claims[claim], claim[0])):
        if group <= roster.last_number and group not in taken and person not in numbers:
            numbers[person] = group
        taken.add(group)
    unused = count(roster.last_number + 1)
    return {person[0]: numbers.get(person[0]) or next(unused) for person in people}
