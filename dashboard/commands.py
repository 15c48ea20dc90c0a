"""What each `vvad` command does. Each imports only its own workflow, to start quickly."""

import json
import logging
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dashboard.terminal import Notices, complain, terminal_work
from dashboard.workflows.work import Stage, Work, explain
from vvad.atomic import replacing
from vvad.errors import BadFileError, WorkbenchError
from vvad.video.container import SUFFIXES

if TYPE_CHECKING:
    from vvad.methods.method import Method


def run(options: Namespace) -> int:
    """The exit status: 1 if anything went wrong, even with one file of many."""
    logger = logging.getLogger("vvad")
    logger.handlers, logger.propagate = [Notices(tracebacks=bool(os.environ.get("VVAD_DEBUG")))], False
    command = {f.__name__: f for f in (serve, add, detect, describe, train, evaluate, export)} | {
        "demo": serve
    }
    try:
        return 1 if command[options.command](options) else 0
    except Exception as error:  # noqa: BLE001 - No traceback reaches a user.
        complain(explain(error))
        return 1


def serve(options: Namespace) -> list[str]:
    from dashboard.server import serve
    from dashboard.workflows.project import Project

    folder: Path | None = getattr(options, "folder", None)
    if folder is not None and not folder.exists():
        raise BadFileError(folder, "no such file or folder")
    demo = options.command == "demo"
    serve(
        Project(options.project), folder=folder, demo=demo, port=options.port, browser=not options.no_browser
    )
    return []


def add(options: Namespace) -> list[str]:
    from dashboard.workflows.add import add
    from dashboard.workflows.project import Project

    project = Project(options.project)
    with terminal_work() as work:
        ready = add(project, work, options.paths)
    print(f"{_count(len(ready), 'video')} ready in {options.project}")
    return work.problems


def detect(options: Namespace) -> list[str]:
    from dashboard.workflows.detect import detect
    from vvad.methods.registry import create

    _check_output(options.out, options.model)
    with terminal_work() as work:
        if options.model:
            from vvad.methods.model_file import load_model

            method = load_model(options.model)
        elif (method := create(options.method, options.preset)).needs_labels:
            method = _trained(options, work, method)
        faces = detect(work, options.paths, method, options.out)
    for name in (name for name, count in faces.items() if not count):
        complain(f"{name}: no face found")
    if faces:
        print(
            f"{_count(sum(faces.values()), 'face')} in {_count(len(faces), 'video')} scored in {options.out}"
        )
    return work.problems


def describe(options: Namespace) -> list[str]:
    from vvad.describing import describe, save_batches

    _check_output(options.out, options.video)
    with terminal_work() as work:
        work.stage = Stage("Describing")
        rows = save_batches(
            describe(options.video, options.kind, flow=options.flow, report=work.stage.report), options.out
        )
    print(f"{_count(rows, 'descriptor')} in {options.out}")
    return []


def train(options: Namespace) -> list[str]:
    from vvad.methods.model_file import save_model
    from vvad.methods.registry import create

    _check_output(options.out)
    method = create(options.method, options.preset)
    with terminal_work() as work:
        save_model(
            options.method, _trained(options, work, method) if method.needs_labels else method, options.out
        )
    print(options.out)
    return work.problems


def evaluate(options: Namespace) -> list[str]:
    from dashboard.workflows.evaluate import describe_protocol, evaluate
    from dashboard.workflows.project import Project
    from dashboard.workflows.results import Comparison

    for path in filter(None, (options.json, options.report)):
        _check_output(path)
    protocol = options.protocol or ("cross-dataset" if options.test_dataset else "folds")
    if options.test_dataset and protocol != "cross-dataset":
        raise WorkbenchError("--test-dataset goes with the cross-dataset protocol only.")
    project = Project(options.project, create=False)
    settings = {name: getattr(options, name) for name in ("preset", "collar", "seed")}
    with terminal_work() as work:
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
    table = comparison.leaderboard()[["Method", "ROC AUC", "Balanced accuracy", "Accuracy", "Segment F1"]]
    table["Method"] = list(comparison.results)
    table["tn fp fn tp"] = [
        "{} {} {} {}".format(*r["confusion"][0], *r["confusion"][1]) for r in comparison.results.values()
    ]
    print(
        describe_protocol(runs[0].protocol),
        f"Counted in {options.level}s; 95% intervals in brackets.",
        end="\n\n",
    )
    print(table.to_string(index=False))
    if len(assisted := comparison.by_assistance()):
        print("", assisted.to_string(index=False), sep="\n")
    if options.json:
        results = {run.method: run.results[options.level] for run in runs}
        document = {
            "level": options.level,
            "seed": options.seed,
            "protocol": runs[0].protocol,
            "methods": results,
        }
        _write(options.json, json.dumps(document, indent=2) + "\n")
    if options.report:
        from dashboard.report import html_report

        _write(options.report, html_report(comparison))
    return work.problems


def export(options: Namespace) -> list[str]:
    from dashboard.workflows.export import export
    from dashboard.workflows.project import Project
    from db.catalogue import chosen_datasets, datasets

    project = Project(options.project, create=False)
    print(export(project, options.format, options.out, options.dataset, overwrite=options.overwrite))
    with project.store.read() as session:
        left_out = {dataset.name for dataset in datasets(session)} - set(
            chosen_datasets(session, options.dataset)
        )
    if left_out and not options.dataset:
        print(
            f"Synthetic data is left out: {', '.join(sorted(left_out))}. Name it with --dataset to have it.",
            file=sys.stderr,
        )
    return []


def _trained(options: Namespace, work: Work, method: "Method") -> "Method":
    from dashboard.workflows.project import Project
    from dashboard.workflows.training import train

    try:
        project = Project(options.project, create=False)
    except BadFileError as error:
        raise BadFileError(
            error.path, f"{options.method} learns from a project's labels: {error.reason}"
        ) from None
    return train(project, work, method, getattr(options, "dataset", None), seed=options.seed)


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _check_output(path: Path, source: Path | None = None) -> None:
    """Before the long work, and so that a slip of the hand cannot cost a video or a project."""
    if path.is_dir():
        raise BadFileError(path, "this is a folder; name a file to write")
    if path.suffix.lower() in {*SUFFIXES, ".sqlite", ".align"}:
        raise BadFileError(
            path, "refusing to write results under the name of a video, an alignment or a database"
        )
    if source is not None and path.resolve() == source.resolve():
        raise BadFileError(path, "refusing to write over the input")
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadFileError(path, "cannot write there")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
