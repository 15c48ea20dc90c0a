"""RTTM, which says who is heard when, with its UEM, which says what time was examined and so what is silence."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TextIO

import numpy as np

from vvad.formats.naming import OFF_SCREEN, Hint, hint_in, one_word
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.incoming import (
    Canvas,
    Content,
    Interval,
    ReadOptions,
    Recording,
    Tier,
    place_intervals,
    sidecar,
)
from vvad.formats.parsing.times import milliseconds, parse_seconds
from vvad.formats.records import FaceRecord, PersonRecord, Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from, from_zero
from vvad.timeline import Label, Segment, outside, runs
from vvad.video.indexed import IndexedVideo, Zero

_KINDS = {"SPEAKER", "SPKR-INFO"}
_BLANKS = {"<NA>", "NA", "N/A"}
_OTHER_KINDS = {
    "SEGMENT",
    "NOSCORE",
    "NO_RT_METADATA",
    "LEXEME",
    "NON-LEX",
    "NON-SPEECH",
    "FILLER",
    "EDIT",
    "IP",
    "SU",
    "CB",
    "A/P",
}
_LOST = (
    "RTTM holds audible speech, and silence only where every person in view is labelled speaking or silent"
)


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write all the videos' turns of speech to `speech.rttm`, and their examined time to `speech.uem`."""
    with target.open("speech.rttm") as rttm, target.open("speech.uem") as uem:
        for video in counted_from(Zero.SOUND, videos, target):
            _write_turns(rttm, video, _who)
            examined = _examined(video)
            for s in (s for face in video.faces for s in face.segments if s.label != Label.SPEAKING):
                target.left_out[_LOST] += int(np.sum(~examined[s.start : s.stop]))
            for ends in runs(examined):
                start, end = (milliseconds(time) / 1000 for time in video.seconds(list(ends)))
                uem.write(f"{video.identifier} 1 {start:.3f} {end:.3f}\n")


def write_people(file: TextIO, name: str, video: IndexedVideo, turns: Iterable[tuple[int, int, int]]) -> None:
    """Write one video's turns, each a start and a stop in frames and a person, under the recording's id `name`."""
    voices = [
        FaceRecord(number, OFF_SCREEN, None, None, [Segment(start, stop, Label.SPEAKING)], [], [], person)
        for number, (start, stop, person) in enumerate(turns, 1)
    ]
    record = VideoRecord(name, name, name, "", False, None, "", video, [], voices)
    _write_turns(file, from_zero(Zero.SOUND, record), lambda person: f"person{person.number}")


def _write_turns(file: TextIO, video: VideoRecord, who: Callable[[PersonRecord], str]) -> None:
    name, turns = video.identifier, list[tuple[int, int, int]]()
    speakers = list(map(who, video.people))
    for index, person in enumerate(video.people):
        spoken = [
            (milliseconds(start), milliseconds(end), index)
            for start, end, s in video.timed(person)
            if s.label == Label.SPEAKING
        ]
        # A person who never speaks must be listed all the same, or their silence would belong to nobody.
        if person.segments and not spoken:
            file.write(f"SPKR-INFO {name} 1 <NA> <NA> <NA> unknown {speakers[index]} <NA> <NA>\n")
        turns += spoken
    file.writelines(
        f"SPEAKER {name} 1 {a / 1000:.3f} {(b - a) / 1000:.3f} <NA> <NA> {speakers[index]} <NA> <NA>\n"
        for a, b, index in sorted(turns)
    )


def _who(person: PersonRecord) -> str:
    lane = "offscreen" if person.number is None else f"Person_{person.number}"
    return f"{lane}_{one_word(person.speaker)}" if person.speaker else lane


def _examined(video: VideoRecord) -> np.ndarray:
    """Frames that some person has a plain answer for, and that no person in view lacks one for."""
    answered, open_question = np.zeros((2, len(video.clock)), bool)
    for person in video.people:
        decided = [(s.start, s.stop) for s in person.segments if s.label in {Label.SPEAKING, Label.SILENT}]
        unasked = outside(
            [*person.present, *((s.start, s.stop) for s in person.segments)], 0, len(video.clock)
        )
        for start, stop in decided:
            answered[start:stop] = True
        for start, stop in outside([*decided, *unasked], 0, len(video.clock)):
            open_question[start:stop] = True
    return answered & ~open_question


