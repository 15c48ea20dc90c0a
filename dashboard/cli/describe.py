"""`vvad describe`: writing a video's local descriptors."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from dashboard.output_files import DESCRIPTORS, check_output
from dashboard.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.features.names import DESCRIPTOR_KINDS, FlowKind
from vvad.wording import many


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad describe`."""
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO")
    add(
        "--kind",
        type=str.lower,
        choices=DESCRIPTOR_KINDS,
        required=True,
        help=" or ".join(DESCRIPTOR_KINDS.values()),
    )
    add(
        "--flow",
        choices=get_args(FlowKind),
        default="fast",
        help="for dt; farneback matches the reference program",
    )
    add("--out", type=Path, required=True, metavar="FILE.npz")


def run(options: Namespace, workers: Workers) -> list[str]:
    """Write the descriptors and print their number. Any fault is raised, so the list of problems is empty."""
    from vvad.describing import describe, save_batches

    check_output(options.out, DESCRIPTORS)
    with terminal_work(workers) as work:
        work.begin("Describing")
        rows = save_batches(
            describe(options.video, options.kind, flow=options.flow, report=work.stage.report), options.out
        )
    print(f"{many(rows, 'descriptor')} in {options.out}")
    return []
