"""What the routes share: finding the video that an address names, and turning faults into answers."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from dashboard.workflows.project import Project
from dashboard.workflows.work import explain
from db.models import Video
from db.queries.rows import find_video
from db.store import Session
from vvad.errors import StoreUnavailableError, WorkbenchError

MOST_BODY_BYTES = 16 << 20


def endpoint(handler: Callable[..., Any]) -> Callable[[Request], Awaitable[Response]]:
    """Run a handler off the event loop. A POST's JSON is its second argument; its result may be plain JSON."""

    async def respond(request: Request) -> Response:
        try:
            arguments = [await _json(request)] if request.method == "POST" else []
            result = await run_in_threadpool(handler, request, *arguments)
            return (
                result
                if isinstance(result, Response)
                else JSONResponse(result, headers={"cache-control": "no-store"})
            )
        except Exception as error:  # noqa: BLE001 - The page shows the line.
            return error_response(error)

    return respond


def error_response(error: Exception) -> Response:
    """Return a fault as JSON with one line under `error`. Status 503 tells the browser that it may try again."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, ValidationError):
        return JSONResponse({"error": f"Not a valid request: {error.errors()[0]['msg']}"}, 400)
    status = (
        503
        if isinstance(error, StoreUnavailableError | OSError)
        else 400
        if isinstance(error, WorkbenchError)
        else 500
    )
    return JSONResponse({"error": explain(error)}, status)


@contextmanager
def named_video(project: Project, request: Request) -> Iterator[tuple[Session, Video]]:
    """Yield a reading session and the video that the address names, or answer 404.

    Media are reached only through the id of a registered video, never by a path.
    """
    with project.store.read() as session:
        wanted = request.path_params["video"]
        video = find_video(session, wanted) if wanted < 2**31 else None
        if video is None:
            raise HTTPException(404, "This project has no such video.")
        yield session, video


def query_number(request: Request, name: str) -> int | None:
    """Return a whole number from the address's query, or None if it is absent. Any other text is answered with 400."""
    text = request.query_params.get(name)
    if text is not None and not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise HTTPException(400, f"“{name}” must be a whole number.")
    return None if text is None else int(text)


async def _json(request: Request) -> Any:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MOST_BODY_BYTES:
            raise HTTPException(413, f"A request may hold at most {MOST_BODY_BYTES >> 20} MB.")
    try:
        return json.loads(body)
    except ValueError, RecursionError:
        raise HTTPException(400, "The request is not JSON.") from None
