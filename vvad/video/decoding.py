"""Decoding any chunk of a video to exactly the frames that a decode from the start gives there.

Time stamps cannot say where a chunk ends: files lack, repeat and shuffle them. So each packet goes into the
decoder carrying its number, and a chunk runs from the first intra picture at or after its entry to the next
chunk's.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import av
from av.video.frame import PictureType
from av.video.stream import VideoStream

from vvad.video.container import open_container, picture_stream
from vvad.video.source import Entry, Source, decode_packet


def decode_chunk(source: Source, chunk: int) -> Iterator[av.VideoFrame]:
    """The chunk's frames in display order. Each `pts` is the file's own stamp, which may be None."""
    entry = source.entries[chunk]
    following = source.entries[chunk + 1].packet if chunk + 1 < len(source.entries) else source.packets
    started = chunk == 0
    for number, frame in _numbered_frames(source, entry):
        opens = frame.key_frame and frame.pict_type == PictureType.I
        if number >= following and (opens or not started):
            return
        started = started or opens
        if started:
            yield frame


def _numbered_frames(source: Source, entry: Entry) -> Iterator[tuple[int, av.VideoFrame]]:
    stamps: dict[int | None, int | None] = {}
    for number, (stream, packet) in enumerate(_packets_from(source, entry), entry.packet):
        stamps[number] = packet.pts if packet.pts is not None else packet.dts
        packet.pts = packet.dts = number
        for frame in decode_packet(stream, packet):
            origin = number if frame.pts is None else frame.pts
            frame.pts = stamps.pop(frame.pts, None)
            yield origin, frame


def _packets_from(source: Source, entry: Entry) -> Iterator[tuple[VideoStream, av.Packet]]:
    """The picture's packets from the entry on, then the empty one that drains the decoder."""
    for seek in (True, False) if entry.pts is not None else (False,):
        with open_container(source.path) as container:
            stream = picture_stream(container, source.path)
            stream.cctx.thread_count = 1  # Chunks, not threads, spread a video over the cores.
            if seek and entry.pts is not None:
                with suppress(av.FFmpegError):
                    container.seek(entry.pts - int(source.restarts / source.time_base), stream=stream)
            packets = (packet for packet in container.demux(stream) if packet.size)
            first = _find(packets, entry) if seek else next(islice(packets, entry.packet, None), None)
            if first is None:
                continue  # Some containers seek only roughly; counting packets from the start always works.
            yield stream, first
            yield from ((stream, packet) for packet in packets)
            yield stream, av.Packet()
            return


def _find(packets: Iterator[av.Packet], entry: Entry) -> av.Packet | None:
    for packet in packets:
        if (packet.pts, packet.pos, packet.size) == (entry.pts, entry.position, entry.size):
            return packet
        if packet.pos is not None and entry.position is not None and packet.pos > entry.position:
            break
    return None
