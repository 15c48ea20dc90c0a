"""`vvad add`: adding videos to the project."""

from argparse import ArgumentParser, Namespace

from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project, work_and_trim_cache
from dashboard.workflows.workers import Workers
from vvad.wording import many


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad add`."""
    shared.video_paths(parser)
    shared.sound_track(parser)
    shared.scheduler(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Add the videos, print how many are ready, and return the problems that were met."""
    from dashboard.workflows.add import add

    project = open_project(options, create=True)
    with work_and_trim_cache(project, workers) as work:
        ready = add(project, work, options.paths, sound_track=options.sound_track)
    print(f"{many(len(ready), 'video')} ready in {options.project}")
    return work.problems
