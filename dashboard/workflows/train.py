"""Fitting a method on a project's labels."""

from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import labelled_videos, unlabelled_pool
from dashboard.workflows.work import Work
from db.queries.catalogue import chosen_datasets
from vvad.methods.method import Method
from vvad.training import fitted


def train(
    project: Project, work: Work, method: Method, datasets: list[str] | None = None, *, seed: int = 0
) -> Method:
    """Return a copy of the method that is fitted on the datasets' labels."""
    with project.store.read() as session:
        datasets = chosen_datasets(session, datasets, layer=project.layer)
        videos, pool = (
            labelled_videos(project, session, datasets),
            unlabelled_pool(project, session, datasets),
        )
    return fitted(method, videos, pool, work, seed)
