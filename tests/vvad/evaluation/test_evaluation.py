import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.folds import assign_folds, group_numbers
from vvad.evaluation.metrics import measure
from vvad.evaluation.scoring import Judged, clips

items = st.tuples(
    st.integers(0, 12), st.none() | st.sampled_from("abcdefg"), st.integers(0, 3), st.integers(0, 3)
)


@given(st.lists(items.filter(lambda item: item[2] or item[3]), min_size=4, max_size=25), st.integers(0, 9))
def test_no_speaker_or_video_is_in_two_folds_and_training_has_both_classes(rows, seed):
    videos, speakers, *counts = zip(*rows, strict=True)
    counts, groups = np.array(counts).T, group_numbers(videos, speakers)
    assume(all(len(set(groups[counts[:, kind] > 0])) > 1 for kind in (0, 1)))
    folds = assign_folds(groups, counts, seed=seed)
    for fold in set(folds):
        for names in (np.array(videos), np.array(speakers)):
            assert set(names[folds == fold]) & set(names[folds != fold]) <= {None}
        assert counts[folds != fold].sum(axis=0).min() > 0


def test_unnamed_speakers_are_not_one_person():
    assert len(set(group_numbers([1, 2, 3], [None, None, None]))) == 3


@pytest.mark.parametrize(
    ("groups", "counts", "cause"),
    [([0, 0], [[5, 5], [5, 5]], "one speaker"), ([0, 1], [[5, 5], [5, 0]], "labelled speaking")],
)
def test_too_few_labels_are_named_as_the_cause(groups, counts, cause):
    with pytest.raises(NotEnoughLabelsError, match=cause):
        assign_folds(np.array(groups), np.array(counts), seed=0)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 10)), max_size=40))
def test_metrics_agree_with_scikit_learn(rows):
    truth, tenths = np.array([(0, 3), (1, 7), *rows]).T
    found, called = measure(truth, tenths / 10), tenths >= 5
    assert found["confusion"] == metrics.confusion_matrix(truth, called).tolist()
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        assert found[name] == pytest.approx(getattr(metrics, f"{name}_score")(truth, called))


def test_a_clip_is_a_video_with_one_label_or_else_a_segment():
    def part(video, track, start, truth, scores):
        return Judged(video, track, start, np.array(truth), np.array(scores))

    judged = [
        part(1, 1, 0, [1, 1, -1], [0.2, 0.4, 1]),
        part(1, 2, 3, [1], [0.9]),
        part(2, 3, 0, [0, 1], [0.1, 0.6]),
        part(2, 3, 2, [1, 0], [0.8, 0.3]),
        part(2, 4, 4, [0], [0.0]),
    ]
    truth, scores = clips(judged)
    assert sorted(zip(truth, scores.round(3), strict=True)) == [
        (0, 0.0),
        (0, 0.1),
        (0, 0.3),
        (1, 0.5),
        (1, 0.7),
    ]
