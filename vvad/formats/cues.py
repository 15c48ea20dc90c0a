"""What subtitles and Audacity's labels share: one list of timed texts for all of a video's faces."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from vvad.formats.document import Document, quoted
from vvad.formats.incoming import Interval, Recording, timed_tiers
from vvad.formats.naming import hint_in
from vvad.formats.records import VideoRecord
from vvad.formats.times import parse_seconds

_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[\w.:]+(?:\s[^<>]*)?>|\{\\[^{}]*\}")


def cues_of(video: VideoRecord) -> list[tuple[float, float, str, str]]:
    """Start, end, whose it is, and the label, in order of time. A video's only face goes unnamed."""
    alone = len(video.faces) == 1 and video.faces[0].present
    return sorted(
        (start, end, "" if alone else face.title, s.label)
        for face in video.faces
        for start, end, s in video.timed(face)
    )


def spoken_line(whose: str, text: str) -> str:
    return f"{whose}: {text}" if whose else text


def by_face(interval: Interval) -> tuple[str, Interval]:
    """The inverse of `spoken_line`: the tier's name, and the interval with the rest of the text."""
    whose, _, text = interval.text.replace(":\xa0", ": ").rpartition(": ")
    return (whose, replace(interval, text=text)) if hint_in(whose) else ("", interval)


def read_subtitles(document: Document) -> list[Recording]:
    tiers = timed_tiers(found for cue in _cues(document) for found in _voices(cue))
    named = [
        replace(t, hint=replace(t.hint, speaker=t.name or None)) if not hint_in(t.name) else t for t in tiers
    ]
    return [Recording(document.path, None, named)]


def _voices(cue: Interval) -> Iterator[tuple[str, Interval]]:
    opening, *rest = _VOICE.split(cue.text)
    for voice, said in [("", opening), *zip(rest[::2], rest[1::2], strict=True)]:
        if text := html.unescape(_MARKUP.sub("", said)).strip():
            own = replace(cue, text=text)
            yield (html.unescape(voice).strip(), own) if voice else by_face(own)


def _cues(document: Document) -> Iterator[Interval]:
    """A cue's text is the first paragraph after its times, less the next cue's number if no empty line parts them."""
    lines = [line.strip() for line in document.text.split("\n")]
    for index, line in enumerate(lines):
        if "-->" not in line and re.fullmatch(r"[\d:.,]{8,}\s*\S{1,3}\s*[\d:.,]{8,}", line):
            raise document.fault(f"the times of {quoted(line)} are not parted by -->", index + 1)
    places = [index for index, line in enumerate(lines) if "-->" in line]
    for index, following in zip(places, [*places[1:], len(lines)], strict=False):
        first, _, rest = lines[index].partition("-->")
        start, end = parse_seconds(first), parse_seconds((rest.split() or [""])[0])
        if start is None or end is None:
            raise document.fault(f"{quoted(lines[index])} is not two times such as 00:01:02.500", index + 1)
        body = "\n".join(lines[index + 1 : following]).strip()
        body = re.sub(r"(^|\n)\d+$", "", body) if following < len(lines) else body
        yield Interval(start, end, body.split("\n\n")[0], index + 1)
