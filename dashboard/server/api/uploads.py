"""Uploads, streamed to the project's `media/` folder so that a large video never sits in memory."""

import filecmp
import re
import secrets
from pathlib import Path

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from dashboard.server.api.endpoints import error_response
from dashboard.workflows.project import Project
from db.queries.catalogue import video_files
from vvad.errors import printable
from vvad.formats import grid
from vvad.video.container import SUFFIXES

ACCEPTED = sorted({*SUFFIXES, grid.SUFFIX})

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]+')


def upload_folder(project: Project) -> Path:
    """Return the folder in which the project keeps uploaded files."""
    return project.media / "uploads"


def safe_name(name: str) -> str:
    """Return a file name without the signs that a system refuses, or that would hide it or lead out of a folder."""
    return _UNSAFE.sub("_", name) or "_"


async def receive_upload(project: Project, request: Request) -> Response:
    """Stream the request's body into the upload folder, and answer with the name that the file got there."""
    folder = upload_folder(project)
    draft = folder / f".{secrets.token_hex(6)}"
    try:
        name = Path(safe_name(request.query_params.get("name", "")))
        if name.suffix.lower() not in ACCEPTED:
            raise HTTPException(
                400, f"{printable(name.name)}: not a video or an alignment, going by its name"
            )
        folder.mkdir(parents=True, exist_ok=True)
        async with await anyio.open_file(draft, "wb") as file:
            async for part in request.stream():
                await file.write(part)
        settled = await anyio.to_thread.run_sync(_settle, draft, name)
        _arrivals(project).mkdir(parents=True, exist_ok=True)
        (_arrivals(project) / settled).touch()
        return JSONResponse({"name": settled})
    except ClientDisconnect:
        return Response(status_code=400)
    except (HTTPException, OSError) as error:
        return error_response(error)
    finally:
        draft.unlink(missing_ok=True)


def take_arrivals(project: Project) -> list[str]:
    """Return the paths of the videos that were uploaded, or whose alignments were, since the last call.

    The folder may also hold videos that have been removed from the project, and those stay out.
    """
    folder, marks = upload_folder(project), list(_arrivals(project).glob("*"))
    videos = {folder / mark.name for mark in marks if mark.suffix.lower() != grid.SUFFIX}
    if aligned := {mark.stem.casefold() for mark in marks if mark.suffix.lower() == grid.SUFFIX}:
        with project.store.read() as session:
            paths = [project.root / video.path for video in video_files(session)]
        videos |= {path for path in paths if path.parent == folder and path.stem.casefold() in aligned}
    for mark in marks:
        mark.unlink(missing_ok=True)
    return sorted(map(str, videos))


def _arrivals(project: Project) -> Path:
    """An empty file here, under an upload's name, says that it has yet to be added."""
    return project.cache / "arrivals"


def _settle(draft: Path, name: Path) -> str:
    """Another file of the same name is never overwritten, and the same file is not kept twice."""
    stem = name.stem.encode()[:200].decode(errors="ignore")
    target, copies = draft.with_name(stem + name.suffix), 1
    while True:
        try:
            target.touch(exist_ok=False)
        except FileExistsError:
            if filecmp.cmp(draft, target, shallow=False):
                return target.name
            copies += 1
            target = draft.with_name(f"{stem} ({copies}){name.suffix}")
        else:
            return draft.replace(target).name
