"""The options that formats take when they write. Command-line flags and the page's widgets follow from these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

REGION_SIZES = {"face": (195, 315), "mouth": (128, 96), "lips": (96, 96)}
"""What can be cut out for a clip, and its usual width and height."""


@dataclass(frozen=True)
class Option:
    """How a user is asked for the field `name` of `WriteOptions`."""

    name: str
    kind: Literal["switch", "choice", "size", "seconds", "method"]
    title: str
    help: str
    choices: tuple[str, ...] = ()
    """The first is the default."""
    usual: Callable[[Mapping[str, Any]], Any] = lambda earlier: None
    """The value that holds if none is given, from those of the options before it."""
    not_with: str | None = None
    """An earlier option that rules this one out."""
    cuts_video: bool = False
    """Whether setting it makes the format cut pictures and sound out of the videos."""

    @property
    def flag(self) -> str:
        """Return its spelling on the command line."""
        return f"--{self.name.replace('_', '-')}"


FRAMES_OPTIONS = (Option("parquet", "switch", "Parquet, in place of CSV", "writes frames.parquet"),)
AVA_OPTIONS = (
    Option(
        "crops",
        "switch",
        "With face crops and WAV files",
        "also the layout that TalkNet and LR-ASD train on",
        cuts_video=True,
    ),
    Option(
        "scores", "method", "With predictions of", "also this method's predictions, for the official scorer"
    ),
)
CLIP_OPTIONS = (
    Option(
        "region",
        "choice",
        "Region",
        "what is cut out; lips are for lip reading, aligned to a mean face at 25 frames a second",
        tuple(REGION_SIZES),
    ),
    Option(
        "size",
        "size",
        "Size",
        f"in pixels; by default {', '.join(f'{w}x{h} for {name}' for name, (w, h) in REGION_SIZES.items())}",
        usual=lambda earlier: REGION_SIZES[earlier["region"]],
    ),
    Option("window", "seconds", "Seconds each", "cuts equal clips, instead of one for each segment"),
    Option("min_length", "seconds", "At least, seconds", "leaves out shorter clips", not_with="window"),
    Option("padding", "seconds", "Padding, seconds", "added before and after speech", not_with="window"),
    Option(
        "skip_overlap",
        "switch",
        "Leave out overlapped speech",
        "leaves out the frames of speech in which someone else is labelled speaking",
    ),
    Option(
        "correct_sync",
        "switch",
        "Move the sound into step",
        "finds how late each video's sound is, and corrects that in its clips",
    ),
)
