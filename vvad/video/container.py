"""Opening a user's video file, with every fault put in words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vvad.errors import BadFileError

SUFFIXES = frozenset(
    {
        ".264", ".265", ".3g2", ".3gp", ".3gpp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".h264", ".h265",
        ".hevc", ".ivf", ".m1v", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov",
        ".mp4", ".mpe", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogg", ".ogm", ".ogv", ".qt", ".rm", ".rmvb",
        ".ts", ".vob", ".webm", ".wmv", ".wtv", ".y4m",
    }
)  # fmt: skip
"""What counts as a video when a folder is searched. A file named directly may be called anything."""

# FFmpeg also "plays" text as terminal art, pictures as one-frame films, and playlists that name other files.
_NOT_VIDEO = {"tty", "bin", "xbin", "idf", "adf", "image2", "concat", "hls", "dash", "sdp"}
_OGG_PICTURES = (b"\x80theora", b"OVP80", b"BBCD\0", b"\x01video")


def looks_like_video(path: Path) -> bool:
    """Say whether the file's ending is a video's.

    Since `.ogg` is more often sound alone, such a file must announce a picture.
    """
    if path.suffix.lower() != ".ogg" or not path.is_file():
        return path.suffix.lower() in SUFFIXES
    try:
        with path.open("rb") as file:
            opening = file.read(4096)  # Every stream's first header comes before any data.
    except OSError:
        return True  # Adding it will say what is wrong.
    return not opening.startswith(b"OggS") or any(mark in opening for mark in _OGG_PICTURES)


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """Open a local file. FFmpeg may not follow it to the network."""
    try:
        if not path.is_file():
            raise BadFileError(path, "no such file")
        if path.stat().st_size == 0:
            raise BadFileError(path, "the file is empty")
        # A file object, since FFmpeg reads patterns and protocols into names.
        with path.open("rb") as file:
            container = av.open(file, "r", options={"protocol_whitelist": "none"})
            with container:
                if container.format.name in _NOT_VIDEO or container.format.name.endswith("_pipe"):
                    raise BadFileError(path, "not a video")
                yield container
    except av.FFmpegError as error:
        detail = "" if isinstance(error, av.InvalidDataError) else f" ({error.strerror})"
        raise BadFileError(path, f"not a video, or damaged or cut short{detail}") from error
    except PermissionError as error:
        raise BadFileError(path, "no permission to read it") from error


def picture_stream(container: InputContainer, path: Path) -> VideoStream:
    """Return the file's moving picture, which cover art is not."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise BadFileError(path, "the file has no picture")
    if streams[0].cctx is None:
        raise BadFileError(path, "its video codec is unknown")
    return streams[0]


class PixelAspects:
    """The width of a stream's pixels over their height, which a broadcast may change from one picture to the next."""

    def __init__(self, stream: VideoStream) -> None:
        """Take note of what the header says, before anything is decoded."""
        self._stream = stream
        self._declared = float(stream.sample_aspect_ratio or 1)
        self._coded = float(stream.cctx.sample_aspect_ratio or 1)

    def latest(self) -> float:
        """Return the aspect of the packet decoded last. The container's value holds until the codec's changes."""
        coded = float(self._stream.cctx.sample_aspect_ratio or self._coded)
        return self._declared if coded == self._coded else coded
