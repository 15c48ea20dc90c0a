"""What each `vvad` command does. Each imports only its own workflow, to start quickly."""

import gc
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dashboard.terminal import Notices, complain, terminal_work
from dashboard.workflows.work import Stage, Work, explain
from dashboard.workflows.workers import Workers
from vvad.atomic import replacing
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.video.container import SUFFIXES
from vvad.wording import many

if TYPE_CHECKING:
    from dashboard.workflows.project import Project
    from vvad.methods.method import Method

_PRELOADED = {
    "detect": "vvad.methods.lips",
    "train": "vvad.learning.tuning",
    "evaluate": "sklearn.metrics",
    "curve": "vvad.learning.tuning",
}
"""The slowest import that each command's workers are likely to need."""

_FORMAT_OF_OPTION = {"parquet": "frames", "crops": "ava", "scores": "ava"} | dict.fromkeys(
    ("region", "size", "window"), "clips"
)


def run(options: Namespace) -> int:
    """The exit status: 1 if anything went wrong, even with one file of many."""
    # Labels are millions of small objects, and by default Python looks for cycles after every 700.
    gc.set_threshold(50_000)
    logger = logging.getLogger("vvad")
    logger.handlers, logger.propagate = [Notices(tracebacks=bool(os.environ.get("VVAD_DEBUG")))], False
    named = (serve, add, remove, detect, describe, pretrain, train, evaluate, curve, export, team)
    command = {f.__name__: f for f in named} | {"demo": serve, "import": import_}
    try:
        with Workers(scheduler=options.scheduler) as workers:
            if options.command in _PRELOADED:
                workers.preload(_PRELOADED[options.command])
            return 1 if command[options.command](options, workers) else 0
    except Exception as error:  # noqa: BLE001 - No traceback reaches a user.
        complain(explain(error))
        return 1
    finally:
        gc.freeze()  # Or Python would spend half a second on the libraries' objects as it exits.


