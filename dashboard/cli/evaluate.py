"""`vvad evaluate`: cross-validating methods on the project's labels."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project, work_and_trim_cache
from dashboard.output_files import FIGURES, REPORT, check_output, write_text
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError
from vvad.evaluation.names import PROTOCOLS


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad evaluate`."""
    add = parser.add_argument
    add(
        "--method",
        type=values.method,
        action="append",
        required=True,
        metavar="NAME",
        help=f"{shared.METHOD_NAMES}, or an imported score table; repeatable",
    )
    add("--protocol", choices=PROTOCOLS, help="how the data is divided (default: folds)")
    add(
        "--test-dataset",
        action="append",
        default=[],
        metavar="NAME",
        help="test on this and train on the rest; repeatable",
    )
    add(
        "--collar",
        type=values.collar,
        default=0,
        metavar="SECONDS",
        help="leave this much around each boundary unscored",
    )
    add("--report", type=Path, metavar="FILE.html", help="also write a self-contained report")
    shared.figures(parser)
    shared.preset(parser)
    shared.seed(parser)
    shared.scheduler(parser)
    shared.layer(parser)
    shared.datasets(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Compare the methods, print the figures, write any files asked for, and return the problems that were met."""
    from dashboard.workflows.evaluate import evaluate
    from dashboard.workflows.evaluate.comparison import Comparison

    for path, kind in ((options.json, FIGURES), (options.report, REPORT)):
        if path:
            check_output(path, kind)
    protocol = options.protocol or ("cross-dataset" if options.test_dataset else "folds")
    if options.test_dataset and protocol != "cross-dataset":
        raise WorkbenchError("--test-dataset goes with the cross-dataset protocol only.")
    project = open_project(options)
    settings = {name: getattr(options, name) for name in ("preset", "collar", "seed")}
    with work_and_trim_cache(project, workers) as work:
        runs = evaluate(
            project,
            work,
            options.method,
            options.dataset,
            protocol=protocol,
            test_datasets=options.test_dataset,
            **settings,
        )
    comparison = Comparison(project, runs, options.level)
    table = comparison.headlines()
    table["Method"] = list(comparison.results)
    table["tn fp fn tp"] = [
        "{} {} {} {}".format(*r["confusion"][0], *r["confusion"][1]) for r in comparison.results.values()
    ]
    print(comparison.caption, table.to_string(index=False), sep="\n\n")
    if len(apart := comparison.by_familiarity()):
        print("", apart.to_string(index=False), sep="\n")
    if options.json:
        results = {run.method: comparison.results[run.method] for run in runs}
        document = {
            "level": options.level,
            "seed": options.seed,
            "protocol": runs[0].protocol,
            "methods": results,
        }
        write_text(options.json, json.dumps(document, indent=2) + "\n", FIGURES)
    if options.report:
        from dashboard.charts.report import html_report

        write_text(options.report, html_report(comparison), REPORT)
    return work.problems
