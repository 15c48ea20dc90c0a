"""Counting an export's times from the zero that its format's own tools use."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vvad.formats.records import Target, VideoRecord
from vvad.timeline import crop, length
from vvad.video.indexed import Zero
from vvad.wording import many

_BEFORE_ZERO = "they come before the start of the sound, from which this format counts its time"


def counted_from(zero: Zero, videos: Iterable[VideoRecord], target: Target) -> Iterator[VideoRecord]:
    """Yield the labelled videos, timed from this zero and without the labels that lie before it."""
    unknown = []
    for video in videos:
        lead = video.indexed.first_frame_after(zero)
        timed = replace(video, lead=float(lead))
        if lead < 0:
            first, _ = video.clock.frames_between(-lead, -lead)
            faces = [replace(f, segments=crop(f.segments, first, len(video.clock))) for f in video.faces]
            target.left_out[_BEFORE_ZERO] += sum(length(crop(f.segments, 0, first)) for f in video.faces)
            timed = replace(timed, faces=faces)
        if timed.labelled:
            source = video.indexed.source
            unknown += [video.name] if source.has_sound and not source.sound_tracks else []
            yield timed
    if unknown:
        target.notes.append(
            f"The times of {many(len(unknown), 'video')}, such as {unknown[0]}, count from the first frame, because "
            "version 0.1.0 did not note when the sound starts, and the file is not there to tell."
        )
