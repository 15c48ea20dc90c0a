"""`vvad sync`: finding how late each video's sound is."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import shared_options as shared
from dashboard.output_files import OFFSETS, check_output
from dashboard.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import printable
from vvad.wording import many


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad sync`."""
    shared.video_paths(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="a table of each video's offset and confidence"
    )
    shared.sound_track(parser)
    shared.scheduler(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Check the videos, and return the problems that were met. With a table, only the flagged ones are printed."""
    from dashboard.workflows.sync import sync

    if options.out:
        check_output(options.out, OFFSETS)
    with terminal_work(workers) as work:
        found = sync(work, options.paths, options.out, sound_track=options.sound_track)
    for name, verdict in found.items():
        if verdict.is_flagged or not options.out:
            print(f"{printable(name)}: {verdict}")
    if found and options.out:
        told = sum(verdict.offset is not None for verdict in found.values())
        print(f"Offsets for {told:,} of {many(len(found), 'video')} in {options.out}")
    return work.problems
