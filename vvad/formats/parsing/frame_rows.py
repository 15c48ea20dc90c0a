"""Tables with a row for each face in each frame: frame labels, scores and AVA."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vvad.formats.naming import Hint, hint_in, is_numbered_voice
from vvad.formats.parsing.document import fault_in
from vvad.formats.parsing.incoming import Canvas, Content, Mark, ReadOptions, Recording, Tier, Wording
from vvad.formats.parsing.table_cells import Table
from vvad.formats.parsing.tables import column_name
from vvad.tracks import Curve, spans_of

BOX = ("x", "y", "width", "height")
CORNERS = ("x1", "y1", "x2", "y2")
COLUMNS = ("video", "face", "frame", "time", *BOX, *CORNERS, "speaker", "kind")

_ROUNDING_SECONDS = 0.0051
_LONGEST_STEP = 1.75
"""A step between rows that is this many times their usual one is a gap."""


@dataclass(frozen=True)
class Rows:
    """A table's columns as arrays, with a value for each row. A row has a frame number or else a time in seconds."""

    lines: NDArray[np.int64]
    frames: NDArray[np.int64] | None
    times: NDArray[np.float64] | None
    boxes: NDArray[np.float64] | None
    """Left, top, width and height: in pixels, or if `relative` in shares of the picture."""
    relative: bool
    texts: NDArray[np.object_] | None = None
    scores: NDArray[np.float64] | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        """Read and check the table's frames or times, and its boxes if it has any."""
        boxes, relative = None, False
        if all(name in table for name in BOX):
            boxes = np.column_stack([table.numbers(name, optional=True) for name in BOX])
        elif all(name in table for name in CORNERS):
            corners = np.column_stack([table.numbers(name, optional=True) for name in CORNERS])
            boxes = np.column_stack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
        if boxes is not None:
            side = "width" if "width" in table else "x2"
            table.refuse(side, (boxes[:, 2:] <= 0).any(axis=1), "leaves the box no area")
            table.refuse(side, (np.abs(boxes) > 1e5).any(axis=1), "belongs to a box far outside any picture")
            boxes[np.isnan(boxes).any(axis=1)] = np.nan
            relative = not (boxes > 1.5).any()
        frames = table.whole_numbers("frame") if "frame" in table else None
        return cls(table.lines, frames, table.numbers("time") if frames is None else None, boxes, relative)

    def __getitem__(self, chosen: NDArray[np.intp]) -> Self:
        parts: list[Any] = [v[chosen] if isinstance(v, np.ndarray) else v for v in vars(self).values()]
        return type(self)(*parts)


def with_labels(table: Table) -> list[Recording]:
    """Read a table of frame labels as a recording for each video, with a tier for each face."""
    return _recordings(table, replace(Rows.of(table), texts=table.text("label").to_numpy(object)))


def with_scores(table: Table, options: ReadOptions) -> list[Recording]:
    """Read a table of scores as a recording for each video. Logits become scores if the options say so."""
    column = column_name(options.score_column)
    scores = table.numbers(column, optional=True)
    if options.logits:
        scores = (1 + np.tanh(scores / 2)) / 2
    table.refuse(
        column, (scores < 0) | (scores > 1), "is not from 0 to 1; if the scores are logits, use --logits"
    )
    return _recordings(table, replace(Rows.of(table), scores=scores))


def face_hint(face: str, speaker: str, kind: str, person: str) -> Hint:
    """Return whose a row is, from a table's cells.

    The face may be a number, a name such as `Face 2` or `Person 2`, or a speaker's.
    """
    number = face.removesuffix(".0")
    hint = Hint(int(number)) if number.isdecimal() and len(number) < 10 else hint_in(face) or Hint()
    whose = int(float(person or 0)) if hint.face else hint.person
    # Our own tables number every face, and there a name such as “Speaker 1” is one that a user gave.
    name, voice = (None, speaker) if is_numbered_voice(speaker) and not hint.face else (speaker, None)
    return Hint(hint.face, name or hint.speaker, kind.casefold() or hint.kind, voice, whose or None)


