"""The names that videos and people go by in files, and the way back from them."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from unicodedata import normalize

from vvad.errors import printable

OFF_SCREEN = "off-screen"
"""The kind of a lane without a face."""
WHOLE_FRAME = "whole-frame"
"""The kind of a lane whose box is the whole picture."""

_UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*]|^\.|[. ]$')
# `person1` is left out: `vvad detect` numbers people by itself, and its numbers need not be a project's.
_TIER = re.compile(
    r"(?:person[ _](\d{1,9})|face[ _-]?(\d{1,9})|off[ _-]?screen)(?: \((.*)\)|_(.+))?",
    re.IGNORECASE | re.DOTALL,
)
_NUMBERED_VOICE = re.compile(r"(?:speaker|spkr?|voice)(?:[ _-]?\d{1,4}|[ _-][a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Hint:
    """What a file says of whose labels these are."""

    face: int | None = None
    speaker: str | None = None
    kind: str | None = None
    voice: str | None = None
    """A name that tells one person from another, but is not to be given to a face, such as SPEAKER_00."""
    person: int | None = None
    """The number of a person in the video, whose labels go to whichever of their tracks is in view.

    Beside a `face`, it says whose that track is, and the labels are the track's own.
    """

    @property
    def name(self) -> str | None:
        """Return the speaker's name, or else the voice's, or None if the file gives neither."""
        return self.speaker or self.voice


def stem_of(name: str) -> str:
    """Return a video's name without its file ending. Its folders stay."""
    return name.removesuffix(PurePosixPath(name).suffix)


def one_word(text: str) -> str:
    """Return the text as one word, for formats that part their fields by spaces or commas. It cannot be a formula."""
    return re.sub(r"[^\w.-]", "_", text)


def short_id(name: str) -> str:
    """Return a hash of the name in eleven characters, which is what TalkNet's loader takes a video's id to be."""
    return "v" + hashlib.blake2b(name.encode(), digest_size=5).hexdigest()


def file_names(names: Sequence[str]) -> dict[str, str]:
    """Return, for each video, a relative path without a suffix, that any system takes and no other video has."""
    return _distinct(names, lambda name: "/".join(map(portable, name.strip("/").split("/"))))


def portable(part: str) -> str:
    """Return the name of a file or folder as any system takes it."""
    return _UNSAFE.sub("_", part)


def identifiers(names: Sequence[str], *, dots: bool = True) -> dict[str, str]:
    """Return, for each video, one word that no other video has. Without `dots`, it holds none."""
    return _distinct(names, one_word if dots else lambda name: one_word(name).replace(".", "_"))


def _distinct(names: Sequence[str], spell: Callable[[str], str]) -> dict[str, str]:
    """The stem; where that is shared, the whole name; and where even that is, its short id."""
    chosen = {name: spell(stem_of(name)) for name in names}
    for longer in (spell, short_id):
        uses = Counter(spelling.casefold() for spelling in chosen.values())
        chosen = {
            name: longer(name) if uses[short.casefold()] > 1 else short for name, short in chosen.items()
        }
    return chosen


def tier_name(person: int | None, speaker: str | None) -> str:
    """Return what a person's tier is called, such as “Person 2 (Host)”. Speech that is no person's is “Off screen”."""
    lane = "Off screen" if person is None else f"Person {person}"
    return f"{lane} ({printable(speaker)})" if speaker else lane


def hint_in(name: str) -> Hint | None:
    """Undo `tier_name`, also in the spellings of `one_word`, or read the name of one track, such as “Face 2 (s1)”.

    A name of any other kind gives None.
    """
    match = _TIER.fullmatch(name.replace("\xa0", " ").strip())
    if not match:
        return None
    person, face, name, word = match.groups()
    speaker = name or (word and word.replace("_", " "))
    if person:
        return Hint(speaker=speaker, person=int(person))
    return Hint(int(face), speaker) if face else Hint(None, speaker, OFF_SCREEN)


def is_numbered_voice(name: str) -> bool:
    """Return whether this is a name such as SPEAKER_00, which means somebody else in every file."""
    return _NUMBERED_VOICE.fullmatch(name) is not None


def same_person(one: str, other: str) -> bool:
    """Return whether two names differ at most in case, and in the punctuation that some formats cannot hold."""
    a, b = ("".join(filter(str.isalnum, normalize("NFKC", name[:200]).casefold())) for name in (one, other))
    return a == b if a or b else one == other
