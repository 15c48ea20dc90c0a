"""WebVTT subtitles. `<v Name>` says whose a cue is."""

from collections.abc import Iterable
from html import escape

from vvad.formats.parsing.cues import cues_of, read_subtitles
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import ReadOptions, Recording
from vvad.formats.parsing.times import clock_time
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from
from vvad.video.indexed import Zero


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write subtitles for each video, with a cue for each segment and a voice for each person."""
    for video in counted_from(Zero.PLAYER, videos, target):
        with target.open(f"{video.stem}.vtt") as file:
            file.write("WEBVTT\n")
            for start, end, whose, label in cues_of(video):
                voice = whose and f"<v {escape(whose, quote=False)}>"
                file.write(f"\n{clock_time(start, '.')} --> {clock_time(end, '.')}\n{voice}{label}\n")


def recognises(document: Document) -> bool:
    """Say whether the document opens with WEBVTT."""
    return document.head[:6].upper() == "WEBVTT"


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the cues as one recording, with a tier for each voice or speaker that they name."""
    return read_subtitles(document)
