"""What subtitles and Audacity's labels share: one list of timed texts for all of a video's people."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from vvad.formats.naming import hint_in
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import Interval, Recording, Tier, voice_tiers
from vvad.formats.parsing.times import parse_seconds
from vvad.formats.records import VideoRecord
from vvad.video.indexed import Zero

_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]*+)>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[\w.:]++(?:\s[^<>]*+)?>|\{\\[^{}]*+\}")
_NO_ARROW = re.compile(r"[\d:.,]{8,20}\s*+\S{1,3}\s*+[\d:.,]{8,20}")
_NEW_TURN = re.compile(r"(?:[-–—]|>>)\s*")
_IN_BRACKETS = re.compile(r"\[([^\[\]]{1,80})\]:\s*|\[\[([^\[\]]{1,80})\]\]\s*")
_BEFORE_COLON = re.compile(r"([^\W_][^:\uff1a!?\"“”]{0,79}?)\s?(?::(?:\s+|$)|\uff1a\s*)")


def cues_of(video: VideoRecord) -> list[tuple[float, float, str, str]]:
    """List each segment's start, end, person and label, in order of time. A video's only face goes unnamed."""
    alone = len(video.faces) == 1 and video.faces[0].present
    return sorted(
        (start, end, "" if alone else person.title, s.label)
        for person in video.people
        for start, end, s in video.timed(person)
    )


def spoken_line(whose: str, text: str) -> str:
    """Return a cue's text, which opens with the name of its tier and a colon if there is a name."""
    return f"{whose}: {text}" if whose else text


def by_tier(text: str) -> tuple[str, str]:
    """Undo `spoken_line`: return the name of the tier, if the text opens with one, and the rest."""
    whose, _, rest = text.replace(":\xa0", ": ").rpartition(": ")
    return (whose, rest) if hint_in(whose) else ("", text)


def read_subtitles(document: Document) -> list[Recording]:
    """Read SubRip or WebVTT cues as one recording, with a tier for each speaker that they name."""
    tiers = tiers_by_speaker(voiced for cue in _cues(document) for voiced in _voices(cue))
    return [Recording(document.path, None, tiers, zero=Zero.PLAYER)]


def tiers_by_speaker(cues: Iterable[tuple[str, Interval]]) -> list[Tier]:
    """Sort cues into tiers by whose they are. Where that is empty, the cue's own text may say."""
    cues = list(cues)
    names = _names([cue.text for whose, cue in cues if not whose])
    return voice_tiers(
        turn for whose, cue in cues for turn in ([(whose, cue)] if whose else _turns(cue, names))
    )


def _names(texts: list[str]) -> set[str]:
    """Which of the words before a colon are speakers. A sentence may have a colon too, but rarely twice alike."""
    openings = (_BEFORE_COLON.match(_without_dash(line)) for text in texts for line in text.split("\n"))
    counts = Counter(opening[1] for opening in openings if opening and not opening[1].isdigit())
    share = counts.total() / max(len(texts), 1)

    def is_name(words: str) -> bool:
        capitals = not any(word[0].islower() for word in words.split())
        return share > 0.5 or (capitals and (share >= 0.2 or counts[words] > 1 or words.isupper()))

    return set(filter(is_name, counts))


def _without_dash(line: str) -> str:
    return line[dash.end() :] if (dash := _NEW_TURN.match(line)) else line


def _turns(cue: Interval, names: set[str]) -> Iterator[tuple[str, Interval]]:
    """A name holds for the rest of its cue, or until a dash opens somebody else's line."""
    whose, rest = by_tier(cue.text)
    lines: dict[str, list[str]] = {}
    for line in rest.split("\n"):
        bare = _without_dash(line)
        if opening := _IN_BRACKETS.match(bare):
            whose, line = opening[1] or opening[2], bare[opening.end() :]
        elif (opening := _BEFORE_COLON.match(bare)) and opening[1] in names and not hint_in(whose):
            whose, line = opening[1], bare[opening.end() :]
        elif bare != line:
            whose = ""
        lines.setdefault(whose, []).append(line)
    for whose, said in lines.items():
        yield whose.strip(), replace(cue, text="\n".join(said).strip() or f"{whose}:")


def _voices(cue: Interval) -> Iterator[tuple[str, Interval]]:
    opening, *rest = _VOICE.split(cue.text)
    for voice, said in [("", opening), *zip(rest[::2], rest[1::2], strict=True)]:
        if text := html.unescape(_MARKUP.sub("", said)).strip():
            yield html.unescape(voice).strip(), replace(cue, text=text)


def _cues(document: Document) -> Iterator[Interval]:
    """A cue's text is the first paragraph after its times, less the next cue's number if no empty line parts them."""
    lines = [line.strip() for line in document.text.split("\n")]
    for index, line in enumerate(lines):
        if "-->" not in line and _NO_ARROW.fullmatch(line):
            raise document.fault(f"the times of {quoted(line)} are not parted by -->", index + 1)
    time_lines = [index for index, line in enumerate(lines) if "-->" in line]
    for index, following in zip(time_lines, [*time_lines[1:], len(lines)], strict=False):
        first, _, rest = lines[index].partition("-->")
        start, end = parse_seconds(first), parse_seconds((rest.split() or [""])[0])
        if start is None or end is None:
            raise document.fault(f"{quoted(lines[index])} is not two times such as 00:01:02.500", index + 1)
        body = "\n".join(lines[index + 1 : following]).strip()
        body = re.sub(r"(^|\n)\d+$", "", body) if following < len(lines) else body
        yield Interval(start, end, body.split("\n\n")[0], index + 1)
