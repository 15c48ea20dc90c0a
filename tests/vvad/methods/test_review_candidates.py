import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vvad.methods.review_candidates import find_review_candidates


def found(truth, *rows, settled=""):
    """A character is a fifth of a second. Scores are in ninths."""
    scores = np.array([[int(digit) / 9 for digit in row] for row in rows])
    labels = np.array([".01".index(mark) - 1 for mark in truth], np.int8)
    looked = np.array([mark == "x" for mark in settled.ljust(len(truth))])
    ranked = sorted(
        find_review_candidates(scores, labels, looked, np.arange(len(truth) + 1) / 5),
        key=lambda doubt: -doubt.worth,
    )
    return [(doubt.start, doubt.stop, doubt.reason) for doubt in ranked]


def test_contradictions_come_before_disputes_and_those_before_uncertainty():
    assert found(
        "..........11111000001....",
        "4545499999999999999904099",
        "5454500000999999999904099",
    ) == [(15, 20, "contradicted"), (5, 10, "disputed"), (0, 5, "uncertain")]


def test_what_was_looked_at_is_not_asked_again():
    assert found("000000", "999999", settled="xxx") == [(3, 6, "contradicted")]


@given(
    st.lists(
        st.tuples(st.sampled_from(".01"), st.sampled_from("059"), st.sampled_from("059"), st.integers(1, 30)),
        min_size=1,
        max_size=8,
    )
)
def test_doubts_are_short_apart_and_of_one_label(runs):
    truth, *rows = ("".join(run[n] * run[3] for run in runs) for n in range(3))
    stretches = sorted(found(truth, *rows))
    assert all(b - a <= 10 and len(set(truth[a:b])) == 1 for a, b, _ in stretches)
    frames = [frame for a, b, _ in stretches for frame in range(a, b)]
    assert len(frames) == len(set(frames))
