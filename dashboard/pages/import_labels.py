"""The Library's view for importing labels and scores: what would change, what is open, and what can be undone."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from itertools import groupby
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.pages.widgets.job_progress import computed_by_job, job_panel
from dashboard.pages.widgets.links import thumbnail_address, typed_path
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.server.api.uploads import safe_name
from dashboard.workflows import importing, job_requests
from dashboard.workflows.importing import FilesToImport, Preview
from dashboard.workflows.imports.choices import AND, Choices, Question, people_in, person_answer, word_key
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.models import Import
from db.queries.catalogue import project_revision
from vvad.atomic import replacing
from vvad.errors import WorkbenchError
from vvad.formats.parsing.words import MEANINGS, folded
from vvad.formats.read_options import ReadOption
from vvad.formats.registry import FORMATS, READ_OPTIONS
from vvad.timeline import Label

_MOST_QUESTIONS = 12
_MOST_WORDS = 12
_MOST_FACES = 24
_PICTURE_WIDTH = 64
_PICTURE_GAP = 8
_MOST_FAULTS = 3
_ASKED = [option for option in READ_OPTIONS.values() if option.kind != "question"]
_FIELDS = {"--offset": "The file's time at which the video starts, in seconds"} | {
    option.flag: option.title for option in _ASKED
}
"""What stands on this page for each option that a message may name."""


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice of files and the earlier imports, and beside them what this import would change."""
    state = st.session_state
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Import labels or scores", width="stretch")
        st.button("Back to the videos", icon=":material/arrow_back:", on_click=st.query_params.clear)
    left, right = st.columns([2, 3], gap="large")
    with left:
        paths = _paths(project)
        choices = _choices() if paths else Choices()
        _history(project)
    with right:
        job_panel(jobs, "import")
        if jobs.active("import"):
            return
        if paths:
            try:
                _plan(project, jobs, paths, choices)
            except WorkbenchError as error:
                _complain(project, error)
        elif (job := jobs.ended(state.get("import-job", 0))) and job.outcome:
            st.success(escape_markdown(job.outcome), icon=":material/check:")
        else:
            kinds = ", ".join(kind.title for kind in FORMATS.values() if kind.suffixes)
            st.info(f"Choose files to see what they would change. The format is recognised: {kinds}.")


def _paths(project: Project) -> list[str]:
    round_ = st.session_state.get("import-job", 0)
    uploads = st.file_uploader("Files", accept_multiple_files=True, key=f"import-files-{round_}")
    typed = st.text_input("Or a file or folder on this machine", key=f"import-path-{round_}").strip()
    paths = [path] if typed and (path := typed_path(typed)) else []
    # Files uploaded together lie together, as a UEM must with its RTTM.
    together = hashlib.blake2b(
        " ".join(upload.file_id for upload in uploads).encode(), digest_size=8
    ).hexdigest()
    for upload in uploads:
        paths.append(project.cache / "imports" / together / safe_name(upload.name))
        if paths[-1] in paths[:-1]:
            paths[-1] = paths[-1].parent / str(len(paths)) / paths[-1].name
        if not paths[-1].exists():
            with replacing(paths[-1]) as draft:
                draft.write_bytes(upload.getbuffer())
    return list(map(str, paths))


def _complain(project: Project, error: WorkbenchError) -> None:
    """Show an error in the page's terms.

    The folder in which uploads are kept means nothing to their sender, and nor do the command's options.
    """
    message = re.sub(re.escape(str(project.cache / "imports")) + r".[0-9a-f]{16}.", "", str(error))
    message = re.sub(
        rf"(?<= )({'|'.join(_FIELDS)})\b", lambda flag: f"“{_FIELDS[flag[0]]}” under More", message
    )
    st.error(escape_markdown(message), icon=":material/error:")


def _choices() -> Choices:
    speech_text = st.checkbox("Any text means speaking, as in a transcript")
    gaps_silent = st.checkbox("Time that the file does not mark is silent")
    skip_missing = st.checkbox("Leave out videos that this project does not have")
    with st.expander("More"):
        return Choices(
            speech_text=speech_text,
            gaps_silent=gaps_silent,
            skip_missing=skip_missing,
            offset=st.number_input(_FIELDS["--offset"], -1e7, 1e7, 0.0, 1.0),
            **{option.name: _ask(option) for option in _ASKED},
        )


