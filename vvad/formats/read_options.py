"""The options that formats take when they read. Command-line flags and the page's widgets follow from these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

USUAL_SCORE_COLUMN = "score"


@dataclass(frozen=True)
class ReadOption:
    """How a user is asked for the field `name` of an import's choices.

    Files are recognised only as they are read, so every format's options are on offer together. A page has no
    widget for a `question`, which is put only if a file leaves it open.
    """

    name: str
    kind: Literal["switch", "rate", "name", "question"]
    title: str
    help: str
    default: str | None = None
    placeholder: str | None = None
    """What an empty field stands for."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """The titles of a question's answers, by their spelling on the command line."""

    @property
    def flag(self) -> str:
        """Return its spelling on the command line."""
        return f"--{self.name.replace('_', '-')}"


FRAME_RATE = ReadOption(
    "frame_rate", "rate", "Label Studio's frame rate", "the rate that Label Studio was configured with"
)
SCORE_OPTIONS = (
    ReadOption(
        "name",
        "name",
        "Name for a score table",
        "of the method that a score table becomes (default: the file's)",
        placeholder="The file's",
    ),
    ReadOption(
        "score_column", "name", "Column of scores", "the column that holds the scores", USUAL_SCORE_COLUMN
    ),
    ReadOption("logits", "switch", "The scores are logits", "the scores are logits, not from 0 to 1"),
)
MASTER_OFFSET = ReadOption(
    "master_offset",
    "question",
    "Was that added to its times when it was exported?",
    "whether ELAN added its master media's offset to the times of a tab-delimited export",
    answers={
        "added": "Yes, “Add master media time offset” was ticked",
        "not-added": "No, they are the times that ELAN shows",
    },
)
