"""Completing what version 0.1.0 noted of a video, which was neither its sound tracks nor where players start it."""

from dataclasses import dataclass, replace

from vvad.video.container import open_container, picture_stream
from vvad.video.filters import is_hdr
from vvad.video.hanging import may_hang
from vvad.video.indexed import IndexedVideo
from vvad.video.sound import has_opposed_channels
from vvad.video.sound_tracks import read_sound_tracks
from vvad.video.source import Source, decode_packet, player_start

_LISTENING_SECONDS = 20


@dataclass(frozen=True)
class Rereading:
    """A video's whole layout, and whether that version's pictures and sound of it differ from today's."""

    source: Source
    pictures_differ: bool
    sound_differs: bool


@may_hang
def reread(video: IndexedVideo) -> Rereading:
    """Read the opening of the video's file again."""
    path = video.source.path
    tracks, chosen = read_sound_tracks(path)
    with open_container(path) as container:
        stream = picture_stream(container, path)
        stream.cctx.thread_count = 1
        first = next(
            (frame for packet in container.demux(stream) for frame in decode_packet(stream, packet)), None
        )
        source = replace(
            video.source, player_start=player_start(container), sound_tracks=tracks, sound_track=chosen
        )
    return Rereading(
        source,
        first is not None and (bool(first.interlaced_frame) or is_hdr(first)),
        chosen is not None
        and (chosen > 1 or has_opposed_channels(replace(video, source=source), _LISTENING_SECONDS)),
    )
