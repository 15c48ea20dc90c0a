"""Importing labels and scores: all of the files or none, once, and undoably."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dashboard.workflows.imports import storing, undoing
from dashboard.workflows.imports.choices import Choices, Fault, OpenQuestionsError, Question, match_lines
from dashboard.workflows.imports.planning import Plan, make_plan
from dashboard.workflows.imports.voice_matching import METHOD
from dashboard.workflows.label import suggestions
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.history import import_log
from db.models import Import, TrackKind, Video
from db.queries.rows import find_video
from db.store import Session
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.formats.parsing.incoming import Recording, Wording
from vvad.formats.reading import read_paths
from vvad.tracks import Curve
from vvad.wording import layer_title, many

_MOST_UNREAD = 6


@dataclass(frozen=True)
class FilesToImport:
    """The contents of some files. Reading is slow, so a page keeps this while its user answers questions."""

    title: str
    formats: list[str]
    recordings: list[list[Recording]]
    unread: str
    """A sentence that names what they hold and is not read, if there is any."""

    @property
    def has_transcript(self) -> bool:
        """Say whether a file's format tells that its words are what was said, and not labels."""
        return any(
            tier.wording == Wording.TRANSCRIPT
            for of_file in self.recordings
            for r in of_file
            for tier in r.tiers
        )


class _VideoCounts(NamedTuple):
    """What an import brings to one video. The fields' names become the titles of a table."""

    video: str
    new_faces: int
    frames_newly_labelled: int
    labelled_otherwise: int
    labelled_so_already: int
    frames_scored: int


@dataclass(frozen=True, eq=False)
class Preview:
    """What an import would change, with the questions and faults that stand in its way."""

    summary: str
    videos: pd.DataFrame
    """A row for each video, under titles that are ready to read."""
    words: list[tuple[str, str | None, int]]
    """Each of the files' words, with its meaning and how often it occurs."""
    questions: list[Question]
    faults: list[Fault]
    unscored: list[int]
    """The ids of the videos whose voices can be matched to people once `score_lips` has been run on them."""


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


def read_files(paths: Sequence[str | Path], choices: Choices) -> FilesToImport:
    """Read these files, and from a folder or zip every file that is in a known format."""
    distinct = list(dict.fromkeys(Path(path).expanduser() for path in paths))
    contents = read_paths(distinct, choices.reading, choices.format)
    title = printable(distinct[0].absolute().name) + (len(distinct) > 1) * f" and {len(distinct) - 1:,} more"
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
    return FilesToImport(title, contents.formats, contents.recordings, unread and f" Not read: {unread}.")


def preview(project: Project, files: FilesToImport, choices: Choices) -> Preview:
    """Work out what importing the files would change, and change nothing."""
    with project.store.read() as session:
        plan = _plan(project, session, files, choices, lambda share: None)
        words = [(word, meaning, count) for (word, meaning), count in plan.words.most_common()]
        questions = list(plan.asking.questions.values())
        videos = pd.DataFrame(_counts(plan), columns=[*map(_column_title, _VideoCounts._fields)])
        summary = _summary(plan) + _passed_over(plan, files)
        return Preview(summary, videos, words, questions, plan.asking.faults, plan.unscored)


def score_lips(project: Project, work: Work, videos: Sequence[int]) -> None:
    """Score the lips in these videos, so that voices can be matched to people. One that fails is reported."""
    for video in dict.fromkeys(videos):
        try:
            if not has_lips(project, [video]):
                suggestions.suggest(project, work, video, METHOD)
        except BadFileError as error:
            work.note(f"Voices cannot be matched to people in {error}")


def has_lips(project: Project, videos: Sequence[int]) -> bool:
    """Say whether the lips in any of these videos have been scored."""
    with project.store.read() as session:
        stored = filter(None, (find_video(session, video) for video in videos))
        return any(suggestions.has_suggestions(project, video, METHOD) for video in stored)


def import_files(
    project: Project, work: Work, paths: Sequence[str | Path], choices: Choices | None = None
) -> str:
    """Import labels, boxes or scores from files in any known format: all of them, or nothing.

    Parameters
    ----------
    project : Project
        The project, whose current layer takes the labels.
    work : Work
        It shows the progress, and can cancel the import.
    paths : list of paths
        Files, or folders or zips of them.
    choices : Choices, optional
        What the files leave open, such as their video or face.

    Returns
    -------
    str
        A sentence that says what was done.

    Raises
    ------
    OpenQuestionsError
        If the files leave something open that the choices do not settle.
    """
    return run_import(project, work, paths, choices or Choices()).summary


def run_import(project: Project, work: Work, paths: Sequence[str | Path], choices: Choices) -> Imported:
    """Import the files. If anything is wrong or open, this raises and the project is as it was."""
    work.begin("Reading")
    files = read_files(paths, choices)
    scored = False
    while True:
        stage = work.begin("Importing")
        with project.store.write() as session:
            plan = _plan(project, session, files, choices, stage.report)
            if plan.asking.faults:
                raise plan.asking.faults[0].for_terminal()
            if not plan.open_questions:
                return _carry_out(project, session, plan, files, work)
        if scored or not plan.unscored:
            raise OpenQuestionsError(plan.open_questions)
        # Matches that are only shown need not keep the user waiting for a whole corpus.
        score_lips(project, work, plan.unscored if choices.accept_matches else plan.unscored[:1])
        scored = True


