"""The media files that an ELAN document links, each of which may start at a time of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from urllib.parse import unquote

from vvad.formats.parsing.incoming import Link, Recording
from vvad.video.indexed import Zero


@dataclass(frozen=True)
class Medium:
    """One linked file."""

    address: str
    origin_ms: int
    """Its own time at the start of ELAN's timeline."""
    is_sound: bool


def on_media(recording: Recording, media: Sequence[Medium]) -> Recording:
    """Make a recording that is timed on ELAN's timeline one about the linked videos, or failing those, the sound."""
    videos = [medium for medium in media if not medium.is_sound]
    links = [
        Link(unquote(medium.address).removeprefix("file:///"), Fraction(medium.origin_ms, 1000))
        for medium in videos or media
    ]
    return replace(
        recording,
        name=(links[0].name if links else None) or recording.name,
        links=links,
        zero=Zero.SOUND if media and not videos else Zero.PLAYER,
    )
