import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vvad.methods.review_candidates import OF_ACCEPTED_LABELS, find_review_candidates, overlapping_speech
from vvad.timeline import Segment


def found(truth, *rows, settled="", accepted="", overlapping=""):
    """A character is a fifth of a second. Scores are in ninths, and a space is none."""
    scores = np.array([[int(digit) / 9 if digit != " " else np.nan for digit in row] for row in rows])
    labels = np.array([".01".index(mark) - 1 for mark in truth], np.int8)
    masks = {
        name: np.array([mark == "x" for mark in marks.ljust(len(truth))])
        for name, marks in {"settled": settled, "accepted": accepted, "overlapping": overlapping}.items()
    }
    ranked = sorted(
        find_review_candidates(scores, labels, np.arange(len(truth) + 1) / 5, **masks),
        key=lambda doubt: -doubt.worth,
    )
    return [(doubt.start, doubt.stop, doubt.reason) for doubt in ranked]


def test_contradictions_come_before_disputes_and_those_before_uncertainty():
    assert found(
        "..........11111000001....",
        "4545499999999999999904099",
        "5454500000999999999904099",
    ) == [
        (15, 20, "contradicted"),
        (5, 10, "disputed"),
        (0, 5, "uncertain"),
        (21, 23, "left"),
        (23, 25, "left"),
    ]


def test_what_was_looked_at_is_not_asked_again():
    assert found("000000", "999999", settled="xxx") == [(3, 6, "contradicted")]


def test_all_that_is_unlabelled_comes_up_as_it_is_suggested_with_the_least_sure_first():
    assert found(
        "11.......00..",
        "9977700000   ",
    ) == [(2, 5, "left"), (5, 9, "left")]  # fmt: skip


@pytest.mark.parametrize(
    ("truth", "scores", "overlapping", "expected"),
    [
        ("0001000", "0009000", "       ", [(3, 4, "flicker")]),
        ("1110111", "9990999", "       ", [(3, 4, "flicker")]),
        ("0011100", "0099900", "       ", []),
        ("1000000", "9000000", "       ", []),
        ("0011100", "0077700", "       ", [(2, 5, "weak")]),
        ("1" * 12, "999995599999", "    ", [(5, 7, "weak")]),
        ("1111111", "9999999", " xxx   ", [(1, 4, "overlap")]),
        ("1111111", "9999999", "      x", []),
    ],
)
def test_accepted_labels_that_look_wrong_come_up_once_and_drawn_ones_never(
    truth, scores, overlapping, expected
):
    every = "x" * len(truth)
    assert found(truth, scores, accepted=every, overlapping=overlapping) == expected
    assert found(truth, scores, overlapping=overlapping) == []
    decided = "".join("x" if any(a <= n < b for a, b, _ in expected) else " " for n in range(len(truth)))
    assert found(truth, scores, accepted=every, overlapping=overlapping, settled=decided) == []


def test_one_person_on_two_tracks_is_not_two_people_and_nor_is_unheard_speech():
    labels = [(1, 0, 4, "speaking"), (1, 2, 6, "speaking"), (2, 5, 8, "speaking"), (3, 0, 9, "inaudible")]
    overlap = overlapping_speech(((person, Segment(*segment)) for person, *segment in labels), 9)
    assert np.flatnonzero(overlap).tolist() == [5]


def marks(*choices):
    return st.tuples(*map(st.sampled_from, choices), st.integers(1, 14))


@given(st.lists(marks(".01", "0579 ", "0259", "x ", "x ", "x  "), min_size=1, max_size=8))
def test_doubts_are_short_apart_and_of_one_label_and_miss_no_unlabelled_frame(runs):
    truth, *rows, accepted, overlapping, settled = (
        "".join(run[n] * run[6] for run in runs) for n in range(6)
    )
    stretches = sorted(found(truth, *rows, accepted=accepted, overlapping=overlapping, settled=settled))
    assert all(b - a <= 10 and len(set(truth[a:b])) == 1 for a, b, _ in stretches)
    frames = [frame for a, b, _ in stretches for frame in range(a, b)]
    assert len(frames) == len(set(frames))
    open_frames = {n for n in range(len(truth)) if settled[n] == " " and rows[0][n] != " "}
    assert {n for n in open_frames if truth[n] == "."} <= set(frames) <= open_frames
    assert all(" " not in accepted[a:b] for a, b, why in stretches if why in OF_ACCEPTED_LABELS)
