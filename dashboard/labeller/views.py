"""What the labeller is told of a video, as JSON. `web/types.js` describes the same shapes."""

import base64
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from dashboard.workflows.suggestions import OFF_SCREEN
from db.changes import label_patches
from db.lanes import lanes, spans
from db.models import BoxRun, Track, TrackKind, Video
from vvad.methods.decisions import segments_from_scores
from vvad.timeline import FrameClock, Segment
from vvad.tracks import Curve, rasterise, spans_of

_NO_SCORE = 255


def video_state(session: Session, video: Video, since: int | None) -> dict[str, Any]:
    """All of it, or only patches if nothing but labels has changed since that revision."""
    patches = None if since is None else label_patches(session, video, since)
    if patches is not None:
        unseen = patches and session.scalar(
            select(Track.id).where(Track.video_id == video.id, Track.kind == TrackKind.OFF_SCREEN)
        )
        return {
            "revision": video.revision,
            "patches": [
                {
                    "track": OFF_SCREEN if p.track == unseen else p.track,
                    "start": p.start,
                    "stop": p.stop,
                    "segments": _rows(p.segments),
                }
                for p in patches
            ],
        }
    layout = video.layout or {}
    removed = select(Track.id, Track.number).where(
        Track.video_id == video.id,
        Track.removed,
        Track.merged_into.is_(None),
        Track.kind != TrackKind.OFF_SCREEN,
    )
    return {
        "revision": video.revision,
        "video": {
            "id": video.id,
            "name": video.name,
            "synthetic": video.dataset.synthetic,
            "state": video.state,
            "frames": video.frame_count,
            "width": layout.get("width", 0),
            "height": layout.get("height", 0),
            "hasSound": layout.get("has_sound", False),
            "boxesRevision": video.boxes_revision,
            "removed": [{"id": track, "number": number} for track, number in session.execute(removed)],
        },
        "lanes": [
            {
                "id": OFF_SCREEN if lane.kind == TrackKind.OFF_SCREEN else lane.id,
                "number": lane.number,
                "kind": lane.kind,
                "speaker": lane.speaker,
                "present": lane.present,
                "segments": _rows(lane.segments),
            }
            for lane in lanes(session, Video.id == video.id)
        ],
    }


def boxes_between(session: Session, video: Video, start: int, stop: int) -> list[dict[str, Any]]:
    stored = spans(session, Video.id == video.id, ~Track.removed, BoxRun.start < stop, BoxRun.stop > start)
    return [
        {"track": track, "start": span.start, "boxes": span.boxes.astype(np.float64).round(1).tolist()}
        for track, own in stored.items()
        for span in spans_of(rasterise(own, start, stop), start)
    ]


def suggestion_lanes(curves: dict[int, Curve], clock: FrameClock) -> list[dict[str, Any]]:
    """Scores go as a byte a frame, from 0 to 254."""
    return [
        {
            "track": track,
            "start": curve.start,
            "scores": base64.b64encode(
                np.nan_to_num(np.round(curve.values * 254), nan=_NO_SCORE).astype(np.uint8).tobytes()
            ).decode(),
            "segments": _rows(segments_from_scores(curve, clock)),
        }
        for track, curve in curves.items()
    ]


def _rows(segments: list[Segment]) -> list[tuple[int, int, str]]:
    return [(s.start, s.stop, s.label) for s in segments]
