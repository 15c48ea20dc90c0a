"""`vvad train`: fitting a method on the project's labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import trained_method
from dashboard.output_files import MODEL, check_output
from dashboard.workflows.workers import Workers


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad train`."""
    add = parser.add_argument
    add("--method", **shared.METHOD, required=True, help=shared.METHOD_NAMES)
    add("--out", type=Path, required=True, metavar="FILE")
    shared.preset(parser)
    shared.seed(parser)
    shared.scheduler(parser)
    shared.layer(parser)
    shared.datasets(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Fit the method, write its model file, and return the problems that were met."""
    from vvad.methods.model_file import check_savable, save_model
    from vvad.methods.registry import create

    check_output(options.out, MODEL)
    check_savable(options.method, create(options.method, options.preset), options.out)
    method, problems = trained_method(options, workers)
    save_model(options.method, method, options.out)
    print(options.out)
    return problems
