"""Routes for a video's picture, sound and frame times."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from dashboard.server.api.endpoints import named_video, query_number
from dashboard.workflows.project import Project, clock_of
from db.queries.rows import first_boxes
from vvad.faces.crops import portrait
from vvad.features.cache import mark_used
from vvad.video.playback import is_whole, picture_at, waveform_of

_BYTES = "application/octet-stream"
# Ids start again in another project at the same address, so the browser must ask each time.
_FRESH = {"cache-control": "no-cache"}


def playback(project: Project, request: Request) -> Response:
    """Answer with the video's playback copy."""
    # With half of a copy in its cache, Firefox fetches the rest before it will read the index at the end.
    return FileResponse(
        _copy(project, request), media_type="video/mp4", headers={"cache-control": "no-store"}
    )


def waveform(project: Project, request: Request) -> Response:
    """Answer with the waveform that lies beside the video's playback copy."""
    return FileResponse(waveform_of(_copy(project, request)), media_type=_BYTES, headers=_FRESH)


def clock(project: Project, request: Request) -> Response:
    """Answer with each frame's start and the last one's end, in seconds, as little-endian doubles."""
    with named_video(project, request) as (_, video):
        return Response(clock_of(video).edges.astype("<f8").tobytes(), media_type=_BYTES, headers=_FRESH)


def thumbnail(project: Project, request: Request) -> Response:
    """Answer with a JPEG of the face named by `track`, else of the video's first face, else of the whole picture."""
    with named_video(project, request) as (session, video):
        run = first_boxes(session, video.id, query_number(request, "track"))
        offset = min(len(run.boxes) // 2, 24) if run else 0
        seconds = float(clock_of(video).middles[run.start + offset if run else 0])
        box = tuple((run.boxes[offset] / (video.layout or {})["width"]).tolist()) if run else None
    image = _jpeg(_existing(project.playback(video)), seconds, box)
    return Response(image, media_type="image/jpeg", headers=_FRESH)


@lru_cache(1024)
def _jpeg(copy: Path, seconds: float, box: tuple[float, ...] | None) -> bytes:
    """Encode a small picture of one moment. `box` is in widths of the picture."""
    picture = picture_at(copy, seconds)
    width, height = picture.whole[2:].tolist()
    if box is None:
        image = picture.bgr_patch(picture.whole, (96, max(min(round(96 * height / width), 192), 1)))
    else:
        image = portrait(picture, np.array(box, np.float32) * width, 96)
    return cv2.imencode(".jpg", image)[1].tobytes()


def _copy(project: Project, request: Request) -> Path:
    with named_video(project, request) as (_, video):
        mark_used(project.video_cache(video))
        return _existing(project.playback(video, query_number(request, "frames")))


def _existing(copy: Path) -> Path:
    if not is_whole(copy):
        raise HTTPException(404, "The video's playback copy is not ready.")
    return copy
