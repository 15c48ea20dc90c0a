"""`dataset.json`: videos with their clocks, tracks, people, boxes and labels."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from vvad.errors import BadFileError
from vvad.formats.naming import Hint
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import Canvas, Content, Mark, ReadOptions, Recording, Tier, VideoFacts
from vvad.formats.records import FaceRecord, Target, VideoRecord
from vvad.formats.writing.json_lists import write_list
from vvad.timeline import Origin
from vvad.tracks import Span

VERSION = 2

_Frame = Annotated[int, Field(ge=0, lt=2**31)]


class _Segment(BaseModel):
    start_frame: _Frame
    end_frame: _Frame
    label: str
    author: str
    origin: Origin
    method: str | None


class _Span(BaseModel):
    start_frame: _Frame
    boxes: list[Any]


class _Face(BaseModel):
    face: Annotated[int, Field(ge=1, lt=2**31)]
    kind: Literal["face", "whole-frame", "off-screen"]
    detector: str | None
    speaker: str | None
    segments: list[_Segment]
    spans: list[_Span]
    # Version 1 has no people.
    person: Annotated[int, Field(ge=1, lt=2**30)] | None = None
    settled: bool = False


class _Video(BaseModel):
    name: str
    fingerprint: str
    frames: int
    width: Annotated[int, Field(ge=1)]
    height: Annotated[int, Field(ge=1)]
    split: Literal["train", "validation", "test"] | None
    assisted_by: list[str]
    faces: list[_Face]


class _Dataset(BaseModel):
    version: int
    videos: list[_Video]


class _SegmentJson(TypedDict):
    start: float
    end: float
    label: str
    start_frame: int
    end_frame: int
    author: str
    origin: Origin
    method: str | None


class _SpanJson(TypedDict):
    start_frame: int
    boxes: list[list[float]]


class _FaceJson(TypedDict):
    """A face as it is written. The models above check only the keys that an import reads."""

    face: int
    kind: str
    detector: str | None
    speaker: str | None
    person: int | None
    settled: bool
    segments: list[_SegmentJson]
    spans: list[_SpanJson]


class _ClockJson(TypedDict):
    tick_seconds: str
    ticks: list[int]


class _VideoJson(TypedDict):
    name: str
    dataset: str
    synthetic: bool
    split: str | None
    fingerprint: str
    width: int
    height: int
    assisted_by: list[str]
    frames: int
    duration: float
    faces: list[_FaceJson]
    clock: _ClockJson


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write `dataset.json`, with a line for each video."""
    head = f'{{"format": "vvad-workbench", "version": {VERSION}, "videos": '
    write_list(target.path("dataset.json"), map(_video, videos), before=head, after="}")


def _video(video: VideoRecord) -> _VideoJson:
    return {
        "name": video.name,
        "dataset": video.dataset,
        "synthetic": video.synthetic,
        "split": video.split,
        "fingerprint": video.fingerprint,
        "width": video.width,
        "height": video.height,
        "assisted_by": video.assisted_by,
        "frames": len(video.clock),
        "duration": video.clock.duration,
        "faces": [_face(face, video) for face in video.faces],
        "clock": {"tick_seconds": str(video.clock.base), "ticks": video.clock.ticks.tolist()},
    }


def _face(face: FaceRecord, video: VideoRecord) -> _FaceJson:
    return {
        "face": face.number,
        "kind": face.kind,
        "detector": face.detector,
        "speaker": face.speaker,
        "person": face.person,
        "settled": face.settled,
        "segments": [
            {
                "start": start,
                "end": end,
                "label": s.label,
                "start_frame": s.start,
                "end_frame": s.stop,
                "author": s.author,
                "origin": s.origin,
                "method": s.method,
            }
            for start, end, s in video.timed(face)
        ],
        "spans": [
            {"start_frame": s.start, "boxes": s.boxes.astype(np.float64).round(2).tolist()}
            for s in face.spans
        ],
    }


def recognises(document: Document) -> bool:
    """Say whether the document is JSON that names this program as its format."""
    return document.head.startswith("{") and document.json.get("format") == "vvad-workbench"


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Check the whole file, and return a recording for each video, with a tier for each face."""
    stored = document.json
    if isinstance(stored, dict) and isinstance(stored.get("version"), int) and stored["version"] > VERSION:
        raise document.fault("a newer VVAD Workbench wrote it. Upgrade to import it")
    try:
        videos = _Dataset.model_validate(stored).videos
    except ValidationError as error:
        first = error.errors()[0]
        raise document.fault(f"at {'.'.join(map(str, first['loc'])) or 'its top'}: {first['msg']}") from None
    return [
        Recording(
            document.path,
            video.name,
            [_tier(video, face) for face in video.faces],
            facts=VideoFacts(
                fingerprint=video.fingerprint,
                frames=video.frames,
                split=video.split,
                assisted_by=video.assisted_by,
            ),
        )
        for video in videos
    ]


def _tier(video: _Video, face: _Face) -> Tier:
    hint = Hint(face.face, face.speaker, face.kind, person=face.person)
    place = partial(_place, video, face)
    return Tier(f"Face {face.face}", place, hint, face.detector, bool(face.spans), settled=face.settled)


def _place(video: _Video, face: _Face, canvas: Canvas) -> Content:
    def fault(reason: str) -> BadFileError:
        return BadFileError(canvas.path, f"{video.name}, face {face.face}: {reason}")

    if video.frames != len(canvas.clock):
        raise fault(f"it was labelled on {video.frames} frames, but {canvas.name} has {len(canvas.clock)}")
    if not all(s.start_frame < s.end_frame <= video.frames for s in face.segments):
        raise fault("a segment is empty, or ends after the video")
    scale = np.array([canvas.width / video.width, canvas.height / video.height] * 2, np.float32)
    try:
        spans = [
            Span(s.start_frame, np.array(s.boxes, np.float32).reshape(len(s.boxes), 4) * scale)
            for s in face.spans
        ]
    except ValueError, TypeError, OverflowError:
        raise fault("a box is not four numbers") from None
    if not all(
        s.start < s.stop <= video.frames and np.isfinite(s.boxes).all() and s.boxes[:, 2:].min() > 0
        for s in spans
    ):
        raise fault("a box is empty, or lies after the video's end")
    marks = [
        Mark(s.start_frame, s.end_frame, s.label, None, s.author, s.origin, s.method) for s in face.segments
    ]
    return Content(marks, sorted(spans, key=lambda span: span.start))