def _plan(
    project: Project,
    session: Session,
    files: FilesToImport,
    choices: Choices,
    report: Callable[[float], None],
) -> Plan:
    def lips(video: Video) -> dict[int, Curve] | None:
        return suggestions.stored_suggestions(project, video, METHOD)

    return make_plan(session, files.recordings, choices, report, layer=project.layer, lips=lips)


def _carry_out(project: Project, session: Session, plan: Plan, files: FilesToImport, work: Work) -> Imported:
    if not any(any(numbers) for _, *numbers in _counts(plan)) and not any(
        face.spans for draft in plan.drafts.values() for face in draft.faces if _has_boxes(files)
    ):
        reason = "nothing in it falls on a frame of this project's videos."
        raise BadFileError(files.title, reason + _passed_over(plan, files))
    summary, table = _summary(plan), pd.DataFrame(_counts(plan))
    if project.for_annotator:
        summary += f" Labels: {layer_title(project.layer_name)}."
    changed = storing.store(session, plan, files.title, summary, work.check)
    summary = summary if changed else "Nothing changed: the project has all of this already."
    accepted = [q for q in plan.asking.questions.values() if q.matched and plan.asking.choices.accept_matches]
    return Imported(changed, table, "\n".join([summary + _passed_over(plan, files), *match_lines(accepted)]))


def standing_imports(project: Project) -> list[Import]:
    """Return the imports that have not been undone, the latest first."""
    with project.store.read() as session:
        return import_log.standing(session)[::-1]


def undo_import(project: Project, number: int | None = None) -> str:
    """Take back an import. What later imports also brought stays.

    Parameters
    ----------
    project : Project
        The project that the import was made in.
    number : int, optional
        The import's id. By default it is the latest that stands.

    Returns
    -------
    str
        A sentence that says which import was undone.

    Raises
    ------
    WorkbenchError
        If there is no such import, or if what it brought has been edited since. Nothing is changed then.
    """
    with project.store.write() as session:
        latest_first = reversed(import_log.standing(session))
        record = next((record for record in latest_first if number in (None, record.id)), None)
        if record is None:
            raise WorkbenchError("There is no import to undo.")
        undoing.undo(session, record, layer=project.layer)
    return f"Undid the import of {record.title}."


def _column_title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _has_boxes(files: FilesToImport) -> bool:
    return any(
        tier.has_boxes and not r.is_scores
        for of_file in files.recordings
        for r in of_file
        for tier in r.tiers
    )


def _counts(plan: Plan) -> list[_VideoCounts]:
    rows = []
    for draft in plan.drafts.values():
        outcomes = [plan.outcomes[face] for face in draft.faces]
        rows.append(
            _VideoCounts(
                video=draft.video.name,
                new_faces=sum(
                    face.track is None and face.kind != TrackKind.OFF_SCREEN for face in draft.faces
                ),
                frames_newly_labelled=sum(outcome.added for outcome in outcomes),
                labelled_otherwise=sum(outcome.differing for outcome in outcomes),
                labelled_so_already=sum(outcome.agreeing for outcome in outcomes),
                frames_scored=sum(int((curve.scores.values >= 0).sum()) for curve in draft.curves),
            )
        )
    return rows


def _summary(plan: Plan) -> str:
    rows, choices = _counts(plan), plan.asking.choices
    faces, added, differing, agreeing, scored = (
        sum(getattr(row, name) for row in rows) for name in _VideoCounts._fields[1:]
    )
    kept = (choices.existing or choices.answers.get("existing")) == "keep"
    fate = "with other labels" if plan.open_questions else "kept as they were" if kept else "relabelled"
    methods = ", ".join(sorted({curve.method for draft in plan.drafts.values() for curve in draft.curves}))
    parts = [
        (added or not scored) and f"{many(added, 'frame')} labelled",
        differing and f"{differing:,} {fate}",
        agreeing and f"{agreeing:,} the same already",
        faces and many(faces, "new face"),
        scored and f"{many(scored, 'score')} as the method “{methods}”",
    ]
    blank = sum(
        bool(draft.curves) and not row.frames_scored
        for draft, row in zip(plan.drafts.values(), rows, strict=True)
    )
    return f"{many(len(rows) - blank, 'video')}: {', '.join(str(part) for part in parts if part)}."


def _passed_over(plan: Plan, files: FilesToImport) -> str:
    unseen = sum(draft.unseen_silence for draft in plan.drafts.values())
    missing = plan.left_out * (not plan.open_questions)
    return (
        bool(missing) * f" Left out, as not in the project: {many(missing, 'video')}."
        + bool(plan.too_short) * f" Too short to hold a frame: {many(plan.too_short, 'mark')}."
        + bool(unseen) * f" Not labelled, as silence out of view: {many(unseen, 'frame')}."
        + files.unread
    )
