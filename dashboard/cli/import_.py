"""`vvad import`: reading labels, boxes or scores from files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project
from dashboard.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError, printable
from vvad.formats.registry import READ_OPTIONS, READABLE

_PARSING: dict[str, dict[str, Any]] = {
    "switch": {"action": "store_true", "default": False},
    "rate": {"type": values.positive, "metavar": "N"},
    "name": {"metavar": "NAME"},
    "question": {},
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad import`, with a flag for each option that a format takes."""
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE", help="files, or folders or zips of them")
    add(
        "--format",
        type=str.lower,
        choices=READABLE,
        metavar="NAME",
        help=f"recognised unless given: {', '.join(READABLE)}",
    )
    add("--video", metavar="NAME", help="the video that the files are about")
    add("--skip-missing", action="store_true", help="leave out videos that the project does not have")
    add(
        "--face",
        type=values.face,
        metavar="WHO",
        help="whom the labels are about: a person such as person2, a face's number, or off-screen",
    )
    add(
        "--tier",
        type=values.tier,
        action="append",
        default=[],
        metavar="NAME[=WHO]",
        help="take this tier, or with NAME=skip leave it out; repeatable",
    )
    add("--accept-matches", action="store_true", help="give voices to the people whose lips go with them")
    add("--speech-text", action="store_true", help="any text means speaking, as in a transcript")
    add(
        "--map",
        type=values.word_and_label,
        action="append",
        default=[],
        metavar="WORD=LABEL",
        help="a word's label; repeatable",
    )
    add(
        "--gaps-silent",
        action="store_true",
        help="time that the file does not mark is silent, not unlabelled",
    )
    add(
        "--offset",
        type=values.seconds,
        default=0,
        metavar="TIME",
        help="the file's time at which the video starts, if the video is a cut",
    )
    for option in READ_OPTIONS.values():
        declared: dict[str, Any] = (
            {"choices": list(option.answers)} if option.answers else {"default": option.default}
        )
        add(option.flag, help=option.help, **(declared | _PARSING[option.kind]))
    existing = parser.add_mutually_exclusive_group()
    for flag, how in (("--replace", "replace"), ("--keep-existing", "keep")):
        existing.add_argument(
            flag, dest="existing", action="store_const", const=how, help=f"{how} labels that differ"
        )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    instead.add_argument("--undo", action="store_true", help="take back the latest import")
    shared.layer(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Import the files, preview that, or undo an import. Any fault is raised, so the list of problems is empty."""
    from dashboard.workflows import importing
    from dashboard.workflows.imports.choices import Choices, match_lines

    if bool(options.paths) == options.undo:
        raise WorkbenchError("Name the files to import, or pass --undo alone.")
    project = open_project(options)
    settings = {name: value for name, value in vars(options).items() if name in Choices.__dataclass_fields__}
    choices = Choices(**settings, tiers=dict(options.tier), words=dict(options.map))
    if options.undo:
        print(importing.undo_import(project))
    elif options.dry_run:
        files = importing.read_files(options.paths, choices)
        preview = importing.preview(project, files, choices)
        if preview.unscored:
            with terminal_work(workers) as work:
                importing.score_lips(project, work, preview.unscored)
            preview = importing.preview(project, files, choices)
        words = [
            f"{printable(word[:40])} → {meaning or '?'} ({count:,})"
            for word, meaning, count in preview.words[:20]
        ]
        unanswered = [question for question in preview.questions if question.answer is None]
        lines = [
            f"Read as {', '.join(files.formats)}. Nothing is changed. {preview.summary}",
            preview.videos.to_string(index=False, max_rows=40) if len(preview.videos) else "",
            *words,
            *(f"{question.text} {question.flags}" for question in unanswered[:100]),
            *match_lines(preview.questions),
        ]
        print(*filter(None, lines), sep="\n")
        if preview.faults:
            raise preview.faults[0].for_terminal()
    else:
        with terminal_work(workers) as work:
            print(importing.import_files(project, work, options.paths, choices))
    return []
