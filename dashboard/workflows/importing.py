"""Importing labels and scores: all of the files or none, once, and undoably."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import select

from dashboard.workflows.imports import storing, undoing
from dashboard.workflows.imports.choices import Choices, Fault, OpenQuestionsError, Question
from dashboard.workflows.imports.planning import Plan, make_plan
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.models import Import
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.formats.parsing.incoming import Recording
from vvad.formats.reading import read_paths
from vvad.wording import layer_title, many

_MOST_UNREAD = 6


@dataclass(frozen=True)
class Files:
    """As read. Reading is the slow part, so a page keeps this while its user answers questions."""

    title: str
    formats: list[str]
    recordings: list[list[Recording]]
    unread: str
    """A sentence that names what they hold and is not read, if there is any."""


@dataclass(frozen=True)
class Preview:
    summary: str
    videos: list[dict[str, Any]]
    """A row for each video."""
    words: list[tuple[str, str | None, int]]
    """Each of the files' words, with its meaning and how often it occurs."""
    questions: list[Question]
    faults: list[Fault]


@dataclass(frozen=True, eq=False, repr=False)
class Imported:
    """What an import did."""

    changed: bool
    table: pd.DataFrame
    """A row for each video, with its new faces and its frames that were labelled or scored."""
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.summary)}</p>{self.table.to_html(max_rows=20)}"


def read_files(paths: Sequence[str | Path], choices: Choices) -> Files:
    """Read these files, and from a folder or zip every file that is in a known format."""
    given = list(dict.fromkeys(Path(path).expanduser() for path in paths))
    contents = read_paths(given, choices.reading, choices.format)
    title = printable(given[0].absolute().name) + (len(given) > 1) * f" and {len(given) - 1:,} more"
    unread = ", ".join(list(contents.unread)[:_MOST_UNREAD])
    if len(contents.unread) > _MOST_UNREAD:
        unread += f" and {len(contents.unread) - _MOST_UNREAD:,} more"
    if not contents.recordings:
        reason = (
            f"it has only what is not read: {unread}"
            if unread
            else "there are no labels, boxes or scores in it"
        )
        raise BadFileError(title, reason)
    return Files(title, contents.formats, contents.recordings, unread and f" Not read: {unread}.")


def preview(project: Project, files: Files, choices: Choices) -> Preview:
    with project.store.read() as session:
        plan = make_plan(session, files.recordings, choices, lambda share: None)
        words = [(word, meaning, count) for (word, meaning), count in plan.words.most_common()]
        questions = list(plan.asking.questions.values())
        return Preview(
            _summary(plan) + _passed_over(plan, files), _rows(plan), words, questions, plan.asking.faults
        )


def import_files(
    project: Project, work: Work, paths: Sequence[str | Path], choices: Choices | None = None
) -> str:
    """Import the files, and say in a sentence what was done."""
    return run_import(project, work, paths, choices or Choices()).summary


def run_import(project: Project, work: Work, paths: Sequence[str | Path], choices: Choices) -> Imported:
    """Import the files. If anything is wrong or open, this raises and the project is as it was."""
    work.begin("Reading")
    files = read_files(paths, choices)
    stage = work.begin("Importing")
    with project.store.write() as session:
        plan = make_plan(session, files.recordings, choices, stage.report)
        if plan.asking.faults:
            raise plan.asking.faults[0].for_terminal()
        if plan.open_questions:
            raise OpenQuestionsError(plan.open_questions)
        if not any(row[name] for row in _rows(plan) for name in row if name != "Video") and not any(
            face.spans for draft in plan.drafts.values() for face in draft.faces if _has_boxes(files)
        ):
            reason = "nothing in it falls on a frame of this project's videos."
            raise BadFileError(files.title, reason + _passed_over(plan, files))
        summary, table = _summary(plan), pd.DataFrame(_rows(plan)).rename(columns=_column_name)
        if project.for_annotator:
            summary += f" Labels: {layer_title(project.layer_name)}."
        changed = storing.store(session, plan, files.title, summary, work.check)
        passed_over = _passed_over(plan, files)
    summary = summary if changed else "Nothing changed: the project has all of this already."
    return Imported(changed, table, summary + passed_over)


def import_job(project: Project, work: Work, paths: list[str], choices: dict[str, Any]) -> str:
    return import_files(project, work, paths, Choices(**choices))


def standing_imports(project: Project) -> list[Import]:
    """Those that can be undone, the latest first."""
    with project.store.read() as session:
        return list(session.scalars(select(Import).where(~Import.undone).order_by(Import.id.desc())))


def undo_import(project: Project, number: int | None = None) -> str:
    """Undo the import of this number, or else the latest. What later imports also brought stays."""
    with project.store.write() as session:
        standing = select(Import).where(~Import.undone).order_by(Import.id.desc())
        record = session.scalars(standing if number is None else standing.where(Import.id == number)).first()
        if record is None:
            raise WorkbenchError("There is no import to undo.")
        undoing.undo(session, record)
    return f"Undid the import of {record.title}."


def _column_name(title: str) -> str:
    return title.lower().replace(" ", "_")


def _has_boxes(files: Files) -> bool:
    return any(
        tier.has_boxes and not r.is_scores for own in files.recordings for r in own for tier in r.tiers
    )


def _rows(plan: Plan) -> list[dict[str, Any]]:
    rows = []
    for draft in plan.drafts.values():
        outcomes = [plan.outcomes[face] for face in draft.faces]
        rows.append(
            {
                "Video": draft.video.name,
                "New faces": sum(face.track is None for face in draft.faces),
                "Frames newly labelled": sum(outcome.added for outcome in outcomes),
                "Labelled otherwise": sum(outcome.differing for outcome in outcomes),
                "Labelled so already": sum(outcome.agreeing for outcome in outcomes),
                "Frames scored": sum(int((g.scores.values >= 0).sum()) for g in draft.given),
            }
        )
    return rows


def _summary(plan: Plan) -> str:
    rows, choices = _rows(plan), plan.asking.choices
    faces, added, differing, agreeing, scored = (
        sum(list(row.values())[column] for row in rows) for column in range(1, 6)
    )
    kept = (choices.existing or choices.answers.get("existing")) == "keep"
    fate = "with other labels" if plan.open_questions else "kept as they were" if kept else "relabelled"
    methods = ", ".join(sorted({given.method for draft in plan.drafts.values() for given in draft.given}))
    parts = [
        (added or not scored) and f"{many(added, 'frame')} labelled",
        differing and f"{differing:,} {fate}",
        agreeing and f"{agreeing:,} the same already",
        faces and many(faces, "new face"),
        scored and f"{many(scored, 'score')} as the method “{methods}”",
    ]
    blank = sum(
        bool(draft.given) and not row["Frames scored"]
        for draft, row in zip(plan.drafts.values(), rows, strict=True)
    )
    return f"{many(len(rows) - blank, 'video')}: {', '.join(str(part) for part in parts if part)}."


def _passed_over(plan: Plan, files: Files) -> str:
    missing = plan.left_out * (not plan.open_questions)
    return (
        bool(missing) * f" Left out, as not in the project: {many(missing, 'video')}."
        + bool(plan.too_short) * f" Too short to hold a frame: {many(plan.too_short, 'mark')}."
        + files.unread
    )
