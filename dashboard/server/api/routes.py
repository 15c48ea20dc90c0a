"""The routes under /api. Edits go here by `fetch`, so that labelling never waits for a Streamlit rerun."""

import mimetypes
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from uuid import uuid4

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from dashboard.server.api import media
from dashboard.server.api.endpoints import endpoint, named_video, query_number
from dashboard.server.api.replies import JobProgress, Names, SuggestionLane, TrackBoxes, VideoName, VideoReply
from dashboard.server.api.uploads import receive_upload, take_arrivals
from dashboard.server.api.video_state import boxes_between, suggestion_lanes, video_state
from dashboard.server.guard import layer_in
from dashboard.workflows import job_requests
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.label.edit_messages import Box, Frame
from dashboard.workflows.label.editing import EditAnswer, apply_edits
from dashboard.workflows.label.speaker_offers import speaker_offers
from dashboard.workflows.label.suggestions import sources_for, stored_suggestions
from dashboard.workflows.project import Project, clock_of
from db.models import REFERENCE_LAYER, JobState, VideoState
from db.queries import team
from db.queries.rows import speaker_names
from db.queries.search import VideoSearch, names_of_matches
from vvad.methods.registry import DEFAULT_CONFIDENCE

WEB = Path(__file__).parents[2] / "web"

_MOST_LISTED = 50
_MOST_BOX_FRAMES = 4096


class _Edits(BaseModel):
    project: str
    edits: Annotated[list[Any], Field(max_length=1000)]


class _Follow(BaseModel):
    box: Box
    start: Frame
    stop: Frame


class _Suggest(BaseModel):
    source: str


class _Accept(_Suggest):
    confidence: Annotated[float, Field(ge=0, le=1)] = DEFAULT_CONFIDENCE


