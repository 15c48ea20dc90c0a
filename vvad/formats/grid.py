"""GRID word alignments: lines of `start end word`, in 1/25000 s."""

import re
from fractions import Fraction
from pathlib import Path
from unicodedata import normalize

from vvad.errors import BadFileError
from vvad.formats.parsing.text import read_text
from vvad.timeline import FrameClock, Label, Origin, Segment, paint

SUFFIX = ".align"

_UNITS = 25_000
_SILENCES = {"sil", "sp"}
_MOST_BYTES = 16 << 20
_SEPARATORS = re.compile(r"\s*[;\t|]\s*|\s*,\s*|\s+")
_NUMBER = re.compile(r"\d{1,12}(\.\d{1,12})?([eE]\+?\d{1,2})?", re.ASCII)
_LOOKS_NUMERIC = re.compile(r"[-+−]?[\d.]+([eE][-+]?\d+)?")
_OVERRUN_SECONDS = Fraction(1, 2)


def alignment_folders(video: Path) -> list[Path]:
    """Return the folders in which a video's alignment may lie.

    Names repeat across speakers, so the speaker's counts.
    """
    speaker = video.parent
    above = list(speaker.parents)[:2]
    trees = [root / tree / speaker.name for root in above for tree in ("alignments", "align")]
    return [speaker, speaker / "align", *trees, *(tree / "align" for tree in trees)]


def read_alignment(path: Path, clock: FrameClock, lead: Fraction = Fraction(0)) -> list[Segment]:
    """Read a GRID alignment as labels. Words become speaking, and `sil` and `sp` become silent.

    Parameters
    ----------
    path : Path
        The `.align` file.
    clock : FrameClock
        The times of the video's frames, which is `TrackedVideo.video.clock`.
    lead : Fraction, default 0
        The sound's time at the first frame, in seconds.

    Returns
    -------
    list of Segment
        The segments in order, in frames.
    """
    words = [(start - lead, end - lead, word) for start, end, word in _words(path)]
    if words[-1][1] > Fraction(clock.duration) + _OVERRUN_SECONDS:
        raise BadFileError(
            path, f"it runs to {float(words[-1][1]):.2f} s, but its video ends at {clock.duration:.2f} s"
        )
    strokes = []
    for index, (start, end, word) in enumerate(words):
        first, stop = clock.frames_between(start, end)
        silent = word.casefold() in _SILENCES
        # The corpus's closing silence ends in the middle of the last frame.
        if silent and index == len(words) - 1 and clock.duration - end < _OVERRUN_SECONDS:
            stop = len(clock)
        if first < stop:
            strokes.append(
                Segment(
                    first, stop, Label.SILENT if silent else Label.SPEAKING, "GRID alignment", Origin.IMPORTED
                )
            )
    if not strokes:
        raise BadFileError(path, "its words cover no frame; times must be in 1/25000 s")
    return paint([], strokes)


def _words(path: Path) -> list[tuple[Fraction, Fraction, str]]:
    words: list[tuple[Fraction, Fraction, str]] = []
    above: list[str] = []
    for number, line in enumerate(normalize("NFKC", read_text(path, _MOST_BYTES)).splitlines(), 1):
        fields = [field for part in _SEPARATORS.split(line) if (field := part.strip("\"'`"))]
        if not fields or (words and fields[0] == "#"):
            continue
        if not words and not _LOOKS_NUMERIC.fullmatch(fields[0]):
            above = fields  # A title or a header.
            continue
        if len(fields) != 3 or not all(
            _NUMBER.fullmatch(f) and Fraction(f).denominator == 1 for f in fields[:2]
        ):
            raise BadFileError(
                path, f"line {number} is not “start end word” in whole units of 1/25000 s: {line[:60]!r}"
            )
        start, end = (Fraction(field) / _UNITS for field in fields[:2])
        if not words and start and fields[0] in above:
            raise BadFileError(
                path, f"the line above line {number} ends where it starts, but has no start time"
            )
        if end < start or (words and start < words[-1][1]):
            raise BadFileError(path, f"line {number} goes back in time")
        words.append((start, end, "".join(filter(str.isalnum, fields[2]))))
    if not words:
        raise BadFileError(path, "it holds no “start end word” lines")
    return words
