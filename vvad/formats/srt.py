"""SubRip subtitles."""

import re
from collections.abc import Iterable

from vvad.formats.parsing.cues import cues_of, read_subtitles, spoken_line
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import ReadOptions, Recording
from vvad.formats.parsing.times import clock_time
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from
from vvad.video.indexed import Zero

# SubRip has no escapes, so what a player would take for markup is written in look-alikes.
_AS_TEXT = str.maketrans("<>{}", "\u2039\u203a()")


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write subtitles for each video, with a cue for each segment."""
    for video in counted_from(Zero.PLAYER, videos, target):
        with target.open(f"{video.stem}.srt") as file:
            for number, (start, end, whose, label) in enumerate(cues_of(video), 1):
                text = spoken_line(whose.translate(_AS_TEXT), label)
                file.write(f"{number}\n{clock_time(start, ',')} --> {clock_time(end, ',')}\n{text}\n\n")


def recognises(document: Document) -> bool:
    """Say whether any of the first lines is a time and an arrow."""
    return re.search(r"^[ \t]*\d+:[\d:.,]+[ \t]*-->", document.head, re.MULTILINE) is not None


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the cues as one recording, with a tier for each speaker that they name."""
    return read_subtitles(document)
