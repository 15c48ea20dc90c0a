from fractions import Fraction

import numpy as np

from vvad.methods.decisions import segments_from_scores
from vvad.methods.voice import attribute_voice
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


def test_a_voice_goes_to_the_face_whose_lips_agree_or_off_screen():
    voice = curve("nnnSSSSSnnnSSSSSnnnSSSSSnnn").values
    first = curve("nnnSSSSSnnnnnnnnnnnnnnnnSSS")
    other = curve(".....nnnnnnSSSSSnnnnnnnnn..")
    faces, unseen = attribute_voice(voice, {1: first, 2: other}, CLOCK)
    assert drawn(faces[1], 27) == "nnnSSSSSnnnnnnnnnnnnnnnnnnn"
    assert drawn(faces[2], 27) == ".....nnnnnnSSSSSnnnnnnnnn.."
    assert drawn(unseen, 27) == "...................SSSSS..."
