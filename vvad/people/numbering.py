"""Which person each track of a video is, once names are taken into account."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

Ranges = list[tuple[int, int]]

_DISSOLVE_FRAMES = 12
"""One person can be in two shots at once for this long."""


@dataclass(frozen=True)
class Membership:
    """What is known of whose a track is."""

    group: int
    """The number that grouping, or a user, gave it."""
    name: str | None
    present: Ranges
    """The ranges of frames in which it is in view."""


def number_people(tracks: Mapping[int, Membership]) -> dict[int, int]:
    """Return each track's person, as a number from 1.

    Tracks of one group and one name are one person. Groups with one name are one person too, unless they are in view
    together. A person has the lowest number among their groups, or a new one if somebody else has that.
    """
    parts: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    for track, known in sorted(tracks.items(), key=lambda item: item[1].group):
        parts[known.group, known.name].append(track)
    spare = count(max((group for group, _ in parts), default=0) + 1)
    namesakes: dict[str | None, dict[int, Ranges]] = defaultdict(dict)
    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for (group, name), members in parts.items():
        present = [within for track in members for within in tracks[track].present]
        others = namesakes[name] if name else {}
        number = next((n for n, seen in others.items() if not in_view_together(seen, present)), None)
        number = number or (next(spare) if group in taken else group)
        others.setdefault(number, []).extend(present)
        taken.add(number)
        numbers |= dict.fromkeys(members, number)
    return numbers


def in_view_together(one: Iterable[tuple[int, int]], other: Iterable[tuple[int, int]]) -> bool:
    """Say whether two sets of ranges share more frames in a row than a dissolve explains."""
    reach = [0, 0]
    for start, stop, side in sorted([*((*r, 0) for r in one), *((*r, 1) for r in other)]):
        if min(stop, reach[1 - side]) - start > _DISSOLVE_FRAMES:
            return True
        reach[side] = max(reach[side], stop)
    return False
