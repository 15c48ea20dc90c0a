"""`vvad remove`: taking videos out of the project."""

from argparse import ArgumentParser, Namespace

from dashboard.cli.opening_projects import open_project
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad remove`."""
    add = parser.add_argument
    chosen = parser.add_argument_group("which videos, by at least one of")
    chosen.add_argument("--dataset", metavar="NAME", help="those of this dataset")
    chosen.add_argument(
        "--match", default="", metavar="TEXT", help="those whose name or speaker has these words"
    )
    add(
        "--with-labels",
        action="store_true",
        help="also if they have labels or edits, which are deleted after a backup",
    )


def run(options: Namespace, workers: Workers) -> list[str]:
    """Remove the chosen videos and say so. Any fault is raised, so the list of problems is empty."""
    from dashboard.workflows.project.removing import remove_videos
    from db.queries.search import VideoSearch

    if not (options.dataset or options.match.strip()):
        raise WorkbenchError("Say which videos: --dataset NAME, --match TEXT, or both.")
    chosen = VideoSearch(text=options.match, dataset=options.dataset)
    print(remove_videos(open_project(options), chosen, with_labels=options.with_labels))
    return []
