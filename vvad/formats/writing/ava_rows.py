"""AVA's rows, which both its own table and TalkNet's layout are made of."""

from collections.abc import Iterator

import numpy as np

from vvad.formats.parsing import frame_rows
from vvad.formats.records import FaceRecord, VideoRecord
from vvad.timeline import FrameClock, Label, Segment, intersect
from vvad.tracks import rasterise

WORDS = {
    Label.SPEAKING: "SPEAKING_AUDIBLE",
    Label.INAUDIBLE: "SPEAKING_NOT_AUDIBLE",
    Label.SILENT: "NOT_SPEAKING",
}
TITLES = [
    "video_id",
    "frame_timestamp",
    *(f"entity_box_{corner}" for corner in frame_rows.CORNERS),
    "label",
    "entity_id",
]


def writable(face: FaceRecord) -> list[Segment]:
    """Return the parts of the face's labels that AVA can hold: those that have a box, and a word in `WORDS`."""
    return intersect([s for s in face.segments if s.label in WORDS], face.present)


def timestamps(clock: FrameClock, start: int, stop: int) -> list[str]:
    """Return each frame's start to three decimals. AVA's own two cannot tell frames apart at high rates."""
    return [f"{time:.3f}" for time in clock.edges[start:stop].tolist()]


def rows_of(
    video: VideoRecord, face: FaceRecord, segments: list[Segment], video_id: str, entity: str
) -> Iterator[tuple[str, ...]]:
    """Yield a row of `TITLES` for each frame of the ordered segments, with corners in shares of the picture."""
    if not segments:
        return
    first = segments[0].start
    boxes = rasterise(face.spans, first, segments[-1].stop).astype(np.float64) / (
        [video.width, video.height] * 2
    )
    # A box that has slipped out of the picture keeps a sliver, since a row must have an area.
    corners = np.column_stack([boxes[:, :2].clip(0, 0.999), (boxes[:, :2] + boxes[:, 2:]).clip(0.001, 1)])
    for s in segments:
        timed_boxes = zip(
            timestamps(video.clock, s.start, s.stop),
            corners[s.start - first : s.stop - first].tolist(),
            strict=True,
        )
        yield from (
            (video_id, time, *(f"{v:.6f}" for v in box), WORDS[s.label], entity) for time, box in timed_boxes
        )
