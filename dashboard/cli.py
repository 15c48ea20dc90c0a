"""The `vvad` command: its arguments. What each does is in `commands`, imported late so that help is instant."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vvad.evaluation.names import PROTOCOLS
from vvad.formats.registry import FORMATS
from vvad.methods.registry import DEFAULT_METHOD, DEFAULT_PRESET, METHODS, PRESETS


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        from dashboard.commands import run

        return run(options)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        return 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vvad", description="Label, detect and compare who is speaking in video."
    )
    where = "the project's folder (default: ./vvad-project)"
    parser.add_argument("--project", type=Path, default=Path("vvad-project"), metavar="DIR", help=where)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        added.add_argument("--project", type=Path, default=argparse.SUPPRESS, metavar="DIR", help=where)
        return added

    serve = command("serve", "open the dashboard")
    serve.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="videos to add in the background"
    )
    demo = command("demo", "open the dashboard on a small synthetic dataset")
    for server in (serve, demo):
        server.add_argument("--port", type=_port, metavar="N", help="default: 8501, or the next that is free")
        server.add_argument("--no-browser", action="store_true", help="do not open a browser")

    add = command("add", "add and prepare videos, with the labels that lie beside them")
    detect = command("detect", "score every face in files or folders")
    for reader in (add, detect):
        reader.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="video files or folders")
    method: dict[str, Any] = {"type": str.lower, "choices": METHODS, "metavar": "NAME"}
    methods = f"one of {', '.join(METHODS)}"
    detector = detect.add_mutually_exclusive_group()
    learning = "one that learns is trained on the project's labels"
    detector.add_argument(
        "--method",
        **method,
        default=DEFAULT_METHOD,
        help=f"{methods} (default: {DEFAULT_METHOD}); {learning}",
    )
    detector.add_argument("--model", type=Path, metavar="FILE", help="a model written by “vvad train”")
    detect.add_argument(
        "--out", type=Path, required=True, metavar="FILE.csv", help="the score table to write"
    )

    describe = command(
        "describe", "write local descriptors of a video's whole frames, with the published parameters"
    )
    describe.add_argument("video", type=Path, metavar="VIDEO")
    describe.add_argument(
        "--kind", type=str.lower, choices=("dt", "stip"), required=True, help="dense trajectories or STIP"
    )
    describe.add_argument(
        "--flow",
        choices=("fast", "farneback"),
        default="fast",
        help="for dt; farneback matches the reference program",
    )
    describe.add_argument("--out", type=Path, required=True, metavar="FILE.npz")

    train = command("train", "fit a method on the project's labels, and write the model")
    train.add_argument("--method", **method, required=True, help=methods)
    train.add_argument("--out", type=Path, required=True, metavar="FILE")

    evaluate = command("evaluate", "cross-validate methods on the project's labels, and store the run")
    evaluate.add_argument("--method", **method, action="append", required=True, help=f"{methods}; repeatable")
    evaluate.add_argument(
        "--level", choices=("frame", "clip"), default="frame", help="what is counted (default: frame)"
    )
    evaluate.add_argument("--protocol", choices=PROTOCOLS, help="how the data is divided (default: folds)")
    evaluate.add_argument(
        "--test-dataset",
        action="append",
        default=[],
        metavar="NAME",
        help="test on this and train on the rest; repeatable",
    )
    evaluate.add_argument(
        "--collar",
        type=_collar,
        default=0,
        metavar="SECONDS",
        help="leave this much around each boundary unscored",
    )
    evaluate.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    evaluate.add_argument(
        "--report", type=Path, metavar="FILE.html", help="also write a self-contained report"
    )

    for learner in (detect, train, evaluate):
        learner.add_argument(
            "--preset", choices=PRESETS, default=DEFAULT_PRESET, help="thesis takes the published parameters"
        )
        learner.add_argument(
            "--seed", type=_seed, default=0, metavar="N", help="for all that is random (default: 0)"
        )

    export = command("export", "write the dataset")
    export.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        required=True,
        metavar="NAME",
        help=f"one of {', '.join(FORMATS)}",
    )
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write into")
    export.add_argument("--overwrite", action="store_true", help="replace an earlier export")

    for user in (train, evaluate, export):
        user.add_argument(
            "--dataset",
            action="append",
            metavar="NAME",
            help="repeatable (default: all, less the demo once real video has labels)",
        )
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError("must be a number from 1 to 65535")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 2147483647")
    return int(text)


def _collar(text: str) -> float:
    if not re.fullmatch(r"\d?([.,]\d+)?", text, re.ASCII) or not text:
        raise argparse.ArgumentTypeError("must be a number of seconds under 10, such as 0.2")
    return float(text.replace(",", "."))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"vvad {version('vvad-workbench')}")
        parser.exit()
