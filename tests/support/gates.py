"""Holding the workers still, for tests that need work to be unfinished. It acts on forks alone: see `forks`."""

import time
from contextlib import contextmanager, suppress

from vvad.video import decoding


@contextmanager
def held(video, from_chunk=0):
    """Within this, whoever comes to decode that part of the video waits. The file need not exist yet."""
    video.parent.mkdir(parents=True, exist_ok=True)
    _gate(video).write_text(str(from_chunk))
    try:
        yield
    finally:
        _gate(video).unlink()


def install():
    """Call it before other modules import the decoder."""
    decode = decoding.decode_framings

    def decode_framings(source, chunk):
        with suppress(OSError):
            while chunk >= int(_gate(source.path).read_text()):
                time.sleep(0.05)
        return decode(source, chunk)

    decoding.decode_framings = decode_framings


def _gate(video):
    return video.with_name(f".{video.name}.gate")
