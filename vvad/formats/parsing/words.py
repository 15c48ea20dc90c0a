"""From a file's own words to our labels."""

import re
from collections.abc import Mapping
from functools import lru_cache

from vvad.timeline import Label

UNLABELLED = "unlabelled"
"""The meaning of a word whose frames are to be left alone."""
MEANINGS = (*map(str, Label), UNLABELLED)
NO_TEXT = "(no text)"
"""Stands for the word of a region that was marked without one."""

_SYNONYMS = {
    Label.SPEAKING: "speech speak speaks talking talk voice sounding speakingaudible speakingandaudible 1 true yes",
    Label.SILENT: "silence sil sp pause notspeaking nonspeaking nonspeech nospeech 0 false no",
    Label.INAUDIBLE: "speakingnotaudible speakingbutnotaudible mouthing",
    Label.IGNORE: "ignored",
    UNLABELLED: "unlabeled",
}
_KNOWN = {word: str(meaning) for meaning, words in _SYNONYMS.items() for word in (meaning, *words.split())}
_ALIGNERS_SILENCE = {"sil", "sp", "<sil>", "<eps>"}
_ANSWERS = {"yes", "no", "true", "false", "0", "1"}
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|[♪♫\s]+")
"""How subtitles and Whisper describe music and noises."""
_SHARE_OF_LABELS = 0.1
"""No transcript has this share of entries that are just “silent”, “speech” and the like."""


def folded(word: str) -> str:
    """Return the word as it is compared: in lower case, and with single spaces."""
    return " ".join(word.casefold().split())


@lru_cache(1024)
def known_meaning(word: str) -> str | None:
    """Return the one of `MEANINGS` that a usual word such as “speech” or “sil” has, or None."""
    bare = re.sub(r"(?<=\w)[\s_-]|\.0$", "", folded(word))
    return _KNOWN.get(bare)


def has_labels(counts: Mapping[str, int], *, answers: bool = True) -> bool:
    """Return whether many of a tier's entries, counted by word, are labels. `answers` counts “no” and “1” too."""
    spoken = _ALIGNERS_SILENCE | (set() if answers else _ANSWERS)
    labels = sum(n for word, n in counts.items() if known_meaning(word) and folded(word) not in spoken)
    return labels >= _SHARE_OF_LABELS * sum(counts.values())


def meanings(
    counts: Mapping[str, int], chosen: Mapping[str, str], *, speech_text: bool
) -> dict[str, str | None]:
    """Return, for each of a tier's words, one of `MEANINGS`, or None if the user must say.

    In a transcript, “no” and a rare “silence” are things that somebody said.

    `chosen` holds the user's own meanings, by `folded` word. With `speech_text`, the words are a transcript.
    """
    labelled = has_labels(counts, answers=False)

    def usual(word: str) -> str | None:
        if not speech_text or (labelled and known_meaning(word) and folded(word) not in _ANSWERS):
            return known_meaning(word)
        if folded(word) in _ALIGNERS_SILENCE:
            return Label.SILENT
        return UNLABELLED if word != NO_TEXT and _SOUND.fullmatch(word) else Label.SPEAKING

    return {word: chosen.get(folded(word)) or usual(word) for word in counts}
