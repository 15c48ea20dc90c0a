"""What grouping takes from a project, and what it gives back."""

from dataclasses import dataclass

from vvad.people.numbering import Membership

NO_GROUP = 0
"""The group of a track that has never been in one."""


@dataclass(frozen=True)
class Roster:
    """A video's faces as they stand, by track, in the order in which they were found."""

    faces: dict[int, Membership]
    settled: frozenset[int]
    """The tracks that a user has placed."""
    last_number: int
    """The highest group number that anything refers to. With 0, people are numbered afresh."""

    def is_decided(self, track: int) -> bool:
        """Say whether a user has placed or named this track."""
        return track in self.settled or self.faces[track].name is not None


@dataclass(frozen=True)
class Placing:
    """Where grouping puts a track that no user has decided on."""

    group: int
    host: int | None
    """A track of the person whom it joins, if a user has decided on that person. It takes that track's name."""
    confidence: float | None
    """None in a video of one face."""