def serve(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.server import serve

    folder: Path | None = getattr(options, "folder", None)
    if folder is not None and not folder.exists():
        raise BadFileError(folder, "no such file or folder")
    demo = options.command == "demo"
    serve(
        _project(options, create=True),
        workers,
        folder=folder,
        demo=demo,
        port=options.port,
        browser=not options.no_browser,
        host=options.host,
        public_url=options.public_url,
    )
    return []


def add(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.add import add

    project = _project(options, create=True)
    with _filling_cache(project, workers) as work:
        ready = add(project, work, options.paths)
    print(f"{many(len(ready), 'video')} ready in {options.project}")
    return work.problems


def remove(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.removing import remove_videos
    from db.catalogue import matching

    if not (options.dataset or options.match.strip()):
        raise WorkbenchError("Say which videos: --dataset NAME, --match TEXT, or both.")
    chosen = matching(text=options.match, dataset=options.dataset)
    print(remove_videos(_project(options), chosen, with_labels=options.with_labels))
    return []


def detect(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.detect import detect

    if not (options.out or options.render):
        raise WorkbenchError("Say what to write: --out FILE.csv, --render OUT.mp4, or both.")
    if options.out:
        _check_output(options.out, options.model)
    if options.model:
        from vvad.methods.model_file import load_model

        method, problems = load_model(options.model), list[str]()
    else:
        method, problems = _prepared(options, workers)
    with terminal_work(workers) as work:
        faces = detect(work, options.paths, method, options.out, options.render)
    for name in (name for name, count in faces.items() if not count):
        complain(f"{name}: no face found")
    if faces:
        written = " and ".join(str(path) for path in (options.out, options.render) if path)
        print(f"{many(sum(faces.values()), 'face')} in {many(len(faces), 'video')} scored in {written}")
    return problems + work.problems


def describe(options: Namespace, workers: Workers) -> list[str]:
    from vvad.describing import describe, save_batches

    _check_output(options.out, options.video)
    with terminal_work(workers) as work:
        work.stage = Stage("Describing")
        rows = save_batches(
            describe(options.video, options.kind, flow=options.flow, report=work.stage.report), options.out
        )
    print(f"{many(rows, 'descriptor')} in {options.out}")
    return []


def pretrain(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.pretraining import pretrain

    _check_output(options.out / "folds.json")
    with terminal_work(workers) as work:
        videos = pretrain(
            work, options.paths, options.teacher, options.out, batches=options.batches, seed=options.seed
        )
    print(f"Trained on {many(videos, 'video')}. To use the encoders, set VVAD_LIPS_MODEL={options.out}")
    return work.problems


def train(options: Namespace, workers: Workers) -> list[str]:
    from vvad.methods.model_file import save_model

    _check_output(options.out)
    method, problems = _prepared(options, workers)
    save_model(options.method, method, options.out)
    print(options.out)
    return problems


def evaluate(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.evaluate import evaluate
    from dashboard.workflows.results import Comparison

    for path in filter(None, (options.json, options.report)):
        _check_output(path)
    protocol = options.protocol or ("cross-dataset" if options.test_dataset else "folds")
    if options.test_dataset and protocol != "cross-dataset":
        raise WorkbenchError("--test-dataset goes with the cross-dataset protocol only.")
    project = _project(options)
    settings = {name: getattr(options, name) for name in ("preset", "collar", "seed")}
    with _filling_cache(project, workers) as work:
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
    print(comparison.caption, table.to_string(index=False), sep="\n\n")
    if len(apart := comparison.apart()):
        print("", apart.to_string(index=False), sep="\n")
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


def curve(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.learning_curve import curve_table, describe_curve, learning_curve

    if options.json:
        _check_output(options.json)
    project = _project(options)
    settings = {name: getattr(options, name) for name in ("sizes", "draws", "level", "seed")}
    with _filling_cache(project, workers) as work:
        found = learning_curve(project, work, options.method, options.dataset, **settings)
    print(
        f"ROC AUC. {describe_curve(found)}", curve_table(found).to_string(index=False), sep="\n\n", end="\n\n"
    )
    for name, own in found["methods"].items():
        print(f"{name}: {own['outlook']}")
    if options.json:
        _write(options.json, json.dumps(found, indent=2) + "\n")
    return work.problems


def import_(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows import importing
    from dashboard.workflows.imports.choices import Choices

    if bool(options.paths) == options.undo:
        raise WorkbenchError("Name the files to import, or pass --undo alone.")
    project = _project(options)
    given = {name: value for name, value in vars(options).items() if name in Choices.__dataclass_fields__}
    choices = Choices(**given, tiers=dict(options.tier), words=dict(options.map))
    if options.undo:
        print(importing.undo_import(project))
    elif options.dry_run:
        import pandas as pd

        files = importing.read_files(options.paths, choices)
        found = importing.preview(project, files, choices)
        words = [
            f"{printable(word[:40])} → {meaning or '?'} ({count:,})"
            for word, meaning, count in found.words[:20]
        ]
        lines = [
            f"Read as {', '.join(files.formats)}. Nothing is changed. {found.summary}",
            pd.DataFrame(found.videos).to_string(index=False, max_rows=40) if found.videos else "",
            *words,
            *(f"{question.text} {question.flags}" for question in found.questions[:100]),
        ]
        print(*filter(None, lines), sep="\n")
    else:
        with terminal_work(workers) as work:
            print(importing.import_files(project, work, options.paths, choices))
    return []


def export(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.workflows.export import export
    from dashboard.workflows.project import layer_title
    from dashboard.workflows.selection import Selection
    from db.catalogue import chosen_datasets, datasets
    from vvad.formats.records import WriteOptions

    given = {name: value for name in _FORMAT_OF_OPTION if (value := getattr(options, name))}
    if stray := [name for name in given if _FORMAT_OF_OPTION[name] != options.format]:
        raise WorkbenchError(f"--{stray[0]} goes with --format {_FORMAT_OF_OPTION[stray[0]]} only.")
    project = _project(options)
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
    return []


def team(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.team_commands import ACTIONS

    print(ACTIONS[options.action](_project(options), options))
    return []


def _project(options: Namespace, *, create: bool = False) -> "Project":
    from dashboard.workflows.project import Project

    return Project(options.project, create=create, database=options.database).on_layer(options.layer)


@contextmanager
def _filling_cache(project: "Project", workers: Workers) -> Iterator[Work]:
    from dashboard.workflows.tidying import trim_cache

    with terminal_work(workers) as work:
        yield work
    if workers.used:
        trim_cache(project)


def _prepared(options: Namespace, workers: Workers) -> tuple["Method", list[str]]:
    """The named method, trained on the project's labels if it learns, and the problems met on the way."""
    from vvad.methods.registry import create

    method = create(options.method, options.preset)
    if not method.needs_labels:
        return method, []
    from dashboard.workflows.training import train

    try:
        project = _project(options)
    except BadFileError as error:
        raise BadFileError(
            error.path, f"{options.method} learns from a project's labels: {error.reason}"
        ) from None
    with _filling_cache(project, workers) as work:
        trained = train(project, work, method, getattr(options, "dataset", None), seed=options.seed)
    return trained, work.problems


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
