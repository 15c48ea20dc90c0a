"""`vvad export`: writing the dataset."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening import open_project
from dashboard.cli.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError
from vvad.formats.registry import WRITABLE

_FORMAT_OF_OPTION = {"parquet": "frames", "crops": "ava", "scores": "ava"} | dict.fromkeys(
    ("region", "size", "window"), "clips"
)


def add_arguments(parser: ArgumentParser) -> None:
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
    add("--parquet", action="store_true", help="frames: Parquet in place of CSV")
    add(
        "--crops",
        action="store_true",
        help="ava: also the crops and WAV files that TalkNet and LR-ASD train on",
    )
    add("--scores", type=str.lower, metavar="METHOD", help="ava: also this method's predictions")
    add("--region", choices=("face", "mouth"), help="clips: what is cut out (default: face)")
    add(
        "--size",
        type=values.size,
        metavar="WxH",
        help="clips: default 195x315 for the face, 128x96 for the mouth",
    )
    add(
        "--window",
        type=values.positive,
        metavar="SECONDS",
        help="clips: of this length, instead of whole segments",
    )
    shared.seed(parser)
    shared.layer(parser)
    shared.datasets(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.export import export
    from dashboard.workflows.project import layer_title
    from dashboard.workflows.selection import Selection
    from db.catalogue import chosen_datasets, datasets
    from vvad.formats.records import WriteOptions

    given = {name: value for name in _FORMAT_OF_OPTION if (value := getattr(options, name))}
    if stray := [name for name in given if _FORMAT_OF_OPTION[name] != options.format]:
        raise WorkbenchError(f"--{stray[0]} goes with --format {_FORMAT_OF_OPTION[stray[0]]} only.")
    project = open_project(options)
    selection = Selection(
        options.dataset or [], options.speaker, options.annotator, options.origin, options.label
    )
    settings = WriteOptions(**given, seed=options.seed)
    with terminal_work(workers) as work:
        done = export(
            project, work, options.format, options.out, selection, settings, overwrite=options.overwrite
        )
    print(*done.files if len(done.files) < 4 else [f"{len(done.files):,} files in {options.out}"], sep="\n")
    for note in (f"Labels: {layer_title(project.layer_name)}.", *done.notes):
        print(note, file=sys.stderr)
    with project.store.read() as session:
        left_out = {dataset.name for dataset in datasets(session)} - set(
            chosen_datasets(session, options.dataset)
        )
    if left_out and not options.dataset:
        print(
            f"Synthetic data is left out: {', '.join(sorted(left_out))}. Name it with --dataset to have it.",
            file=sys.stderr,
        )
    return work.problems