def _ask(option: ReadOption) -> Any:
    match option.kind:
        case "switch":
            return st.checkbox(option.title)
        case "rate":
            return st.number_input(option.title, 0.1, 1000.0, None)
        case "name":
            typed = st.text_input(option.title, option.default or "", placeholder=option.placeholder)
            return typed or option.default


@st.cache_resource(max_entries=1, show_spinner="Reading…")
def _read(paths: list[str], _choices: Choices, key: str) -> FilesToImport:
    return importing.read_files(paths, _choices)


@st.cache_resource(max_entries=4, show_spinner="Matching…")
def _preview(_project: Project, _files: FilesToImport, _choices: Choices, key: str) -> Preview:
    return importing.preview(_project, _files, _choices)


def _plan(project: Project, jobs: Jobs, paths: list[str], choices: Choices) -> None:
    inside = (
        file for path in map(Path, paths) for file in (path, *(path.rglob("*") if path.is_dir() else ()))
    )
    version = repr((paths, [file.stat().st_mtime_ns for file in inside], choices.reading))
    files = _read(paths, choices, version)
    decided: dict[str, dict[str, str]] = st.session_state.setdefault(
        f"import {paths}", {"answers": {}, "words": {}}
    )
    # The matches are only shown as chosen. What the job gets are the answers that were on the page.
    choices = replace(
        choices, answers=dict(decided["answers"]), words=dict(decided["words"]), accept_matches=True
    )
    with project.store.read() as session:
        version = repr((version, choices, project_revision(session)))
    preview = _preview(project, files, choices, version)
    if importing.has_lips(project, preview.unscored):
        _preview.clear()
        preview = _preview(project, files, choices, version)
    blamed = {key for fault in preview.faults for key in fault.keys}

    def remember(kind: str, name: str, key: str) -> None:
        decided[kind][name] = st.session_state[key]

    def choose(
        container: Any, kind: str, name: str, text: str, options: dict[str, str], value: str | None
    ) -> None:
        key, index = f"import {paths} {name} {value}", list(options).index(value) if value else None
        at_fault = (word_key(name) if kind == "words" else name) in blamed
        title = _title(text, at_fault=at_fault)
        container.selectbox(
            title, options, index, options.get, key, on_change=remember, args=(kind, name, key)
        )

    st.markdown(
        escape_markdown(
            f"Read as {', '.join(FORMATS[name].title for name in files.formats)}. {preview.summary}"
        )
    )
    with st.container():  # Always there, so that what follows keeps its place.
        if preview.unscored:
            # The request stays as it is while its videos get their scores, so that it is one job to cancel.
            if not set(preview.unscored) <= set(st.session_state.get("import-unscored", ())):
                st.session_state["import-unscored"] = preview.unscored
            request = job_requests.ScoreLips(st.session_state["import-unscored"])
            computed_by_job(jobs, "Matching voices to lips", request, done=False)
    questions = [question for question in preview.questions if not question.key.startswith("word ")]
    for faces, together in groupby(_in_sight(questions, blamed), lambda question: question.faces):
        _pictures(faces, abreast=_MOST_FACES)
        for question in together:
            if faces:
                _ask_whose(question, decided["answers"], at_fault=question.key in blamed)
            else:
                choose(st, "answers", question.key, question.text, dict(question.options), question.answer)
    grid, titles = st.grid(min_column_width=160), {meaning: meaning.capitalize() for meaning in MEANINGS}
    # A transcript's words all mean the same, and need no box each.
    listed = [
        (word, meaning, count)
        for word, meaning, count in preview.words
        if not (choices.speech_text or files.has_transcript)
        or meaning != Label.SPEAKING
        or folded(word) in decided["words"]
    ]
    listed.sort(key=lambda entry: (word_key(entry[0]) not in blamed, bool(entry[1])))
    words = {folded(word): (word, meaning) for word, meaning, _ in listed}
    for name, (word, meaning) in sorted(list(words.items())[:_MOST_WORDS]):
        choose(grid, "words", name, f"“{word[:30]}” means", titles, meaning)
    if len(words) > _MOST_WORDS:
        st.caption(
            f"And {len(words) - _MOST_WORDS:,} more words. If this is a transcript, tick the first box."
        )
    for fault in preview.faults[:_MOST_FAULTS]:
        _complain(project, fault.error)
    waiting = bool(preview.faults) or any(question.answer is None for question in preview.questions)
    matched = {question.key: question.answer or "" for question in questions if question.matched}
    if st.button(
        "Confirm and import" if matched else "Import",
        type="primary",
        disabled=waiting,
        help="Settle what is open first." if waiting else None,
    ):
        confirmed = replace(choices, answers=choices.answers | matched, accept_matches=False)
        st.session_state["import-job"] = jobs.submit(files.title, job_requests.ImportFiles(paths, confirmed))
        st.rerun()
    if len(table := preview.videos):
        st.dataframe(
            table.loc[:, table.astype(bool).any()], hide_index=True, height=min(38 + 35 * len(table), 280)
        )


