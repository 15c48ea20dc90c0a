"""Workflows in the background of the server. A job is a row, so it outlives a page reload and a restart."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Any

from sqlalchemy import delete, select, update

from dashboard.workflows.late_imports import load
from dashboard.workflows.project import Project
from dashboard.workflows.work import CancelledError, Work, explain
from dashboard.workflows.workers import Workers
from db.models import Job, JobState
from db.queries.catalogue import project_revision
from vvad.errors import StoreUnavailableError
from vvad.tasks import Stage

KINDS = {
    "add": "add:add",
    "demo": "add:add_demo",
    "prepare": "add:prepare_videos",
    "open": "add:open_videos",
    "sound": "add.sound_tracks:choose_sound_track",
    "evaluate": "evaluate:evaluate",
    "components": "evaluate.projection:project_features",
    "measure": "evaluate.inspection:measure_stretch",
    "suggest": "label.suggestions:suggest",
    "curve": "evaluate.learning_curve:learning_curve",
    "review": "label.review_queue:build_queue",
    "import": "importing:import_job",
    "export": "export:export_job",
    "preview": "export.preview:preview_job",
    "follow": "label.drawn_faces:follow",
}
"""Each is a function of the project, a `Work` and the job's arguments. An argument `layer` chooses the labels."""

ADDING = ("add", "demo", "prepare")
"""The kinds that bring in videos."""

_AT_ONCE = {"open": 4, "suggest": 4}
"""Jobs of any other kind run in turn."""
_ON_LABELS_ALONE = ("evaluate", "curve", "review")
"""These can end between the two clicks of a double click, and would only give the same result again."""
_HASTE_SECONDS = 5
_UNFINISHED = (JobState.QUEUED, JobState.RUNNING)
_MOST_MESSAGES = 200


@dataclass(frozen=True)
class Active:
    id: int
    kind: str
    title: str
    arguments: dict[str, Any]
    work: Work

    @property
    def stage(self) -> Stage:
        return self.work.stage


@dataclass(frozen=True)
class _JustDone:
    job: Active
    revision: tuple[int, int]
    time: float


class Jobs:
    def __init__(self, project: Project, workers: Workers) -> None:
        self._project = project
        self._workers = workers
        self._queues = {
            kind: ThreadPoolExecutor(_AT_ONCE.get(kind, 1), thread_name_prefix=kind) for kind in KINDS
        }
        self._active: dict[int, Active] = {}
        self._unrecorded: dict[int, Job] = {}
        self._just_done: dict[str, _JustDone] = {}
        self._lock = Lock()
        self._closing = False

    def resume(self) -> None:
        """Start again what the last server left unfinished. The workflows skip what is already done."""
        with self._project.store.write() as session:
            session.execute(delete(Job).where(Job.dismissed))
            unfinished = session.scalars(select(Job).where(Job.state.in_(_UNFINISHED)).order_by(Job.id)).all()
        for job in unfinished:
            self._start(job)

    def submit(self, kind: str, title: str, **arguments: Any) -> int:
        """The job's id. Asking for what is already waiting or running, or has just been done, starts nothing new."""
        with self._lock:
            for job in self.active(kind):
                # Files may have arrived since a running `add` looked.
                if job.arguments == arguments and (kind != "add" or not job.work.started):
                    return job.id
            last = self._just_done.get(kind)
            hasty = last and last.job.arguments == arguments and time.monotonic() < last.time + _HASTE_SECONDS
            if last and hasty and last.revision == self._revision():
                return last.job.id
            row = Job(kind=kind, title=title, arguments=arguments)
            with self._project.store.write() as session:
                # What went wrong the last time is not news once it is tried again.
                earlier = (Job.kind == kind, Job.title == title, Job.state.not_in(_UNFINISHED))
                session.execute(update(Job).where(*earlier, ~Job.dismissed).values(dismissed=True))
                session.add(row)
            self._start(row)
            return row.id

    def active(self, *kinds: str) -> list[Active]:
        return [job for job in list(self._active.values()) if job.kind in kinds]

    def running(self, job: int) -> Active | None:
        """Or waiting for its turn."""
        return self._active.get(job)

    def ended(self, job: int) -> Job | None:
        """The job's row, once it is over."""
        with self._project.store.read() as session:
            return self._unrecorded.get(job) or session.get(Job, job)

    def troubled(self, *kinds: str) -> list[Job]:
        """Finished jobs with something to tell that has not been dismissed."""
        with self._project.store.read() as session:
            rows = select(Job).where(Job.kind.in_(kinds), ~Job.dismissed, Job.state.not_in(_UNFINISHED))
            stored = list(session.scalars(rows.order_by(Job.id)))
        return stored + [
            job for job in list(self._unrecorded.values()) if job.kind in kinds and not job.dismissed
        ]

    def cancel(self, job: int) -> None:
        if running := self._active.get(job):
            running.work.cancel()

    def dismiss(self, *jobs: int) -> None:
        for job in jobs:
            if self._unrecorded.pop(job, None) is None:
                self._update(job, dismissed=True)

    def close(self) -> None:
        """Stop at once, leaving unfinished jobs for the next server."""
        self._closing = True
        for job in list(self._active):
            self.cancel(job)
        for queue in self._queues.values():
            queue.shutdown(cancel_futures=True)

    def _start(self, row: Job) -> None:
        job = self._active[row.id] = Active(row.id, row.kind, row.title, row.arguments, Work(self._workers))
        self._queues[row.kind].submit(self._run, job)

    def _run(self, job: Active) -> None:
        state, said = JobState.DONE, None
        try:
            job.work.check()
            job.work.started, job.work.stage = True, Stage("Starting")
            self._update(job.id, state=JobState.RUNNING)
            arguments = dict(job.arguments)
            project = self._project.on_layer(arguments.pop("layer", None))
            revision = self._revision() if job.kind in _ON_LABELS_ALONE else None
            said = load(f"{__package__}.{KINDS[job.kind]}")(project, job.work, **arguments)
            if revision:
                self._just_done[job.kind] = _JustDone(job, revision, time.monotonic())
        except CancelledError:
            state = JobState.CANCELLED
        except Exception as error:  # noqa: BLE001 - The page shows it.
            state = JobState.FAILED
            job.work.problem(explain(error))
        messages = [*job.work.notes, *job.work.problems][-_MOST_MESSAGES:]
        outcome = {
            "state": state,
            "messages": messages,
            "dismissed": not messages,
            "outcome": said if isinstance(said, str) else None,
        }
        try:
            if not self._closing:
                self._update(job.id, **outcome)
        except StoreUnavailableError:
            self._unrecorded[job.id] = Job(id=job.id, kind=job.kind, title=job.title, **outcome)
        finally:
            del self._active[job.id]

    def _revision(self) -> tuple[int, int]:
        with self._project.store.read() as session:
            return project_revision(session)

    def _update(self, job: int, **values: Any) -> None:
        with self._project.store.write() as session:
            session.execute(update(Job).where(Job.id == job).values(**values))
