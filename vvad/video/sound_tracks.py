"""A file's sound tracks: what each is, when it starts, and which of them a player would use."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from vvad.errors import printable
from vvad.video.container import open_container
from vvad.video.hanging import may_hang

_MOST_PACKETS = 20_000
"""Several minutes' worth. A track that is declared but empty must not have the whole file read."""
_ASIDES = Disposition.comment | Disposition.visual_impaired


@dataclass(frozen=True)
class SoundTrack:
    """One of a file's sound tracks. They are numbered from 1, in the file's order."""

    title: str
    start: float | None
    """The time of its first sample on the file's own clock, in seconds, if that is known."""


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """List the sound tracks that can be decoded."""
    return [stream for stream in container.streams.audio if stream.cctx is not None]


@may_hang
def read_sound_tracks(path: Path) -> tuple[tuple[SoundTrack, ...], int | None]:
    """Return the tracks, and the number of the one that a player would use."""
    with open_container(path) as container:
        streams = {stream.index: stream for stream in sound_streams(container)}
        if not streams:
            return (), None
        # Headers may leave a track's start out, or count samples that the decoder drops.
        starts: dict[int, float | None] = {}
        for packet in islice(container.demux(), _MOST_PACKETS):
            if (index := packet.stream_index) in streams and index not in starts:
                with suppress(av.FFmpegError):
                    if frames := streams[index].decode(packet):
                        starts[index] = frames[0].time
            if len(starts) == len(streams):
                break
        ranks = [
            (index not in starts, not s.disposition & Disposition.default, bool(s.disposition & _ASIDES))
            for index, s in streams.items()
        ]
        tracks = tuple(SoundTrack(_title(stream), starts.get(index)) for index, stream in streams.items())
        return tracks, ranks.index(min(ranks)) + 1


def _title(stream: AudioStream) -> str:
    name = stream.metadata.get("title") or stream.metadata.get("name")
    language = stream.language if stream.language != "und" else None
    return printable(", ".join(filter(None, (name, language, stream.cctx.layout.name))))[:100]
