from fractions import Fraction

import numpy as np
import pytest

from vvad.methods.decisions import confidence_of, segments_from_scores
from vvad.timeline import FrameClock
from vvad.tracks import Curve

CLOCK = FrameClock(np.arange(61), Fraction(1, 10))


def curve(drawing):
    values = np.array([{"S": 0.9, "n": 0.1, ".": np.nan}[letter] for letter in drawing], np.float32)
    return Curve(len(drawing) - len(drawing.lstrip(".")), values[len(drawing) - len(drawing.lstrip(".")) :])


def drawn(scores, length):
    letters = ["."] * length
    for segment in segments_from_scores(scores, CLOCK):
        letters[segment.start : segment.stop] = ("S" if segment.label == "speaking" else "n") * (
            segment.stop - segment.start
        )
    return "".join(letters)


def test_short_pauses_close_and_short_bursts_go():
    scores = curve("..SSSnnSSnnnnSnnn..SnnnS")
    assert drawn(scores, 24) == "..SSSSSSSnnnnnnnn..SnnnS"


def test_lips_without_their_voice_are_inaudible_and_each_label_has_its_own_confidence():
    heard, unheard = curve("..nnnSSSSnnnnnnnn"), curve("..nnnnnnnSSSSnnnn")
    both = Curve(2, heard.values, unheard.values / 1.5)
    segments = segments_from_scores(both, CLOCK)
    assert [(s.start, s.label) for s in segments] == [
        (2, "silent"),
        (5, "speaking"),
        (9, "inaudible"),
        (13, "silent"),
    ]
    assert [confidence_of(s, both) for s in segments[:3]] == pytest.approx([1 - 0.1 - 0.1 / 1.5, 0.9, 0.6])
