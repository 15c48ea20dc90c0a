"""What a user can decide about an import, and the questions that a file leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from vvad.errors import BadFileError, WorkbenchError
from vvad.formats.parsing.incoming import ReadOptions, Recording, Tier
from vvad.formats.parsing.words import folded

SKIP = "skip"


@dataclass(frozen=True)
class Choices:
    """Plain values, so that a job can store them."""

    format: str | None = None
    video: str | None = None
    """The video that the files are about, or, of a file about many, the one to take."""
    skip_missing: bool = False
    tiers: dict[str, str] = field(default_factory=dict)
    """Only these tiers, each for a face's number, "off-screen", or "" for whichever face fits."""
    face: str | None = None
    """The face of every tier that `tiers` gives none."""
    words: dict[str, str] = field(default_factory=dict)
    """A label, or "unlabelled", for any of the files' words."""
    speech_text: bool = False
    gaps_silent: bool = False
    existing: Literal["replace", "keep"] | None = None
    """What happens where the project's labels say otherwise."""
    offset: float = 0
    master_offset: Literal["added", "not-added"] | None = None
    """Whether ELAN added its first medium's offset to the times of a tab-delimited export."""
    frame_rate: float | None = None
    name: str | None = None
    """Of the method that a score table becomes; by default the file's."""
    score_column: str = "score"
    logits: bool = False
    answers: dict[str, str] = field(default_factory=dict)
    """By `Question.key`."""

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            Fraction(str(self.frame_rate)) if self.frame_rate else None, self.score_column, self.logits
        )


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: Mapping[str, str]
    """Titles by answer."""
    flags: str
    """How to answer on the command line."""
    answer: str | None
    faces: Sequence[tuple[int, int, int]] = ()
    """To show with it: the video's id, and each face's track id and number."""


@dataclass(frozen=True)
class Fault:
    """Something that keeps the files from being imported as things stand."""

    error: BadFileError
    keys: Sequence[str] = ()
    """Of the questions whose answers led to it."""
    flags: str = ""
    """How to mend it on the command line."""

    def for_terminal(self) -> BadFileError:
        return BadFileError(self.error.path, self.error.reason + (self.flags and f". {self.flags}"))


class OpenQuestionsError(WorkbenchError):
    """Nothing was imported."""

    def __init__(self, questions: list[Question]) -> None:
        super().__init__(questions)
        self.questions = questions

    def __str__(self) -> str:
        first, more = self.questions[0], len(self.questions) - 1
        return (
            f"{first.text} {first.flags}" + bool(more) * f" ({more:,} more to settle; --dry-run lists them.)"
        )


@dataclass
class Questionnaire:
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
    ) -> str | None:
        """The answer, if the user has given one."""
        answer = self.choices.answers.get(key)
        answer = answer if answer in options else None
        self.questions.setdefault(key, Question(key, text, options, flags, answer, faces))
        return answer


def video_key(recording: Recording) -> str:
    """Return the key of the question which video a recording is about."""
    return f"video {recording.path} {recording.name}"


def origin_key(recording: Recording) -> str:
    """Return the key of the question which of a recording's linked videos it is laid on."""
    return f"origin {recording.path} {recording.name}"


def face_key(recording: Recording, tier: Tier) -> str:
    """Return the key of the question which face a tier is about."""
    return f"face {recording.path} {recording.name} {tier.name}"


def word_key(word: str) -> str:
    """Return the key of the question what a word means."""
    return f"word {folded(word)}"
