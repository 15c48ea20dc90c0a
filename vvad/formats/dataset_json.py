"""`dataset.json`: videos with their clocks, tracks, boxes and labels."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from vvad.formats.records import FaceRecord, VideoRecord
from vvad.timeline import FrameClock

VERSION = 1


def write(videos: Iterable[VideoRecord], path: Path) -> None:
    """A video to a line, so that memory does not grow with their number."""
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"format": "vvad-workbench", "version": {VERSION}, "videos": [')
        for index, video in enumerate(videos):
            file.write((",\n" if index else "\n") + json.dumps(_video(video), ensure_ascii=False))
        file.write("\n]}\n")


def _video(video: VideoRecord) -> dict[str, Any]:
    plain = ("name", "dataset", "synthetic", "split", "fingerprint", "width", "height", "assisted_by")
    return {name: getattr(video, name) for name in plain} | {
        "frames": len(video.clock),
        "duration": video.clock.duration,
        "faces": [_face(face, video.clock) for face in video.faces],
        "clock": {"tick_seconds": str(video.clock.base), "ticks": video.clock.ticks.tolist()},
    }


def _face(face: FaceRecord, clock: FrameClock) -> dict[str, Any]:
    return {
        "face": face.number,
        "kind": face.kind,
        "detector": face.detector,
        "speaker": face.speaker,
        "segments": [
            {
                "start": round(float(clock.edges[s.start]), 6),
                "end": round(float(clock.edges[s.stop]), 6),
                "label": s.label,
                "start_frame": s.start,
                "end_frame": s.stop,
                "author": s.author,
                "origin": s.origin,
                "method": s.method,
            }
            for s in face.segments
        ],
        "spans": [
            {"start_frame": s.start, "boxes": s.boxes.astype(np.float64).round(2).tolist()}
            for s in face.spans
        ],
    }
