"""The project and the method that a command's options name."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dashboard.terminal import terminal_work
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from vvad.errors import BadFileError

if TYPE_CHECKING:
    from dashboard.workflows.project import Project
    from vvad.methods.method import Method


def open_project(options: Namespace, *, create: bool = False) -> Project:
    """Open the project and the layer that the options name. With `create`, a missing project is started."""
    from dashboard.workflows.project import Project

    return Project(options.project, create=create, database=options.database).on_layer(options.layer)


@contextmanager
def work_and_trim_cache(project: Project, workers: Workers) -> Iterator[Work]:
    """Yield a `Work` that reports to the terminal, and afterwards trim the cache if the workers were used."""
    from dashboard.workflows.project.cache_limit import trim_cache

    with terminal_work(workers) as work:
        yield work
    if workers.used:
        trim_cache(project)


def trained_method(options: Namespace, workers: Workers) -> tuple[Method, list[str]]:
    """Return the named method, trained on the project's labels if it learns, and the problems met on the way."""
    from vvad.methods.registry import create

    method = create(options.method, options.preset)
    if not method.needs_labels:
        return method, []
    from dashboard.workflows.train import train

    try:
        project = open_project(options)
    except BadFileError as error:
        raise BadFileError(
            error.path, f"{options.method} learns from a project's labels: {error.reason}"
        ) from None
    with work_and_trim_cache(project, workers) as work:
        trained = train(project, work, method, getattr(options, "dataset", None), seed=options.seed)
    return trained, work.problems