class _Scripts(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "no-cache"  # So that an upgrade never mixes old and new modules.
        return response


def routes(project: Project, jobs: Jobs) -> list[BaseRoute]:
    """Return every route under /api, bound to this project and its jobs."""
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may say otherwise.
    api = _Api(project, jobs)
    video = "/api/videos/{video:int}"
    reads = {
        "/api/videos": api.videos,
        video: api.state,
        f"{video}/neighbours": api.neighbours,
        f"{video}/boxes": api.boxes,
        f"{video}/suggestions": api.suggestions,
        f"{video}/names": api.names,
        "/api/jobs/{job:int}": api.job,
        "/api/exports/{key}": api.download,
    } | {
        f"{video}/{handler.__name__}": partial(handler, project)
        for handler in (media.playback, media.waveform, media.clock, media.thumbnail)
    }
    writes = {
        "/api/edits": api.edits,
        f"{video}/prepare": api.prepare,
        f"{video}/suggest": api.suggest,
        f"{video}/follow": api.follow,
        f"{video}/accept": api.accept,
        f"{video}/group": api.group,
        "/api/jobs/{job:int}/cancel": api.cancel,
        "/api/uploads/add": api.add_uploads,
    }
    return [
        *(Route(path, endpoint(handler)) for path, handler in reads.items()),
        *(Route(path, endpoint(handler), methods=["POST"]) for path, handler in writes.items()),
        Route("/api/uploads", partial(receive_upload, project), methods=["PUT"]),
        Mount("/api/web", _Scripts(directory=WEB)),
    ]


class _Api:
    def __init__(self, project: Project, jobs: Jobs) -> None:
        self._project = project
        self._jobs = jobs

    def videos(self, request: Request) -> list[VideoName]:
        """List the videos that the visitor can label, among those that match `text`."""
        search = VideoSearch(text=request.query_params.get("text", "")[:200].replace("\0", ""))
        with self._project.store.read() as session:
            theirs = team.theirs_to_label(session, layer_in(request.headers))
            names = names_of_matches(session, search, theirs, most=_MOST_LISTED)
        return [{"id": video, "name": name} for video, name in names.items()]

    def neighbours(self, request: Request) -> team.Neighbours:
        with named_video(self._project, request) as (session, video):
            return team.neighbours(session, video, layer_in(request.headers))

    def state(self, request: Request) -> VideoReply:
        project = self._project.seen_by(layer_in(request.headers))
        with named_video(project, request) as (session, video):
            playable = project.playable(video)
            done = project.for_annotator and team.is_done(session, project.layer, video.id)
            state = video_state(
                session, video, query_number(request, "since"), project.author, layer=project.layer
            )
            return {
                **state,
                "project": project.key,
                "playable": playable,
                "problem": video.problem,
                "done": done,
            }

    def boxes(self, request: Request) -> list[TrackBoxes]:
        start = query_number(request, "start") or 0
        stop = min(max(query_number(request, "stop") or 0, start), start + _MOST_BOX_FRAMES)
        with named_video(self._project, request) as (session, video):
            return boxes_between(session, video, start, stop)

    def edits(self, request: Request, body: object) -> list[EditAnswer]:
        sent, project = _Edits.model_validate(body), self._project.seen_by(layer_in(request.headers))
        if sent.project != project.key:
            raise HTTPException(409, "Another project is now open at this address.")
        return apply_edits(project, sent.edits)

    def prepare(self, request: Request, _body: object) -> int:
        """Start preparing a video, and return the job's id.

        The video being looked at does not wait for its turn in a long folder.
        """
        with named_video(self._project, request) as (_, video):
            if video.state == VideoState.REPLACED:
                raise HTTPException(409, "Another file has taken this video's place.")
        return self._jobs.submit(f"Preparing {video.name}", job_requests.Open([video.id]))

    def suggestions(self, request: Request) -> list[SuggestionLane] | None:
        """Return the suggestions from `source`, or None until they have been computed."""
        source = self._source(request, request.query_params.get("source", ""))
        with named_video(self._project, request) as (_, video):
            curves = stored_suggestions(self._project, video, source)
            return None if curves is None else suggestion_lanes(curves, clock_of(video))

    def suggest(self, request: Request, body: object) -> int:
        source = self._source(request, _Suggest.model_validate(body).source)
        with named_video(self._project, request) as (_, video):
            wanted = job_requests.Suggest(video.id, source)
        return self._jobs.submit(f"Suggesting for {video.name}", wanted)

    def follow(self, request: Request, body: object) -> int:
        drawn = _Follow.model_validate(body)
        with named_video(self._project, request) as (_, video):
            if not drawn.start < drawn.stop <= video.frame_count:
                raise HTTPException(400, "Those frames are not within the video.")
        wanted = job_requests.FollowBox(uuid4().hex, video.id, list(drawn.box), drawn.start, drawn.stop)
        return self._jobs.submit("Following a drawn face", wanted)

    def accept(self, request: Request, body: object) -> int:
        asked = _Accept.model_validate(body)
        source = self._source(request, asked.source)
        with named_video(self._project, request) as (_, video):
            wanted = job_requests.Accept(uuid4().hex, [video.id], source=source, confidence=asked.confidence)
        return self._jobs.submit(f"Accepting suggestions in {video.name}", wanted)

    def group(self, request: Request, _body: object) -> int:
        with named_video(self._project, request) as (_, video):
            wanted = job_requests.GroupPeople(video.id)
        return self._jobs.submit(f"Grouping the faces of {video.name}", wanted)

    def names(self, request: Request) -> Names:
        with named_video(self._project, request) as (session, video):
            speakers = speaker_names(session)
        return {"speakers": speakers, "offers": speaker_offers(self._project, video.id)}

    def job(self, request: Request) -> JobProgress:
        wanted = self._job_in(request)
        if running := self._jobs.running(wanted):
            stage = running.stage
            progress = f" {stage.share:.0%}" if stage.share else ""
            message = f"{stage.title}{progress}… {stage.detail}".strip()
            return {"state": JobState.RUNNING, "message": message, "share": min(max(stage.share, 0), 1)}
        job = self._jobs.ended(wanted)
        assert job is not None
        return {"state": job.state, "message": job.outcome or " ".join(job.messages[-1:])}

    def download(self, request: Request) -> Response:
        from dashboard.workflows.export import download_of

        if (file := download_of(self._project, request.path_params["key"])) is None:
            raise HTTPException(404, "This export is no longer kept. Export again.")
        return FileResponse(file, filename=file.name)

    def cancel(self, request: Request, _body: object) -> None:
        self._jobs.cancel(self._job_in(request))

    def add_uploads(self, _request: Request, _body: object) -> int:
        return self._jobs.submit("Adding uploads", job_requests.Add(take_arrivals(self._project)))

    def _job_in(self, request: Request) -> int:
        """Annotators know only of the jobs that the labeller starts for them."""
        wanted = min(request.path_params["job"], 2**31 - 1)
        job = self._jobs.running(wanted) or self._jobs.ended(wanted)
        if job is None or (layer_in(request.headers) != REFERENCE_LAYER and job.kind != "suggest"):
            raise HTTPException(404, "There is no such job.")
        return wanted

    def _source(self, request: Request, name: str) -> str:
        if name not in (allowed := sources_for(self._project.seen_by(layer_in(request.headers)))):
            raise HTTPException(
                400, f"Suggestions come from one of: {', '.join(allowed) or 'none, for you'}."
            )
        return name
