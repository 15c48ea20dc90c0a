from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vvad.timeline import FrameClock, Label, Origin, Segment, crop, erase, gaps, paint, runs, truth_of

LETTERS = {"S": Label.SPEAKING, "n": Label.SILENT, "m": Label.INAUDIBLE, "x": Label.IGNORE}
drawings = st.text("Snmx.", min_size=24, max_size=24)


def segments(drawing):
    cells = np.array(list(drawing))
    return sorted(Segment(a, b, label) for letter, label in LETTERS.items() for a, b in runs(cells == letter))


def test_painting_cuts_what_it_covers_and_joins_its_like():
    under_ = segments("SSSS..nnnnnn..SS")
    stroke = segments("....SSSS........")
    assert paint(under_, stroke) == segments("SSSSSSSSnnnn..SS")


def test_a_stroke_does_not_join_a_label_of_another_origin():
    imported = Segment(0, 4, Label.SPEAKING, "corpus", Origin.IMPORTED)
    assert paint([imported], [Segment(4, 6, Label.SPEAKING)]) == [imported, Segment(4, 6, Label.SPEAKING)]


@given(drawings, drawings)
def test_paint_agrees_with_painting_letter_by_letter(under, over):
    expected = "".join(a if b == "." else b for a, b in zip(under, over, strict=True))
    assert paint(segments(under), segments(over)) == segments(expected)


@given(drawings, st.integers(0, 23), st.integers(1, 24))
def test_crop_erase_and_gaps_agree_with_slicing(drawing, start, length):
    stop = min(start + length, 24)
    assert crop(segments(drawing), start, stop) == segments("." * start + drawing[start:stop])
    assert erase(segments(drawing), start, stop) == segments(
        drawing[:start] + "." * (stop - start) + drawing[stop:]
    )
    free = [frame for a, b in gaps(segments(drawing), start, stop) for frame in range(a, b)]
    assert free == [frame for frame in range(start, stop) if drawing[frame] == "."]


def test_unlabelled_and_ignored_frames_are_not_silent():
    assert truth_of(segments(".Snmx."), 0, 6).tolist() == [-1, 1, 0, 1, -1, -1]


@given(st.lists(st.integers(1, 5), min_size=1, max_size=20), st.integers(-2, 120), st.integers(0, 120))
def test_a_frame_belongs_to_an_interval_that_holds_its_middle(lengths, halves, more):
    base = Fraction(1001, 30000)
    ticks = np.cumsum([0, *lengths])
    start, end = base * halves / 2, base * (halves + more) / 2
    inside = [n for n in range(len(lengths)) if start <= base * int(ticks[n] + ticks[n + 1]) / 2 < end]
    assert list(range(*FrameClock(ticks, base).frames_between(start, end))) == inside


@pytest.mark.parametrize("ticks", [[0], [1, 2], [0, 2, 2]])
def test_a_clock_must_rise_from_zero(ticks):
    with pytest.raises(ValueError, match="clock"):
        FrameClock(np.array(ticks), Fraction(1, 25))
