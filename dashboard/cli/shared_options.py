"""Options that several commands take."""

import argparse
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from dashboard.cli import option_values as values
from vvad.evaluation.names import LEVELS
from vvad.methods.registry import DEFAULT_PRESET, METHODS, PRESETS

METHOD: dict[str, Any] = {"type": values.method, "metavar": "NAME"}
METHOD_NAMES = f"one of {', '.join(METHODS)}; or module:Class"


def command(among: Any, name: str, purpose: str) -> ArgumentParser:
    """Add a subcommand. The project may be named before it or after it."""
    parser: ArgumentParser = among.add_parser(
        name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
    )
    project(parser, default=argparse.SUPPRESS)
    return parser


def project(parser: ArgumentParser, default: str | None = None) -> None:
    """Add `--project` and `--database`. A subcommand suppresses their `default`, to keep what came before it."""
    add = parser.add_argument
    add(
        "--project",
        type=Path,
        default=default,
        metavar="DIR",
        help="the project's folder (default: ./vvad-project)",
    )
    add(
        "--database",
        default=default,
        metavar="URL",
        help="keep the project on PostgreSQL; the project remembers it, less any password",
    )


def video_paths(parser: ArgumentParser) -> None:
    """Add the positional list of video files and folders."""
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="video files or folders")


def sound_track(parser: ArgumentParser) -> None:
    """Add `--sound-track`, which chooses among a video's sound tracks."""
    parser.add_argument(
        "--sound-track",
        type=values.whole(1, 1000),
        metavar="N",
        help="the sound track to use, counted from 1 (default: the one that a player would)",
    )


def figures(parser: ArgumentParser) -> None:
    """Add `--level` and `--json`, which say how figures are counted and where they are written."""
    add = parser.add_argument
    add("--level", choices=LEVELS, default="frame", help="what is counted (default: frame)")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")


def preset(parser: ArgumentParser) -> None:
    """Add `--preset`, which chooses the methods' parameters."""
    parser.add_argument(
        "--preset", choices=PRESETS, default=DEFAULT_PRESET, help="thesis takes the published parameters"
    )


def seed(parser: ArgumentParser) -> None:
    """Add `--seed`, which fixes all that is random."""
    parser.add_argument(
        "--seed",
        type=values.whole(0, 2**31 - 2000),
        default=0,
        metavar="N",
        help="for all that is random (default: 0)",
    )


def scheduler(parser: ArgumentParser) -> None:
    """Add `--scheduler`, which moves the work to a Dask cluster."""
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def layer(parser: ArgumentParser) -> None:
    """Add `--layer`, which chooses an annotator's labels in place of the reference."""
    parser.add_argument(
        "--layer", metavar="NAME", help="an annotator's labels (default: the reference layer)"
    )


def datasets(parser: ArgumentParser) -> None:
    """Add `--dataset`, which may be repeated."""
    parser.add_argument(
        "--dataset",
        action="append",
        metavar="NAME",
        help="repeatable (default: all, less the demo once real video has labels)",
    )
