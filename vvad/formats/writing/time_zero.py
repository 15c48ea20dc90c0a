"""Counting an export's times from the zero that its format's own tools use."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vvad.formats.records import Target, VideoRecord
from vvad.timeline import crop
from vvad.video.indexed import Zero
from vvad.wording import many

_BEFORE_ZERO = "they come before the start of the sound, from which this format counts its time"


def from_zero(zero: Zero, video: VideoRecord) -> VideoRecord:
    """Return the video timed from this zero, without the labels that lie before it."""
    lead, faces = video.indexed.first_frame_after(zero), video.faces
    if lead < 0:
        first, _ = video.clock.frames_between(-lead, -lead)
        faces = [replace(face, segments=crop(face.segments, first, len(video.clock))) for face in faces]
    return replace(video, lead=float(lead), faces=faces)


def counted_from(zero: Zero, videos: Iterable[VideoRecord], target: Target) -> Iterator[VideoRecord]:
    """Yield the labelled videos as `from_zero` gives them, and tell the target what that leaves out."""
    unknown = []
    for video in videos:
        timed = from_zero(zero, video)
        target.left_out[_BEFORE_ZERO] += video.labelled_frames - timed.labelled_frames
        if timed.labelled:
            source = video.indexed.source
            unknown += [video.name] if source.has_sound and not source.sound_tracks else []
            yield timed
    if unknown:
        target.notes.append(
            f"The times of {many(len(unknown), 'video')}, such as {unknown[0]}, count from the first frame, because "
            "version 0.1.0 did not note when the sound starts, and the file is not there to tell."
        )