def _recordings(table: Table, rows: Rows) -> list[Recording]:
    if "video" in table:
        table.text("video", required=True)
    kinds, people = (table.text(name).to_numpy(object) for name in ("kind", "person"))
    tiers = defaultdict(list)
    for video, name, face, speaker, chosen in table.people():
        of_face = rows[chosen]
        boxed = of_face.boxes is not None and not np.isnan(of_face.boxes).all()
        hint = face_hint(face, speaker, kinds[chosen[0]], people[chosen[0]])
        tiers[video].append(
            Tier(name, partial(_place, of_face), hint, has_boxes=boxed, wording=Wording.LABELS)
        )
    return [
        Recording(table.path, v or None, of_video, is_scores=rows.scores is not None)
        for v, of_video in tiers.items()
    ]


def _place(rows: Rows, canvas: Canvas) -> Content:
    frames, chosen = (
        _by_number(rows, rows.frames, canvas) if rows.frames is not None else _by_time(rows, canvas)
    )
    if not len(frames):
        return Content()
    first, rows, content = int(frames[0]), rows[chosen], Content()

    def spread(values: NDArray[np.float64]) -> NDArray[np.float32]:
        dense = np.full((frames[-1] + 1 - first, *values.shape[1:]), np.nan, np.float32)
        dense[frames - first] = values
        return dense

    if rows.boxes is not None:
        scale = [canvas.width, canvas.height] * 2 if rows.relative else 1
        content = replace(content, spans=spans_of(spread(rows.boxes * scale), first))
    if rows.scores is not None:
        content = replace(content, scores=Curve(first, spread(rows.scores)))
    if rows.texts is not None:
        opens = np.flatnonzero(np.append(True, (np.diff(frames) > 1) | (rows.texts[1:] != rows.texts[:-1])))
        stops = frames[np.append(opens[1:], len(frames)) - 1] + 1
        marks = map(
            Mark,
            frames[opens].tolist(),
            stops.tolist(),
            rows.texts[opens],
            rows.lines[opens].tolist(),
            strict=False,
        )
        content = replace(content, marks=[mark for mark in marks if mark.text])
    return content


def _by_number(
    rows: Rows, frames: NDArray[np.int64], canvas: Canvas
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The frames in order, and the row of each."""
    canvas.check_frames(0, int(frames.max()), int(rows.lines[frames.argmax()]))
    order = _in_order(rows, frames, canvas)
    order = order[frames[order] < len(canvas.clock)]
    return frames[order], order


def _by_time(rows: Rows, canvas: Canvas) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Rows on the video's own frames name just those. Rows at another rate also stand for the frames between."""
    assert rows.times is not None
    order = _in_order(rows, rows.times, canvas)
    canvas.check_times(rows.times[order[0]], rows.times[order[-1]], int(rows.lines[order[-1]]))
    times, edges = rows.times[order] - float(canvas.first_frame), canvas.clock.edges
    inside = (times > -_ROUNDING_SECONDS) & (times < edges[-1] - 1e-6)
    times, order = times[inside], order[inside]
    nearest = np.minimum(np.searchsorted(canvas.clock.middles, times), len(canvas.clock) - 1)
    steps = np.diff(nearest)
    subsampled = len(steps) >= 10 and steps.min() > 1 and np.mean(steps == steps.min()) > 0.9
    if len(times) < 2 or (np.abs(edges[nearest] - times).max() < _ROUNDING_SECONDS and not subsampled):
        frames, firsts = np.unique(nearest, return_index=True)
        return frames, order[firsts]
    frames = np.arange(nearest[0], nearest[-1] + 1)
    after = np.clip(np.searchsorted(times, edges[frames]), 1, len(times) - 1)
    bridged = np.diff(times)[after - 1] <= _LONGEST_STEP * np.median(np.diff(times))
    closest = after - (edges[frames] - times[after - 1] <= times[after] - edges[frames])
    kept = bridged | np.isin(frames, nearest)
    return frames[kept], order[closest[kept]]


def _in_order(rows: Rows, moments: NDArray[Any], canvas: Canvas) -> NDArray[np.intp]:
    """Row numbers in order of frame or time, each moment once. Rows that repeat one must repeat what they say."""
    order = np.argsort(moments, kind="stable")
    again = np.flatnonzero(np.diff(moments[order]) == 0)
    for said in (rows.texts, rows.scores, rows.boxes):
        if said is not None and len(again):
            a, b = said[order[again]], said[order[again + 1]]
            if (differs := ((a != b) & (a == a)).reshape(len(again), -1).any(axis=1)).any():
                earlier, later = rows.lines[order[again[differs.argmax()] + [0, 1]]].tolist()
                reason = f"it is about the same face and frame as line {earlier}, and says otherwise"
                raise fault_in(canvas.path, reason, later)
    return np.delete(order, again + 1)
