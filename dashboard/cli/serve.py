"""`vvad serve` and `vvad demo`: opening the dashboard."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import option_values as values
from dashboard.cli.opening_projects import open_project
from dashboard.workflows.workers import Workers
from vvad.errors import BadFileError


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad serve`."""
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="FOLDER", help="videos to add in the background")
    add_server_arguments(parser)


def add_server_arguments(parser: ArgumentParser) -> None:
    """Declare the options that `vvad serve` and `vvad demo` share."""
    add = parser.add_argument
    add("--port", type=values.whole(1, 65535), metavar="N", help="default: 8501, or the next that is free")
    add("--no-browser", action="store_true", help="do not open a browser")
    add("--host", metavar="ADDRESS", help="listen here, such as 0.0.0.0, so that other machines can connect")
    add("--public-url", type=values.origin, metavar="URL", help="the address of a reverse proxy in front")


def run(options: Namespace, workers: Workers) -> list[str]:
    """Serve the dashboard until it is stopped. Its pages show the problems, so the list of them is empty."""
    from dashboard.server.app import serve

    folder: Path | None = getattr(options, "folder", None)
    if folder is not None and not folder.exists():
        raise BadFileError(folder, "no such file or folder")
    demo = options.command == "demo"
    serve(
        open_project(options, create=True),
        workers,
        folder=folder,
        demo=demo,
        port=options.port,
        browser=not options.no_browser,
        host=options.host,
        public_url=options.public_url,
    )
    return []
