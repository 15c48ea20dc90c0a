"""`vvad accept`: making labels of the suggestions that reach a confidence."""

from argparse import ArgumentParser, Namespace
from uuid import uuid4

from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project, work_and_trim_cache
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError
from vvad.methods.registry import DEFAULT_CONFIDENCE, DEFAULT_METHOD


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad accept`."""
    add = parser.add_argument
    shared.datasets(parser)
    add("--video", action="append", metavar="NAME", help="only this video; repeatable")
    add("--method", **shared.METHOD, help=f"whose suggestions (default: {DEFAULT_METHOD})")
    add(
        "--confidence",
        type=confidence,
        metavar="X",
        help=f"the least that is accepted, from 0 to 1 (default: {DEFAULT_CONFIDENCE})",
    )
    add("--undo", action="store_true", help="take back what was accepted last, in all of its videos")


def confidence(text: str) -> float:
    """Parse a number with a decimal point or comma. Its range is checked with the other arguments."""
    return float(text.replace(",", "."))


def run(options: Namespace, workers: Workers) -> list[str]:
    """Accept the suggestions or take them back, say what was done, and return the problems that were met."""
    from dashboard.workflows.label.accepting import accept, videos_named
    from dashboard.workflows.label.unaccepting import undo_accepting

    if options.undo and (
        options.dataset or options.video or options.method or options.confidence is not None
    ):
        raise WorkbenchError("Pass --undo alone. It takes back all that was accepted last.")
    project = open_project(options)
    with work_and_trim_cache(project, workers) as work:
        outcome = (
            undo_accepting(project, work)
            if options.undo
            else accept(
                project,
                work,
                key=uuid4().hex,
                videos=videos_named(project, options.video or [], options.dataset or []),
                datasets=options.dataset or [],
                source=options.method or DEFAULT_METHOD,
                confidence=DEFAULT_CONFIDENCE if options.confidence is None else options.confidence,
            )
        )
    print(outcome)
    return work.problems
