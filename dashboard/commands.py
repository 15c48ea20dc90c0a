"""What each `vvad` command does. Each imports only its own workflow, to start quickly."""

import json
import logging
import os
import sys
from argparse import Namespace
from pathlib import Path

from dashboard.terminal import Notices, complain, terminal_work
from dashboard.workflows.project import Project
from dashboard.workflows.work import explain
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.video.container import SUFFIXES

_FIGURES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "roc_auc": "AUC", "f1": "F1"}


def run(options: Namespace) -> int:
    """The exit status: 1 if anything went wrong, even with one file of many."""
    logger = logging.getLogger("vvad")
    logger.handlers, logger.propagate = [Notices(tracebacks=bool(os.environ.get("VVAD_DEBUG")))], False
    command = {
        "serve": serve,
        "demo": serve,
        "add": add,
        "detect": detect,
        "evaluate": evaluate,
        "export": export,
    }
    try:
        return 1 if command[options.command](options) else 0
    except Exception as error:  # noqa: BLE001 - No traceback reaches a user.
        complain(explain(error))
        return 1


def serve(options: Namespace) -> list[str]:
    from dashboard.server import serve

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

    project = Project(options.project)
    with terminal_work() as work:
        ready = add(project, work, options.paths)
    print(f"{_count(len(ready), 'video')} ready in {options.project}")
    return work.problems


def detect(options: Namespace) -> list[str]:
    from dashboard.workflows.detect import detect
    from dashboard.workflows.scoring import train
    from vvad.methods.registry import create

    _check_output(options.out)
    method = create(options.method)
    with terminal_work() as work:
        if method.needs_labels:
            try:
                project = Project(options.project, create=False)
            except BadFileError as error:
                raise BadFileError(
                    error.path, f"{options.method} learns from a project's labels: {error.reason}"
                ) from None
            method = train(project, work, method)
        faces = detect(work, options.paths, method, options.out)
    for name in (name for name, count in faces.items() if not count):
        complain(f"{name}: no face found")
    if faces:
        print(
            f"{_count(sum(faces.values()), 'face')} in {_count(len(faces), 'video')} scored in {options.out}"
        )
    return work.problems


def evaluate(options: Namespace) -> list[str]:
    from dashboard.workflows.evaluate import describe_protocol, evaluate

    if options.json:
        _check_output(options.json)
    project = Project(options.project, create=False)
    with terminal_work() as work:
        runs = evaluate(project, work, options.method, options.dataset, options.seed)
    results = {run.method: run.results[options.level] for run in runs}
    width = max(map(len, results)) + 1
    print(describe_protocol(runs[0].protocol), f"Counted in {options.level}s.", end="\n\n")
    print(
        "method".ljust(width)
        + "".join(f"{title:>10}" for title in (*_FIGURES.values(), "tn", "fp", "fn", "tp"))
    )
    for name, found in results.items():
        figures = ("–" if found[key] is None else f"{found[key]:.3f}" for key in _FIGURES)
        print(
            name.ljust(width)
            + "".join(f"{cell:>10}" for cell in (*figures, *found["confusion"][0], *found["confusion"][1]))
        )
    if options.json:
        document = {
            "level": options.level,
            "seed": options.seed,
            "protocol": runs[0].protocol,
            "methods": results,
        }
        with replacing(options.json) as draft:
            draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    return work.problems


def export(options: Namespace) -> list[str]:
    from dashboard.workflows.export import export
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


def _check_output(path: Path) -> None:
    """Before the long work, and so that a slip of the hand cannot cost a video or a project."""
    if path.is_dir():
        raise BadFileError(path, "this is a folder; name a file to write")
    if path.suffix.lower() in {*SUFFIXES, ".sqlite", ".align"}:
        raise BadFileError(
            path, "refusing to write results under the name of a video, an alignment or a database"
        )
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadFileError(path, "cannot write there")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
