"""What a video file holds, and where it can be cut into chunks that decode on their own."""

import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.rational import AVRational
from av.video.stream import VideoStream

from vvad.errors import BadFileError
from vvad.video.container import open_container, picture_stream
from vvad.video.hanging import may_hang
from vvad.video.sound_tracks import SoundTrack, read_sound_tracks

CHUNK_SECONDS = 20.0
MAX_SIDE = 8192
MAX_FRAMES = 5_000_000

_LONG_CHUNKS = 15
_OPENING_CHUNKS = 2
_WITHOUT_LENGTH = {"mpegts", "mpeg", "mpegvideo", "h264", "hevc"}
"""The formats that do not say how long they are."""
_MOST_TAIL_PACKETS = 600
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


@dataclass(frozen=True)
class Entry:
    """The keyframe that opens a chunk: its place among the picture's packets, and marks to know it by."""

    packet: int
    pts: int | None = None
    position: int | None = None
    size: int = 0


@dataclass(frozen=True)
class Source:
    """A video's layout. `width` and `height` are as displayed: upright, with square pixels."""

    path: Path
    width: int
    height: int
    transpose: bool
    flip_x: bool
    flip_y: bool
    time_base: Fraction
    nominal_rate: Fraction
    restarts: bool
    """Whether the container lets time stamps start afresh, as joined broadcast streams do."""
    has_sound: bool
    packets: int
    entries: tuple[Entry, ...]
    whole: bool = True
    """False if only the opening was read. The last entry then just marks where the chunk before it ends."""
    cut_short: bool = False
    """Whether a stream that declares no length breaks off in the middle of a packet or a picture."""
    player_start: float | None = None
    """The time on the file's own clock that a player shows as zero, in seconds, if the file has a clock."""
    sound_tracks: tuple[SoundTrack, ...] = ()
    sound_track: int | None = None
    """The number, from 1, of the track that is heard."""
    stretches: bool = False
    """Whether a picture of another shape fills the first one's, as it did when version 0.1.0 placed the boxes."""

    def with_sound_track(self, number: int | None) -> Source:
        """Return the source with this track as the one that is heard. None changes nothing."""
        if number is not None and not 1 <= number <= len(self.sound_tracks):
            listed = "; ".join(f"{n} ({track.title})" for n, track in enumerate(self.sound_tracks, 1))
            raise BadFileError(self.path, f"it has no sound track {number}; it has {listed or 'no sound'}")
        return replace(self, sound_track=number or self.sound_track)

    def to_json(self) -> dict[str, Any]:
        """Return the fields as JSON, less the path, which changes when a folder moves."""
        fields = asdict(self) | {"time_base": str(self.time_base), "nominal_rate": str(self.nominal_rate)}
        del fields["path"]
        return fields

    @classmethod
    def from_json(cls, path: Path, fields: dict[str, Any]) -> Source:
        """Rebuild the source of the file at `path` from what `to_json` gave, in this version or an earlier one."""
        parsed: dict[str, Any] = {name: Fraction(fields[name]) for name in ("time_base", "nominal_rate")}
        parsed["entries"] = tuple(Entry(**entry) for entry in fields["entries"])
        parsed["sound_tracks"] = tuple(SoundTrack(**track) for track in fields.get("sound_tracks", ()))
        parsed["stretches"] = fields.get("stretches", True)
        return cls(path, **fields | parsed)


