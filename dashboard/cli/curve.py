"""`vvad curve`: measuring how accuracy grows with the labels."""

import json
from argparse import ArgumentParser, Namespace

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project, work_and_trim_cache
from dashboard.output_files import CURVES, check_output, write_text
from dashboard.workflows.workers import Workers


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad curve`."""
    add = parser.add_argument
    add(
        "--method", **shared.METHOD, action="append", required=True, help=f"{shared.METHOD_NAMES}; repeatable"
    )
    add(
        "--sizes",
        type=values.sizes,
        default=(),
        metavar="N,N,…",
        help="segments a class (default: 1, 5, 10, …)",
    )
    add("--draws", type=values.whole(1, 1000), default=10, metavar="N", help="at each size (default: 10)")
    shared.figures(parser)
    shared.seed(parser)
    shared.scheduler(parser)
    shared.layer(parser)
    shared.datasets(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Measure and print the learning curves, and return the problems that were met."""
    from dashboard.workflows.evaluate.learning_curve import curve_table, describe_curve, learning_curve

    if options.json:
        check_output(options.json, CURVES)
    project = open_project(options)
    settings = {name: getattr(options, name) for name in ("sizes", "draws", "level", "seed")}
    with work_and_trim_cache(project, workers) as work:
        curves = learning_curve(project, work, options.method, options.dataset, **settings)
    print(
        f"ROC AUC. {describe_curve(curves)}",
        curve_table(curves).to_string(index=False),
        sep="\n\n",
        end="\n\n",
    )
    for name, of_method in curves["methods"].items():
        print(f"{name}: {of_method['outlook']}")
    if options.json:
        write_text(options.json, json.dumps(curves, indent=2) + "\n", CURVES)
    return work.problems
