"""Grouping a video's tracks once more, around what users have decided and the numbers that they know."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, combinations, count

from vvad.faces.portrayal import Portrayal
from vvad.people.grouping import group_tracks
from vvad.people.numbering import number_people
from vvad.people.roster import NO_GROUP, Placing, Roster


def regroup(roster: Roster, portrayals: Mapping[int, Portrayal]) -> dict[int, Placing]:
    """Place the tracks that are nobody's by a user's decision. No number passes to somebody else.

    A person with a named or settled track is as the user saw them: they stay whole, and apart from all such others.
    """
    grouped = {track: face for track, face in roster.faces.items() if face.group != NO_GROUP}
    former = _members(roster, number_people(grouped))
    kept = [person for person in former if any(map(roster.is_decided, person))]
    fixed = set(chain(*kept))
    grouping = group_tracks(
        {track: [range(*within) for within in face.present] for track, face in roster.faces.items()},
        portrayals,
        together=[*kept, *_unportrayed_ties(former, portrayals)],
        apart=combinations([person[0] for person in kept], 2),
    )
    people = _members(roster, grouping.people)
    numbers = _numbers(roster, [person for person in people if fixed.isdisjoint(person)], fixed)
    placings = {}
    for person in people:
        host = next((track for track in person if track in fixed), None)
        group = numbers[person[0]] if host is None else roster.faces[host].group
        for track in person:
            if track not in fixed:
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


def _unportrayed_ties(people: list[list[int]], portrayals: Mapping[int, Portrayal]) -> Iterator[list[int]]:
    """Nothing speaks for moving a track that has no portrayal, so tie it to one of its person's."""
    for person in people:
        anchor = max(person, key=lambda track: track in portrayals)
        yield [anchor, *(track for track in person if track not in portrayals)]


def _numbers(roster: Roster, people: list[list[int]], fixed: set[int]) -> dict[int, int]:
    """Number undecided people, each known by their first track. A number stays with most of the tracks that had it."""
    taken = {NO_GROUP, *(roster.faces[track].group for track in fixed)}
    claims = Counter((roster.faces[track].group, person[0]) for person in people for track in person)
    numbers: dict[int, int] = {}
    for group, person in sorted(claims, key=lambda claim: (-claims[claim], claim[0])):
        if group <= roster.last_number and group not in taken and person not in numbers:
            numbers[person] = group
        taken.add(group)
    unused = count(roster.last_number + 1)
    return {person[0]: numbers.get(person[0]) or next(unused) for person in people}