def _in_sight(questions: list[Question], blamed: set[str]) -> list[Question]:
    """Return the questions to draw. Of many, those that the user has settled give way, and the rest come in pages."""
    if len(questions) <= _MOST_QUESTIONS:
        return questions
    wanted = [q for q in questions if q.answer is None or q.key in blamed or q.match]
    if len(wanted) <= _MOST_QUESTIONS:
        return wanted
    waiting = [n // _MOST_QUESTIONS + 1 for n, q in enumerate(wanted) if q.answer is None or q.key in blamed]
    if waiting:
        st.caption(f"{len(waiting):,} of {len(wanted):,} still to settle, the first on page {waiting[0]:,}.")
    page = st.pagination(math.ceil(len(wanted) / _MOST_QUESTIONS))
    return wanted[(page - 1) * _MOST_QUESTIONS : page * _MOST_QUESTIONS]


def _ask_whose(question: Question, answers: dict[str, str], *, at_fault: bool) -> None:
    """Draw the choice of one or several people, with their faces and with what the lips say."""
    key, people = f"import {question.key} {question.answer}", people_in(question.answer or "")

    def remember() -> None:
        # Only people can be chosen together. Otherwise the latest choice takes the place of the others.
        picked = st.session_state[key]
        answers[question.key] = AND.join(picked if people_in(AND.join(picked)) else picked[-1:])

    chosen = [person_answer([number]) for number in people] or [*filter(None, [question.answer])]
    with st.container(horizontal=True, wrap=False, border=True):
        with st.container(gap="xsmall"):
            title, options = _title(question.text, at_fault=at_fault), question.options
            st.multiselect(
                title,
                options,
                chosen,
                options.__getitem__,
                key,
                on_change=remember,
                select_all=False,
                placeholder="Choose a person",
                wrap=True,
            )
            if match := question.match:
                st.caption(escape_markdown(match.evidence if question.matched else str(match)))
        _pictures([face for face in question.faces if face[2] in people], abreast=3)


def _pictures(faces: Sequence[tuple[int, int, int]], *, abreast: int) -> None:
    if faces:
        width = min(len(faces), abreast) * (_PICTURE_WIDTH + _PICTURE_GAP)
        with st.container(horizontal=True, width=width, gap="xsmall"):
            for video, track, person in faces[:_MOST_FACES]:
                st.image(thumbnail_address(video, track=track), f"Person {person}", _PICTURE_WIDTH)


def _title(text: str, *, at_fault: bool) -> str:
    return f":red[:material/error: {escape_markdown(text)}]" if at_fault else escape_markdown(text)


def _history(project: Project) -> None:
    @st.dialog("Undo this import?")
    def confirm(record: Import) -> None:
        st.write(escape_markdown(f"{record.title}. {record.summary}"))
        st.write("What only this import brought is deleted. What later imports also brought stays.")
        if st.button("Undo the import", type="primary", key=f"confirm-undo-{record.id}"):
            try:
                st.session_state["import-undone"] = importing.undo_import(project, record.id)
            except WorkbenchError as error:
                st.error(escape_markdown(str(error)))
            else:
                st.session_state["import-job"] = -record.id
                st.rerun()

    if outcome := st.session_state.pop("import-undone", None):
        st.toast(escape_markdown(outcome))
    for record in importing.standing_imports(project)[:20]:
        made = record.made.replace(tzinfo=UTC).astimezone()
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", border=True):
            st.caption(
                escape_markdown(f"{record.title}, {made:%Y-%m-%d %H:%M}. {record.summary}"), width="stretch"
            )
            if st.button("Undo…", key=f"undo-import-{record.id}"):
                confirm(record)
