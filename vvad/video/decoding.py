"""Decoding any chunk of a video to exactly the frames that a decode from the start gives there.

Time stamps cannot say where a chunk ends: files lack, repeat and shuffle them. So each packet goes into the
decoder carrying its number, and a chunk runs from the first intra picture at or after its entry to the next
chunk's.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice, repeat

import av
from av.video.frame import PictureType
from av.video.stream import VideoStream

from vvad.video.container import PixelAspects, open_container, picture_stream
from vvad.video.filters import deinterlaced, letterboxed
from vvad.video.hanging import may_hang
from vvad.video.source import Entry, Source, decode_packet

_SAME_SHAPE = 0.03
"""Shapes within this share of each other are one, such as pictures of 704 and 720 columns."""


def decode_chunk(source: Source, chunk: int) -> Iterator[av.VideoFrame]:
    """Yield the chunk's frames in display order, deinterlaced, and all in the shape of the video's first.

    Each `pts` is the file's own stamp, which may be None.
    """
    return (frame for _, frame in decode_framings(source, chunk))


def decode_framings(source: Source, chunk: int) -> Iterator[tuple[float | None, av.VideoFrame]]:
    """Give the frames of `decode_chunk`, each with its own shape if it was put between bars, and otherwise None."""
    size = (source.height, source.width) if source.transpose else (source.width, source.height)
    for shape, run in groupby(_shaped_frames(source, chunk), lambda shaped: shaped[0]):
        frames = deinterlaced(frame for _, frame in run)
        if source.stretches or abs(shape * size[1] / size[0] - 1) <= _SAME_SHAPE:
            yield from zip(repeat(None), frames)
        else:
            yield from zip(repeat(round(shape, 1)), letterboxed(frames, size, shape))


def _shaped_frames(source: Source, chunk: int) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame with the ratio of its width to its height, as it is shown."""
    entry = source.entries[chunk]
    following = source.entries[chunk + 1].packet if chunk + 1 < len(source.entries) else source.packets
    started = chunk == 0
    for number, aspect, frame in _numbered_frames(source, entry):
        opens = frame.key_frame and frame.pict_type == PictureType.I
        if number >= following and (opens or not started):
            return
        started = started or opens
        if started:
            yield frame.width * aspect / frame.height, frame


def _numbered_frames(source: Source, entry: Entry) -> Iterator[tuple[int, float, av.VideoFrame]]:
    """Each frame with its packet's number and the aspect of its pixels."""
    waiting: dict[int | None, tuple[int | None, float]] = {}
    aspects = None
    for number, (stream, packet) in enumerate(_packets_from(source, entry), entry.packet):
        aspects = aspects or PixelAspects(stream)
        stamp = packet.pts if packet.pts is not None else packet.dts
        packet.pts = packet.dts = number
        frames = decode_packet(stream, packet)
        waiting[number] = stamp, (latest := aspects.latest())
        for frame in frames:
            origin = number if frame.pts is None else frame.pts
            frame.pts, aspect = waiting.pop(frame.pts, (None, latest))
            yield origin, aspect, frame


@may_hang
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
