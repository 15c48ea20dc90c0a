"""FFmpeg's filters for the pictures that need them: interlaced ones, HDR ones, and those of a changed shape."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from threading import Lock
from typing import NamedTuple, Self

import av
from av.filter import Graph
from av.video.reformatter import ColorTrc

_HDR = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
_LEAST_INTERLACED_SIDE = 16
_TONE_MAPPING = Lock()


class _Form(NamedTuple):
    """What a filter graph is built for."""

    width: int
    height: int
    pixels: str
    colorspace: int
    color_range: int

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        return cls(frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)


def is_hdr(frame: av.VideoFrame) -> bool:
    """Say whether the frame is coded as PQ or HLG."""
    return frame.color_trc in _HDR


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Give one whole picture for each interlaced frame, at its first field. Other frames pass untouched."""
    for form, run in groupby(frames, lambda frame: _Form.of(frame) if frame.interlaced_frame else None):
        if form is None or min(form.width, form.height) < _LEAST_INTERLACED_SIDE:
            yield from run
        else:
            yield from _filtered(run, _graph(form, ("bwdif", "mode=send_frame")))


def letterboxed(
    frames: Iterable[av.VideoFrame], size: tuple[int, int], shape: float
) -> Iterator[av.VideoFrame]:
    """Centre frames, whose width is shown as `shape` times their height, between black bars on a canvas of `size`."""
    width, height = (side + side % 2 for side in size)
    inner = [max(2 * round(side / 2), 2) for side in (min(width, height * shape), min(height, width / shape))]
    scale, pad = "{}:{}:flags=area".format(*inner), f"{width}:{height}:-1:-1"
    for form, run in groupby(frames, _Form.of):
        yield from _filtered(run, _graph(form, ("scale", scale), ("pad", pad)))


def tone_mapped(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """Return an HDR frame in ordinary 8-bit colours, at this size. What is brighter than paper white is clipped."""
    with _TONE_MAPPING:
        graph = _tone_mapper(_Form.of(frame), frame.color_trc, width, height)
        graph.vpush(frame)
        return graph.vpull()


@lru_cache(8)
def _tone_mapper(form: _Form, transfer: int, width: int, height: int) -> Graph:
    """FFmpeg takes seconds to build its colour table for a transfer curve, so a process keeps the graph."""
    colours = "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt470bg:out_range=tv"
    return _graph(
        form,
        ("sidedata", "mode=delete"),  # Metadata that changes with the scene would have the table built again.
        ("scale", f"{width}:{height}:flags=bilinear"),
        # The perceptual intent makes room for highlights by darkening faces.
        ("scale", f"{colours}:intent=relative_colorimetric"),
        ("format", "yuv420p"),
    )


def _graph(form: _Form, *filters: tuple[str, str]) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        f"video_size={form.width}x{form.height}:pix_fmt={form.pixels}:time_base=1/25"
        f":colorspace={int(form.colorspace)}:range={int(form.color_range)}",
    )
    graph.link_nodes(source, *(graph.add(*step) for step in filters), graph.add("buffersink")).configure()
    return graph


def _filtered(frames: Iterable[av.VideoFrame], graph: Graph) -> Iterator[av.VideoFrame]:
    """Run a graph that gives one frame for each. Stamps go round it, since a file's may be missing or repeated."""
    stamps: deque[int | None] = deque()
    for number, frame in enumerate(chain(frames, [None])):
        if frame is not None:
            stamps.append(frame.pts)
            frame.pts = number
        graph.vpush(frame)
        while stamps:
            try:
                result = graph.vpull()
            except av.BlockingIOError:
                break
            result.pts = stamps.popleft()
            yield result
