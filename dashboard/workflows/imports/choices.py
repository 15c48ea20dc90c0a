"""What a user can decide about an import, and the questions that a file leaves open."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from vvad.errors import BadFileError, WorkbenchError
from vvad.formats.parsing.incoming import ReadOptions, Recording, Tier
from vvad.formats.parsing.words import folded
from vvad.formats.read_options import USUAL_SCORE_COLUMN

SKIP = "skip"
AND = "+"
"""Joins the people of one answer."""

_PERSON = re.compile(r"person[ _-]?(\d{1,9})", re.IGNORECASE)
_MOST_MATCHES = 40


@dataclass(frozen=True)
class Choices:
    """What a user decides about an import. The fields are plain values, so that a job can store them.

    Parameters
    ----------
    format : str, optional
        The files' format. By default it is recognised from their content.
    video : str, optional
        The video that the files are about, or, of a file about many, the one to take.
    skip_missing : bool, default False
        Whether to leave out videos that the project does not have.
    tiers : dict of str, optional
        Only these tiers are taken, each for a person such as "person2" or "person2+person7", a face's number,
        "off-screen", or "" for whoever fits. A tier that is given "skip" is left out.
    face : str, optional
        The person or face of every tier that `tiers` gives none.
    words : dict of str, optional
        A label, or "unlabelled", for any of the files' words.
    speech_text : bool, default False
        Whether any text means speaking, as in a transcript.
    gaps_silent : bool, default False
        Whether time that the files do not mark is silent, and not unlabelled.
    existing : "replace" or "keep", optional
        What happens where the project's labels say otherwise.
    offset : float, default 0
        The file's time, in seconds, at which the video starts.
    master_offset : "added" or "not-added", optional
        Whether ELAN added its first medium's offset to the times of a tab-delimited export.
    frame_rate : float, optional
        The rate that Label Studio was configured with.
    name : str, optional
        The name of the method that a score table becomes. By default it is the file's.
    score_column : str, default "score"
        The column that holds the scores.
    logits : bool, default False
        Whether the scores are logits, and not from 0 to 1.
    answers : dict of str, optional
        Answers to the import's questions, by `Question.key`.
    accept_matches : bool, default False
        Whether voices go to the people whom the lips surely match them to. Then `tiers` only corrects or adds to
        the matches, and the tiers that it does not name are taken too.
    """

    format: str | None = None
    video: str | None = None
    skip_missing: bool = False
    tiers: dict[str, str] = field(default_factory=dict)
    face: str | None = None
    words: dict[str, str] = field(default_factory=dict)
    speech_text: bool = False
    gaps_silent: bool = False
    existing: Literal["replace", "keep"] | None = None
    offset: float = 0
    master_offset: Literal["added", "not-added"] | None = None
    frame_rate: float | None = None
    name: str | None = None
    score_column: str = USUAL_SCORE_COLUMN
    logits: bool = False
    answers: dict[str, str] = field(default_factory=dict)
    accept_matches: bool = False

    @property
    def reading(self) -> ReadOptions:
        """Return the choices that a format needs while it reads a file."""
        return ReadOptions(
            Fraction(str(self.frame_rate)) if self.frame_rate else None, self.score_column, self.logits
        )


@dataclass(frozen=True)
class Match:
    """What the lips say of whose a tier is."""

    answer: str | None
    """None if they leave it in doubt."""
    heading: str
    """Names the tier, and that answer."""
    evidence: str

    def __str__(self) -> str:
        return f"{self.heading}. {self.evidence}"


@dataclass(frozen=True)
class Question:
    """Something that the files leave open, with the answers on offer and the user's, if there is one yet."""

    key: str
    text: str
    options: Mapping[str, str]
    """Titles by answer."""
    flags: str
    """How to answer on the command line."""
    answer: str | None
    faces: Sequence[tuple[int, int, int]] = ()
    """To show with it: the video's id, and for each person a track's id and their number."""
    match: Match | None = None

    @property
    def matched(self) -> bool:
        """Say whether the answer is the one that the lips gave."""
        return self.match is not None and self.answer is not None and self.answer == self.match.answer


@dataclass(frozen=True)
class Fault:
    """Something that keeps the files from being imported as things stand."""

    error: BadFileError
    keys: Sequence[str] = ()
    """Of the questions whose answers led to it."""
    flags: str = ""
    """How to mend it on the command line."""

    def for_terminal(self) -> BadFileError:
        """Return the error, with the flags that would mend it added to its message."""
        return BadFileError(self.error.path, self.error.reason + (self.flags and f". {self.flags}"))


class OpenQuestionsError(WorkbenchError):
    """Nothing was imported, because the files leave these `questions` open."""

    def __init__(self, questions: list[Question]) -> None:
        super().__init__(questions)
        self.questions = questions

    def __str__(self) -> str:
        first, more = self.questions[0], len(self.questions) - 1
        rest = bool(more) * f" ({more:,} more to settle; --dry-run lists them.)"
        return "\n".join([f"{first.text} {first.flags}{rest}", *match_lines(self.questions)])


@dataclass
class Questionnaire:
    """The user's choices, and the questions and faults that come up while an import is planned."""

    choices: Choices
    questions: dict[str, Question] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    """Planning goes on after one, so that the questions are all there to be answered differently."""

    def ask(
        self,
        key: str,
        text: str,
        options: Mapping[str, str],
        flags: str,
        faces: Sequence[tuple[int, int, int]] = (),
        match: Match | None = None,
    ) -> str | None:
        """Note a question, and return the user's answer, or None if they have not chosen among the options.

        The arguments are the fields of `Question`. Several people may be chosen at once.
        """
        answer = self.choices.answers.get(
            key, match.answer if match and self.choices.accept_matches else None
        )
        people = people_in(answer or "")
        if answer not in options and not (people and all(person_answer([n]) in options for n in people)):
            answer = None
        self.questions.setdefault(key, Question(key, text, options, flags, answer, faces, match))
        return answer


def person_answer(people: Iterable[int]) -> str:
    """Return the answer that stands for the people with these numbers."""
    return AND.join(f"person{number}" for number in people)


def people_in(answer: str) -> list[int]:
    """Undo `person_answer`. The list is empty for any other kind of answer."""
    found = [_PERSON.fullmatch(part.strip()) for part in answer.split(AND)]
    return list(dict.fromkeys(int(person[1]) for person in found if person)) if all(found) else []


def match_lines(questions: Sequence[Question]) -> list[str]:
    """Return, for a terminal, what the lips say to these questions, and how to accept that where it is still open."""
    heard = [question for question in questions if question.match]
    lines = [f"  {question.match}" for question in heard[:_MOST_MATCHES]]
    if len(heard) > _MOST_MATCHES:
        lines.append(f"  And {len(heard) - _MOST_MATCHES:,} more.")
    if any(question.match and question.match.answer and not question.answer for question in heard):
        lines.append("Pass --accept-matches to take these matches, with --tier for any other.")
    return ["By the lips:", *lines] if lines else []


def video_key(recording: Recording) -> str:
    """Return the key of the question which video a recording is about."""
    return f"video {recording.path} {recording.name}"


def origin_key(recording: Recording) -> str:
    """Return the key of the question which of a recording's linked videos it is laid on."""
    return f"origin {recording.path} {recording.name}"


def face_key(recording: Recording, tier: Tier) -> str:
    """Return the key of the question whose a tier is."""
    return f"face {recording.path} {recording.name} {tier.name}"


def word_key(word: str) -> str:
    """Return the key of the question what a word means."""
    return f"word {folded(word)}"