@may_hang
def probe(path: Path, *, chunk_seconds: float = CHUNK_SECONDS, opening: bool = False) -> Source:
    """Read a file's packets without decoding more than its first picture.

    A long video begins with a short chunk. With `opening`, its packets are read only for the first two chunks, so
    that labelling can begin before gigabytes have been read.
    """
    with open_container(path) as container:
        stream = picture_stream(container, path)
        if max(stream.cctx.width, stream.cctx.height) > MAX_SIDE:
            raise BadFileError(
                path,
                f"its picture is {stream.cctx.width}×{stream.cctx.height}; the limit is {MAX_SIDE} a side",
            )
        stream.cctx.thread_count = 1  # With more, the decoder does not report damage.
        rate = _fraction(stream.average_rate or stream.guessed_rate) or Fraction(25)
        usual = max(round(chunk_seconds * min(float(rate), 120)), 1)
        long = (container.duration or 0) / av.time_base > _LONG_CHUNKS * chunk_seconds
        sizes = chain([usual // 5 or 1] * long, repeat(usual))
        first, packets, entries, cut_short = _scan(
            container, stream, path, islice(sizes, _OPENING_CHUNKS) if long and opening else sizes
        )
        transpose, flip_x, flip_y = _orientation(first)
        width = max(round(first.width * (stream.sample_aspect_ratio or 1)), 1)
        sound_tracks, sound_track = read_sound_tracks(path) if container.streams.audio else ((), None)
        return Source(
            path=path,
            width=first.height if transpose else width,
            height=width if transpose else first.height,
            transpose=transpose,
            flip_x=flip_x,
            flip_y=flip_y,
            time_base=_fraction(stream.time_base) or 1 / rate,
            nominal_rate=rate,
            restarts=av.format.Flags.ts_discont in av.format.Flags(container.format.flags),
            has_sound=bool(sound_tracks),
            packets=packets,
            entries=entries,
            whole=not (long and opening and len(entries) > _OPENING_CHUNKS),
            cut_short=cut_short,
            player_start=player_start(container),
            sound_tracks=sound_tracks,
            sound_track=sound_track,
        )


def player_start(container: InputContainer) -> float | None:
    """Return when the earliest stream starts. FFmpeg, and the players built on it, count from there."""
    return None if container.start_time is None else container.start_time / av.time_base


def _fraction(ratio: AVRational) -> Fraction:
    """0 where FFmpeg has no value."""
    return Fraction(ratio.num, ratio.den) if ratio.den else Fraction(0)


def _scan(
    container: InputContainer, stream: VideoStream, path: Path, sizes: Iterator[int]
) -> tuple[av.VideoFrame, int, tuple[Entry, ...], bool]:
    """The first picture, the number of packets, the chunks' entries, and whether the stream breaks off.

    The chunks have at least these sizes, and the scan ends when the sizes do.
    """
    frames: list[av.VideoFrame] = []
    entries, size = [Entry(0)], next(sizes)
    count = 0
    ends: dict[int, int] = {}
    tail: deque[av.Packet] = deque(maxlen=_MOST_TAIL_PACKETS)
    ends_torn: dict[int, bool] = {}
    for packet in container.demux():
        if packet.size:
            ends_torn[packet.stream_index] = packet.is_corrupt
        if (stamp := packet.pts if packet.pts is not None else packet.dts) is not None:
            ends[packet.stream_index] = max(ends.get(packet.stream_index, 0), stamp + (packet.duration or 0))
        if packet.stream_index != stream.index:
            continue
        frames = frames or decode_packet(stream, packet)
        if not packet.size:
            continue
        if packet.is_keyframe and not packet.is_discard and count - entries[-1].packet >= size:
            entries.append(Entry(count, packet.pts, packet.pos, packet.size))
            if not (size := next(sizes, 0)):
                break
        if packet.is_keyframe:
            tail.clear()
        tail.append(packet)
        count += 1
        if count > MAX_FRAMES:
            raise BadFileError(path, f"it has over {MAX_FRAMES:,} frames, which is the limit")
    if not frames:
        raise BadFileError(path, "no picture in it can be decoded; it is damaged or cut short")
    if size:
        _refuse_if_cut_short(container, stream, path, ends, count)
    unmeasured = bool(size) and container.format.name in _WITHOUT_LENGTH
    cut_short = unmeasured and (any(ends_torn.values()) or _breaks_off(container, stream, path, tail))
    return frames[0], count, tuple(entries), cut_short


def _breaks_off(container: InputContainer, stream: VideoStream, path: Path, tail: deque[av.Packet]) -> bool:
    """Whether the last transport packet, or the last picture, is incomplete. `tail` starts at the last keyframe."""
    if container.format.name == "mpegts" and all(
        path.stat().st_size % size for size in _TRANSPORT_PACKET_BYTES
    ):
        return True
    if not tail or not tail[0].is_keyframe:
        return False
    stream.cctx.flush_buffers()
    for number, packet in enumerate(tail, 1):
        packet.pts = packet.dts = number
    decoded = (frame for packet in (*tail, av.Packet()) for frame in decode_packet(stream, packet))
    return [frame.is_corrupt for frame in decoded if frame.pts == len(tail)] == [True]


def _refuse_if_cut_short(
    container: InputContainer, stream: VideoStream, path: Path, ends: dict[int, int], packets: int
) -> None:
    """Labels made on half a download would not fit the whole file, so compare it with what its header says."""
    name = container.format.name
    held = max((float(end * _fraction(container.streams[i].time_base)) for i, end in ends.items()), default=0)
    declared = 0.0
    if name == "avi":  # FFmpeg scales an AVI's duration down to its size, but leaves the header's count.
        declared = float(stream.frames * _fraction(stream.time_base))
    elif name.startswith(("matroska", "flv", "asf", "mxf")):
        declared = (container.duration or 0) / av.time_base
    elif name.startswith("mov") and packets < len(stream.index_entries):
        raise BadFileError(path, f"cut short: it holds {packets} of its {len(stream.index_entries)} frames")
    if held < declared - max(0.5, 0.01 * declared):
        raise BadFileError(path, f"cut short: it holds {held:.1f} s of its {declared:.1f} s")


@may_hang
def decode_packet(stream: VideoStream, packet: av.Packet) -> list[av.VideoFrame]:
    """Return the frames that this packet lets the decoder give out. A damaged packet gives none, as in a player."""
    try:
        return stream.decode(packet)
    except av.InvalidDataError:
        return []


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose the stored picture, and then to flip it across and down."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)
