"""The rows of background jobs."""

from collections.abc import Collection

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from db.models import Job, JobState

_UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


def add_job(session: Session, job: Job) -> None:
    """Store a new job. What went wrong the last time is not news once it is tried again, so that is dismissed."""
    earlier = (Job.kind == job.kind, Job.title == job.title, Job.state.not_in(_UNFINISHED))
    session.execute(update(Job).where(*earlier, ~Job.dismissed).values(dismissed=True))
    session.add(job)


def find_job(session: Session, job: int) -> Job | None:
    """Return the job with this id, if it is still stored."""
    return session.get(Job, job)


def unfinished_jobs(session: Session) -> list[Job]:
    """Return the jobs that are queued or running, oldest first."""
    return list(session.scalars(select(Job).where(Job.state.in_(_UNFINISHED)).order_by(Job.id)))


def troubled_jobs(session: Session, kinds: Collection[str]) -> list[Job]:
    """Return the finished jobs of these kinds whose messages nobody has dismissed, oldest first."""
    jobs = select(Job).where(Job.kind.in_(kinds), ~Job.dismissed, Job.state.not_in(_UNFINISHED))
    return list(session.scalars(jobs.order_by(Job.id)))


def mark_running(session: Session, job: int) -> None:
    """Record that the job has started."""
    session.execute(update(Job).where(Job.id == job).values(state=JobState.RUNNING))


def record_end(session: Session, ended: Job) -> None:
    """Copy how a job ended onto the stored row with the same id."""
    ending = {name: getattr(ended, name) for name in ("state", "messages", "dismissed", "outcome")}
    session.execute(update(Job).where(Job.id == ended.id).values(ending))


def dismiss(session: Session, job: int) -> None:
    """Record that the job's messages have been read."""
    session.execute(update(Job).where(Job.id == job).values(dismissed=True))


def delete_dismissed(session: Session) -> None:
    """Delete the jobs that have nothing more to tell."""
    session.execute(delete(Job).where(Job.dismissed))
