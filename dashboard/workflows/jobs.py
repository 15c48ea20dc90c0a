"""Workflows in the background of the server. A job is a row, so it outlives a page reload and a restart."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock

from pydantic import ValidationError

from dashboard.workflows.job_requests import REQUESTS, JobKind, JobRequest, stored_request
from dashboard.workflows.late_imports import load
from dashboard.workflows.project import Project
from dashboard.workflows.work import CancelledError, Work, explain
from dashboard.workflows.workers import Workers
from db.models import Job, JobState
from db.queries import job_rows
from db.queries.catalogue import project_revision
from vvad.errors import StoreUnavailableError, WorkbenchError
from vvad.tasks import Stage

ADDING: tuple[JobKind, ...] = ("add", "demo", "prepare")
"""The kinds that bring in videos."""

_AT_ONCE = {"open": 4, "suggest": 4}
"""Jobs of any other kind run in turn."""
_ON_LABELS_ALONE = ("evaluate", "curve", "review")
"""These can end between the two clicks of a double click, and would only give the same result again."""
_HASTE_SECONDS = 5
_MOST_MESSAGES = 200


@dataclass(frozen=True)
class ActiveJob:
    """A job that is running or waiting for its turn."""

    id: int
    title: str
    request: JobRequest
    work: Work

    @property
    def kind(self) -> JobKind:
        """Return the kind of its request."""
        return self.request.kind

    @property
    def stage(self) -> Stage:
        """Return the step that the job is at, with its progress."""
        return self.work.stage


@dataclass(frozen=True)
class _JustDone:
    job: ActiveJob
    revision: tuple[int, int]
    time: float


class Jobs:
    """The server's background jobs. Each kind has its own queue, so that a long job holds up no other kind."""

    def __init__(self, project: Project, workers: Workers) -> None:
        self._project = project
        self._workers = workers
        self._queues = {
            kind: ThreadPoolExecutor(_AT_ONCE.get(kind, 1), thread_name_prefix=kind) for kind in REQUESTS
        }
        self._active: dict[int, ActiveJob] = {}
        self._unrecorded: dict[int, Job] = {}
        self._just_done: dict[str, _JustDone] = {}
        self._lock = Lock()
        self._closing = False

    def resume(self) -> None:
        """Start again what the last server left unfinished. The workflows skip what is already done."""
        with self._project.store.write() as session:
            job_rows.delete_dismissed(session)
            unfinished = job_rows.unfinished_jobs(session)
        for job in unfinished:
            try:
                self._start(job, stored_request(job.kind, job.arguments))
            except ValidationError, WorkbenchError:  # One such job must not keep the server from starting.
                job.state, job.messages = (
                    JobState.FAILED,
                    [f"{job.title} could not be resumed. Ask for it again."],
                )
                with self._project.store.write() as session:
                    job_rows.record_end(session, job)

    def submit(self, title: str, request: JobRequest) -> int:
        """Queue a job under this title, and return its id.

        Asking for what is already waiting or running, or has just been done, starts nothing new and returns that job's
        id.
        """
        kind = request.kind
        with self._lock:
            for job in self.active(kind):
                # Files may have arrived since a running `add` looked.
                if job.request == request and (kind != "add" or not job.work.started):
                    return job.id
            last = self._just_done.get(kind)
            hasty = last and last.job.request == request and time.monotonic() < last.time + _HASTE_SECONDS
            if last and hasty and last.revision == self._revision():
                return last.job.id
            row = Job(kind=kind, title=title, arguments=request.to_json())
            with self._project.store.write() as session:
                job_rows.add_job(session, row)
            self._start(row, request)
            return row.id

    def active(self, *kinds: JobKind) -> list[ActiveJob]:
        """Return the jobs of these kinds that are running or waiting for their turn."""
        return [job for job in list(self._active.values()) if job.kind in kinds]

    def running(self, job: int) -> ActiveJob | None:
        """Return the job with this id if it is running or waiting for its turn, and otherwise None."""
        return self._active.get(job)

    def ended(self, job: int) -> Job | None:
        """Return the row of the job with this id, which says how it ended once `running` no longer finds it."""
        with self._project.store.read() as session:
            return self._unrecorded.get(job) or job_rows.find_job(session, job)

    def troubled(self, *kinds: JobKind) -> list[Job]:
        """Return the finished jobs of these kinds that have messages which nobody has dismissed."""
        with self._project.store.read() as session:
            stored = job_rows.troubled_jobs(session, kinds)
        return stored + [
            job for job in list(self._unrecorded.values()) if job.kind in kinds and not job.dismissed
        ]

    def cancel(self, job: int) -> None:
        """Ask a job to stop at its next check. One that is over is left as it is."""
        if running := self._active.get(job):
            running.work.cancel()

    def dismiss(self, *jobs: int) -> None:
        """Mark these jobs' messages as read, so that pages no longer show them."""
        for job in jobs:
            if self._unrecorded.pop(job, None) is None:
                with self._project.store.write() as session:
                    job_rows.dismiss(session, job)

    def close(self) -> None:
        """Stop at once, leaving unfinished jobs for the next server."""
        self._closing = True
        for job in list(self._active):
            self.cancel(job)
        for queue in self._queues.values():
            queue.shutdown(cancel_futures=True)

    def _start(self, row: Job, request: JobRequest) -> None:
        job = self._active[row.id] = ActiveJob(row.id, row.title, request, Work(self._workers))
        self._queues[request.kind].submit(self._run, job)

    def _run(self, job: ActiveJob) -> None:
        state, said = JobState.DONE, None
        try:
            job.work.check()
            job.work.started, job.work.stage = True, Stage("Starting")
            with self._project.store.write() as session:
                job_rows.mark_running(session, job.id)
            arguments = dict(vars(job.request))
            project = self._project.on_layer(arguments.pop("layer", None))
            revision = self._revision() if job.kind in _ON_LABELS_ALONE else None
            said = load(f"{__package__}.{job.request.workflow}")(project, job.work, **arguments)
            if revision:
                self._just_done[job.kind] = _JustDone(job, revision, time.monotonic())
        except CancelledError:
            state = JobState.CANCELLED
        except Exception as error:  # noqa: BLE001 - The page shows it.
            state = JobState.FAILED
            job.work.problem(explain(error))
        messages = [*job.work.notes, *job.work.problems][-_MOST_MESSAGES:]
        ended = Job(id=job.id, kind=job.kind, title=job.title, state=state, messages=messages)
        ended.dismissed, ended.outcome = not messages, said if isinstance(said, str) else None
        try:
            if not self._closing:
                with self._project.store.write() as session:
                    job_rows.record_end(session, ended)
        except StoreUnavailableError:
            self._unrecorded[job.id] = ended
        finally:
            del self._active[job.id]

    def _revision(self) -> tuple[int, int]:
        with self._project.store.read() as session:
            return project_revision(session)
