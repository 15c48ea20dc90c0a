"""Speaking time as two tables: by person in each video, and by speaker across the videos."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from vvad.formats.naming import WHOLE_FRAME
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.formats.records import PersonRecord, Target, VideoRecord
from vvad.people.labels import labels_of_person
from vvad.people.speaking_time import Conversation, SpeakingTime

BY_PERSON = "speaking-time.csv"
BY_SPEAKER = "speaking-time-by-speaker.csv"

_FIGURES = ("speaking", "speaking_off_screen", "overlap", "turns", "inaudible", "on_screen", "labelled_share")


@dataclass(frozen=True, slots=True)
class Row:
    """The figures of one person in one video, or of a speaker in all their videos."""

    video: str | None
    """None for a speaker."""
    person: int | None
    """None for a speaker, and for off-screen speech that is no person's."""
    speaker: str | None
    figures: SpeakingTime
    videos: int = 1


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write both tables."""
    rows = [row for video in videos for row, _ in by_person(video)]
    for name, text in ((BY_PERSON, person_table(rows)), (BY_SPEAKER, speaker_table(by_speaker(rows)))):
        with target.open(name) as file:
            file.write(text)


def by_person(video: VideoRecord) -> Iterator[tuple[Row, PersonRecord]]:
    """Yield each person's row with their record. Labels that the export does not take still say who else speaks."""
    voices = (
        labels_of_person([labels for face in person.faces for labels in (face.segments, face.unchosen)])
        for person in video.people
        # A label on the whole frame is about the faces in it, and not about one more person.
        if any(face.kind != WHOLE_FRAME for face in person.faces)
    )
    conversation = Conversation(video.clock, voices)
    for person in video.people:
        if (person.present or person.segments) and any(face.wanted for face in person.faces):
            figures = conversation.speaking_time(person.segments, person.present)
            yield Row(video.name, person.number, person.speaker, figures), person


def by_speaker(rows: Sequence[Row]) -> list[Row]:
    """Add up the rows of each name, and put the longest speakers first. People without a name keep their own rows."""
    named = defaultdict(list)
    for row in rows:
        named[row.speaker].append(row)
    unnamed = named.pop(None, [])
    speakers = [
        Row(None, None, name, sum((r.figures for r in own), SpeakingTime()), len({r.video for r in own}))
        for name, own in named.items()
    ]
    return sorted(speakers + unnamed, key=lambda row: (-row.figures.speaking, -row.figures.on_screen))


def person_table(rows: Iterable[Row]) -> str:
    """Return the CSV text of the rows of `by_person`."""
    return _table(rows, ("video", "person", "speaker"))


def speaker_table(rows: Iterable[Row]) -> str:
    """Return the CSV text of the rows of `by_speaker`."""
    return _table(rows, ("speaker", "videos", "video", "person"))


def _table(rows: Iterable[Row], whose: Sequence[str]) -> str:
    table = csv.writer(text := io.StringIO())
    table.writerow((*whose, *_FIGURES))
    for row in rows:
        cells = [*(getattr(row, name) for name in whose), *(getattr(row.figures, name) for name in _FIGURES)]
        table.writerow(spreadsheet_safe(c) if isinstance(c, str) else c and round(c, 6) for c in cells)
    return text.getvalue()
