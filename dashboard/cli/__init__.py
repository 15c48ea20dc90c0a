"""The `vvad` command. Each subcommand has a module, which imports its workflow late so that help is instant."""

import argparse
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from pathlib import Path

from dashboard.cli import (
    accept,
    add,
    curve,
    describe,
    detect,
    evaluate,
    export,
    import_,
    pretrain,
    remove,
    serve,
    shared_options,
    sync,
    team,
    train,
)
from dashboard.terminal import Notices, complain
from dashboard.workflows.work import explain
from dashboard.workflows.workers import Workers

_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None], Callable[..., list[str]]]] = {
    "serve": ("open the dashboard", serve.add_arguments, serve.run),
    "demo": ("open the dashboard on a small synthetic dataset", serve.add_server_arguments, serve.run),
    "add": ("add and prepare videos, with the labels that lie beside them", add.add_arguments, add.run),
    "detect": ("score every face in files or folders", detect.add_arguments, detect.run),
    "sync": ("find how late each video's sound is, or that it is dubbed", sync.add_arguments, sync.run),
    "accept": ("make labels of the suggestions that reach a confidence", accept.add_arguments, accept.run),
    "remove": ("take videos out of the project; their files stay", remove.add_arguments, remove.run),
    "pretrain": ("train or adapt the encoders of lips; needs PyTorch", pretrain.add_arguments, pretrain.run),
    "describe": (
        "write local descriptors of a video's whole frames, with the published parameters",
        describe.add_arguments,
        describe.run,
    ),
    "train": ("fit a method on the project's labels, and write the model", train.add_arguments, train.run),
    "evaluate": (
        "cross-validate methods on the project's labels, and store the run",
        evaluate.add_arguments,
        evaluate.run,
    ),
    "curve": (
        "measure how accuracy grows with the number of labelled segments",
        curve.add_arguments,
        curve.run,
    ),
    "import": ("read labels, boxes or scores from files", import_.add_arguments, import_.run),
    "team": ("invite annotators, assign videos and measure agreement", team.add_arguments, team.run),
    "export": ("write the dataset", export.add_arguments, export.run),
}
"""Each one's purpose, the function that adds its arguments, and the one that runs it and returns its problems."""

_PRELOADED = {
    "detect": "vvad.methods.lips",
    "sync": "vvad.listening",
    "train": "vvad.learning.tuning",
    "evaluate": "sklearn.metrics",
    "curve": "vvad.learning.tuning",
}
"""The slowest import that each command's workers are likely to need."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, by default the program's own, and return its exit status."""
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows, a file or a pipe takes only the local code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that workers and drafts are cleared away.
    try:
        return _run(options)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        return 130


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of `vvad` with all of its subcommands."""
    parser = argparse.ArgumentParser(
        prog="vvad", description="Label, detect and compare who is speaking in video."
    )
    shared_options.project(parser)
    parser.set_defaults(project=Path("vvad-project"), layer=None, scheduler=None)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, add_arguments, _) in _COMMANDS.items():
        add_arguments(shared_options.command(commands, name, purpose))
    return parser


def _run(options: argparse.Namespace) -> int:
    """Run the subcommand, and return the exit status: 1 if anything went wrong, even with one file of many."""
    # Labels are millions of small objects, and by default Python looks for cycles after every 700.
    gc.set_threshold(50_000)
    logger = logging.getLogger("vvad")
    logger.handlers, logger.propagate = [Notices(tracebacks=bool(os.environ.get("VVAD_DEBUG")))], False
    _, _, run = _COMMANDS[options.command]
    try:
        with Workers(scheduler=options.scheduler) as workers:
            if options.command in _PRELOADED:
                workers.preload(_PRELOADED[options.command])
            return 1 if run(options, workers) else 0
    except Exception as error:  # noqa: BLE001 - No traceback reaches a user.
        complain(explain(error))
        return 1
    finally:
        gc.freeze()  # Or Python would spend half a second on the libraries' objects as it exits.


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"vvad {version('vvad-workbench')}")
        parser.exit()
