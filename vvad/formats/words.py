"""From a file's own words to our labels."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from vvad.timeline import Label

UNLABELLED = "unlabelled"
"""The meaning of a word whose frames are to be left alone."""
MEANINGS = (*map(str, Label), UNLABELLED)

_SYNONYMS = {
    Label.SPEAKING: "speech speak speaks talking talk voice sounding speakingaudible speakingandaudible 1 true yes",
    Label.SILENT: "silence sil sp pause notspeaking nonspeaking nonspeech nospeech 0 false no",
    Label.INAUDIBLE: "speakingnotaudible speakingbutnotaudible mouthing",
    Label.IGNORE: "ignored",
    UNLABELLED: "unlabeled",
}
_KNOWN = {word: str(meaning) for meaning, words in _SYNONYMS.items() for word in (meaning, *words.split())}
_ALIGNERS_SILENCE = {"sil", "sp", "<sil>", "<eps>"}


def folded(word: str) -> str:
    return " ".join(word.casefold().split())


@lru_cache(1024)
def known_meaning(word: str) -> str | None:
    bare = re.sub(r"(?<=\w)[\s_-]|\.0$", "", folded(word))
    return _KNOWN.get(bare)


def meanings(words: Collection[str], given: Mapping[str, str], *, speech_text: bool) -> dict[str, str | None]:
    """For each of a tier's words one of `MEANINGS`, or None if the user must say. `given` is by `folded` word.

    In a transcript, “no” and “silence” are things that somebody said. A tier of our labels alone is no transcript.
    """
    transcript = speech_text and not all(folded(word) in MEANINGS for word in words)

    def usual(word: str) -> str | None:
        if transcript:
            return Label.SILENT if folded(word) in _ALIGNERS_SILENCE else Label.SPEAKING
        return known_meaning(word)

    return {word: given.get(folded(word)) or usual(word) for word in words}
