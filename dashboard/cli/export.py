"""`vvad export`: writing the dataset."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project
from dashboard.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError
from vvad.formats.registry import FORMATS, WRITABLE

_OPTIONS = [(name, option) for name, kind in FORMATS.items() for option in kind.options]
_PARSING: dict[str, dict[str, Any]] = {
    "switch": {"action": "store_true"},
    "choice": {"type": str.lower},
    "size": {"type": values.size, "metavar": "WxH"},
    "seconds": {"type": values.positive, "metavar": "SECONDS"},
    "method": {"type": str.lower, "metavar": "METHOD"},
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad export`, with a flag for each option that a format takes."""
    add = parser.add_argument
    add(
        "--format",
        type=str.lower,
        choices=WRITABLE,
        required=True,
        metavar="NAME",
        help=f"one of {', '.join(WRITABLE)}",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write into")
    add("--overwrite", action="store_true", help="replace an earlier export")
    for name in ("speaker", "annotator", "origin", "label"):
        add(f"--{name}", action="append", default=[], metavar="NAME", help=f"only this {name}; repeatable")
    for name, option in _OPTIONS:
        choices: dict[str, Any] = {"choices": option.choices} if option.choices else {}
        default = f" (default: {option.choices[0]})" if option.choices else ""
        add(option.flag, help=f"{name}: {option.help}{default}", **_PARSING[option.kind], **choices)
    shared.seed(parser)
    shared.layer(parser)
    shared.datasets(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Write the export, print its files and notes, and return the problems that were met."""
    from dashboard.workflows.export import export
    from dashboard.workflows.selection import Selection
    from db.queries.catalogue import chosen_datasets, datasets
    from vvad.formats.records import WriteOptions
    from vvad.wording import layer_title

    format_options = {}
    for name, option in _OPTIONS:
        if value := getattr(options, option.name):
            if name != options.format:
                raise WorkbenchError(f"{option.flag} goes with --format {name} only.")
            format_options[option.name] = value
    settings = WriteOptions(**format_options, seed=options.seed)
    project = open_project(options)
    selection = Selection(
        options.dataset or [], options.speaker, options.annotator, options.origin, options.label
    )
    with terminal_work(workers) as work:
        done = export(
            project, work, options.format, options.out, selection, settings, overwrite=options.overwrite
        )
    print(*done.files if len(done.files) < 4 else [f"{len(done.files):,} files in {options.out}"], sep="\n")
    for note in (f"Labels: {layer_title(project.layer_name)}.", *done.notes):
        print(note, file=sys.stderr)
    with project.store.read() as session:
        left_out = {dataset.name for dataset in datasets(session, layer=project.layer)} - set(
            chosen_datasets(session, options.dataset, layer=project.layer)
        )
    if left_out and not options.dataset:
        print(
            f"Synthetic data is left out: {', '.join(sorted(left_out))}. Name it with --dataset to have it.",
            file=sys.stderr,
        )
    return work.problems
