"""Wordless speech: syllables that move a mouth and make a vowel sound together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.signal import iirpeak, lfilter, sawtooth

# The first two formants in hertz, then how open and how wide the mouth is.
_VOWELS = (
    (730, 1090, 1.0, 0.2),
    (530, 1840, 0.7, 0.7),
    (300, 2250, 0.45, 1.0),
    (570, 840, 0.8, -0.8),
    (320, 870, 0.5, -1.0),
)


@dataclass(frozen=True)
class Syllable:
    """One vowel, by its place in the table of vowels, from `start` to `end` in seconds."""

    start: float
    end: float
    vowel: int


def syllables(turns: list[tuple[float, float]], random: np.random.Generator) -> list[Syllable]:
    """Fill each turn exactly with random syllables, about five a second."""
    said = []
    for start, end in turns:
        lengths = random.uniform(0.7, 1.3, max(round((end - start) * 5), 1))
        edges = start + (end - start) * np.cumsum([0, *lengths]) / lengths.sum()
        said += [
            Syllable(edges[i], edges[i + 1], int(random.integers(len(_VOWELS)))) for i in range(len(lengths))
        ]
    return said


def mouth_at(said: list[Syllable], time: float) -> tuple[float, float]:
    """Return how open the mouth is at this time, from 0 to 1, and how wide, from −1 to 1."""
    for syllable in said:
        if syllable.start <= time < syllable.end:
            swell = 0.15 + 0.85 * np.sin(np.pi * (time - syllable.start) / (syllable.end - syllable.start))
            return swell * _VOWELS[syllable.vowel][2], swell * _VOWELS[syllable.vowel][3]
    return 0, 0


def voice(said: list[Syllable], pitch: float, seconds: float, rate: int) -> NDArray[np.float64]:
    """Return the sound of the syllables, as `seconds` of mono samples at `rate`. `pitch` is in hertz."""
    times = np.arange(round(seconds * rate)) / rate
    melody = pitch * (1 + 0.12 * np.sin(2.3 * times) + 0.06 * np.sin(11 * times))
    buzz = sawtooth(2 * np.pi * np.cumsum(melody) / rate)
    sound = np.zeros(len(times))
    for syllable in said:
        part = slice(round(syllable.start * rate), round(syllable.end * rate))
        formants = (*_VOWELS[syllable.vowel][:2], 2700)
        vowel = sum(lfilter(*iirpeak(hertz, hertz / 110, rate), buzz[part]) for hertz in formants)
        sound[part] = 0.9 * vowel * np.sin(np.linspace(0, np.pi, len(buzz[part]))) ** 0.7
    return sound