def recognises(document: Document) -> bool:
    """Say whether any of the first lines is a SPEAKER or SPKR-INFO record."""
    return any(
        len(cells) >= 8 and cells[0].upper() in _KINDS for cells in map(_cells, document.head.split("\n"))
    )


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each file id, with a tier for each speaker. A UEM beside it says what is silence."""
    turns: dict[str, dict[str, list[Interval]]] = defaultdict(lambda: defaultdict(list))
    unread = set()
    for number, line, cells in _records(document):
        if (kind := cells[0].upper()) in _KINDS and (fields := _fields(cells)):
            name, times, who = fields
            spoken = turns[name][who]
            if kind == "SPEAKER":
                start, length = _two_times(document, times, number)
                spoken.append(Interval(start, start + length, Label.SPEAKING, number))
        elif kind in _OTHER_KINDS:
            unread.add(f"{kind} lines")
        elif turns or (kind in _KINDS and len(cells) > 3):
            raise document.fault(
                f"{quoted(line)} is not “SPEAKER file 1 onset duration <NA> <NA> name”", number
            )
    uem = sidecar(document.path, ".uem")
    examined = read_uem(Document(uem, 64)) if uem else {}
    return [
        Recording(
            document.path,
            name,
            [
                Tier(who, partial(_place, spoken, examined.get(name, [])), hint_in(who) or Hint(voice=who))
                for who, spoken in speakers.items()
            ],
            unread=sorted(unread),
            zero=Zero.SOUND,
        )
        for name, speakers in turns.items()
    ]


def _fields(cells: list[str]) -> tuple[str, list[str], str] | None:
    """A line's recording, times and speaker. Tools put spaces in names, so fields count from the first <NA>."""
    blank = next((n for n, cell in enumerate(cells) if n > 2 and cell.upper() in _BLANKS), 0)
    onset = blank - 2 if cells[0].upper() == "SPEAKER" else blank
    who = cells[onset + 4 :]
    for _ in range(2):  # The confidence and the look-ahead time.
        if len(who) > 1 and (who[-1].upper() in _BLANKS or re.fullmatch(r"-?\d*[.,]\d+", who[-1])):
            who.pop()
    if onset < 3 or not who or any(cell.upper() in _BLANKS for cell in who[1:]):
        return None
    return " ".join(cells[1 : onset - 1]), cells[onset : onset + 2], " ".join(who)


def read_uem(document: Document) -> dict[str, list[tuple[Fraction, Fraction]]]:
    """Read the start and end of each examined region, in seconds, by recording."""
    regions: dict[str, list[tuple[Fraction, Fraction]]] = defaultdict(list)
    for number, line, cells in _records(document):
        if len(cells) >= 4 and (regions or parse_seconds(cells[-2]) is not None):
            regions[" ".join(cells[:-3])].append(_two_times(document, cells[-2:], number))
        elif regions or re.search(r"\d[.,]\d", line):
            raise document.fault(f"{quoted(line)} is not “file 1 start end”", number)
    return regions


def _cells(line: str) -> list[str]:
    cells = re.split(r"[\s;|]+", line.strip())
    cells = line.split(",") if len(cells) == 1 or cells[0].endswith(",") else cells
    return [bare for cell in cells if (bare := cell.strip('" '))]


def _records(document: Document) -> Iterator[tuple[int, str, list[str]]]:
    lines = ((number, line, _cells(line)) for number, line in document.lines() if line[0] not in ";#")
    return (record for record in lines if record[2])


def _two_times(document: Document, cells: list[str], line: int) -> tuple[Fraction, Fraction]:
    first, second = map(parse_seconds, cells)
    if first is None or second is None or min(first, second) < 0:
        raise document.fault(f"{quoted(' '.join(cells))} is not two times in seconds", line)
    return first, second


def _place(
    turns: Sequence[Interval], examined: Sequence[tuple[Fraction, Fraction]], canvas: Canvas
) -> Content:
    return replace(place_intervals(turns, canvas), examined=[canvas.within(*region) for region in examined])
