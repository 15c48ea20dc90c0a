from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import (
    DetectionAccuracy,
    DetectionPrecision,
    DetectionPrecisionRecallFMeasure,
    DetectionRecall,
)
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from vvad.errors import NotEnoughLabelsError
from vvad.evaluation.boundaries import ScoredStretch, boundary_f1, boundary_figures, outside_collar
from vvad.evaluation.folds import assign_folds
from vvad.evaluation.intervals import RESAMPLES, bootstrap
from vvad.evaluation.metrics import confusion, measure, operating_points, sweep
from vvad.evaluation.protocols import divide, independence
from vvad.evaluation.scoring import cases, joined, results_of
from vvad.groups import group_numbers
from vvad.samples import Listing
from vvad.timeline import runs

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
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, tenths))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(truth, tenths))
    assert (found["miss_rate"], found["false_alarm_rate"]) == pytest.approx(
        (np.mean(~called[truth == 1]), np.mean(called[truth == 0]))
    )
    assert sweep(truth, tenths).tolist() == [
        confusion(truth, tenths, t).tolist() for t in (11, *sorted(set(tenths), reverse=True))
    ]
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        assert found[name] == pytest.approx(getattr(metrics, f"{name}_score")(truth, called))


def test_a_clip_is_a_video_with_one_label_or_else_a_segment():
    def part(video, track, start, truth, scores):
        return ScoredStretch(
            video, track, start, start + np.arange(len(truth) + 1.0), np.array(truth), np.array(scores)
        )

    scored = [
        part(1, 1, 0, [1, 1, -1], [0.2, 0.4, 1]),
        part(1, 2, 3, [1], [0.9]),
        part(2, 3, 0, [0, 1], [0.1, 0.6]),
        part(2, 3, 2, [1, 0], [0.8, 0.3]),
        part(2, 4, 4, [0], [0.0]),
    ]
    truth, scores, _ = cases(joined(scored), "clip")
    assert sorted(zip(truth, scores.round(3), strict=True)) == [
        (0, 0.0),
        (0, 0.1),
        (0, 0.3),
        (1, 0.5),
        (1, 0.7),
    ]


def drawn(truth, calls, **fields):
    """Ten frames a second."""
    labels = np.array([{"S": 1, "n": 0, ".": -1}[letter] for letter in truth], np.int8)
    scores = np.array([0.9 if letter == "S" else 0.1 for letter in calls], np.float32)
    return ScoredStretch(
        **{"video": 1, "track": 1} | fields,
        start=0,
        edges=np.arange(len(truth) + 1) / 10,
        truth=labels,
        scores=scores,
    )


def test_the_equal_error_rate_of_two_normals_is_their_overlap():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 100_000)
    assert measure(truth, random.normal(2 * truth))["equal_error_rate"] == pytest.approx(0.1587, abs=0.004)


def test_boundaries_are_found_within_a_fifth_of_a_second_and_never_by_a_constant_answer():
    truth = "nnnnnSSSSSSSSSSSSSSSSSSnnnnnnn...SSSSS"
    calls = "nnnnnnnSSSSSnnnSSSSSSSSSSSnnnnnSSSSSSS"
    # The onset is found, and the offset is 0.3 s late. The pause adds two more; the unlabelled frames add none.
    assert boundary_f1([drawn(truth, calls)]) == pytest.approx(2 * 1 / (2 + 4))
    assert boundary_f1([drawn(truth, "S" * len(truth))]) == 0
    assert boundary_f1([drawn(truth, truth)]) == 1
    assert boundary_f1([drawn("nnnnSSSS", "SSSSnnnn")]) == 0, "an offset does not find an onset"
    assert boundary_f1([drawn("SSSSSSSS", "SSSSnnnn")]) is None


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=8, max_size=30))
def test_boundaries_are_paired_as_well_as_they_can_be(steps):
    truth = "".join("nS"[speaking] for speaking, _ in steps)
    # Runs of three frames or more, which smoothing leaves alone.
    calls = "".join("nS"[n % 2] * (3 + extra) for n, (_, extra) in enumerate(steps))[: len(truth)]
    wanted, called = (
        [(n, text[n]) for n in range(1, len(text)) if text[n] != text[n - 1]] for text in (truth, calls)
    )
    near = np.array([[abs(a - b) <= 2 and x == y for b, y in called] for a, x in wanted], int)
    near = near.reshape(len(wanted), len(called))
    pairs = near[linear_sum_assignment(near, maximize=True)].sum()
    expected = pytest.approx(2 * pairs / (len(wanted) + len(called))) if wanted else None
    assert boundary_f1([drawn(truth, calls)]) == expected


def test_segments_are_found_by_overlap_and_their_edges_measured():
    scored = drawn(
        "SSSSSSnnnnSSSSSSSSnnnnnnSSSSSSnnnnnnn...",
        "SSSSnnnnnnnSSSSSSSSSSnnnSSnnnnnnSSSnnnSS",
    )
    # Two of three true segments are found, among four predicted. The first has no onset to measure.
    assert boundary_figures([scored]) == pytest.approx(
        {"segment_f1": 4 / 7, "onset_error": 0.1, "offset_error": 0.25}
    )


@given(
    st.text("Sn", min_size=30, max_size=30),
    st.text("Sn", min_size=30, max_size=30),
    st.sampled_from([0, 0.2, 0.4]),
)
def test_metrics_and_the_collar_agree_with_pyannote(truth, calls, collar):
    scored = drawn(f"nnnnnnSSSSSS{truth}nnn", f"nnnnnnSSSSSS{calls}nnn")
    found = results_of({"m": [scored]}, collar=collar)["m"]["frame"]
    reference, hypothesis = Annotation(), Annotation()
    for annotation, speaking in ((reference, scored.truth == 1), (hypothesis, scored.scores > 0.5)):
        for start, stop in runs(speaking):
            annotation[Segment(start / 10, stop / 10)] = "speech"
    peers = {
        "accuracy": DetectionAccuracy,
        "precision": DetectionPrecision,
        "recall": DetectionRecall,
        "f1": DetectionPrecisionRecallFMeasure,
    }
    for name, peer in peers.items():
        assert found[name] == pytest.approx(
            peer(collar=collar)(reference, hypothesis, uem=Timeline([Segment(0, 4.5)]))
        )


def test_the_edge_of_the_labels_gets_no_collar():
    scored = drawn("SSS..nnnSSS", "nnnnnnnnnnn")
    assert outside_collar(scored.truth, scored.edges, 0.2).tolist() == [1, 1, 1, -1, -1, 0, 0, -1, -1, 1, 1]


def test_the_bootstrap_equals_resampling_speakers_one_by_one():
    random = np.random.default_rng(1)
    groups, truth = np.repeat(np.arange(6), 40), random.integers(0, 2, 240)
    scores = np.clip(random.normal(0.4 + 0.05 * groups * truth, 0.2), 0, 1).round(2)
    found = bootstrap(truth, scores, groups, 7)
    assert len(found["roc_auc"]) == RESAMPLES
    for index, copies in enumerate(np.random.default_rng(7).multinomial(6, np.full(6, 1 / 6), 20)):
        rows = np.repeat(np.arange(240), copies[groups])
        assert found["roc_auc"][index] == pytest.approx(metrics.roc_auc_score(truth[rows], scores[rows]))
        assert found["balanced_accuracy"][index] == pytest.approx(
            metrics.balanced_accuracy_score(truth[rows], scores[rows] >= 0.5)
        )


def test_gaps_are_paired_and_assisted_videos_are_shown_apart_and_not_dropped():
    parts = [
        drawn(
            "SSSSSnnnnn",
            "S" * n + "n" * (10 - n),
            video=n,
            track=n,
            group=n,
            speaker=f"s{n}",
            assisted=n == 5,
        )
        for n in range(1, 6)
    ]
    found = results_of({"a": parts, "b": [replace(part, assisted=False) for part in parts]})
    a = found["a"]["frame"]
    assert a["intervals"]["accuracy"][0] < a["accuracy"] == 0.8 < a["intervals"]["accuracy"][1]
    assert a["gaps"]["b"]["accuracy"] == [0, 0]
    assert {name: own["accuracy"] for name, own in a["assistance"].items()} == {
        "assisted": 1,
        "unassisted": 0.75,
    }
    assert found["b"]["frame"]["assistance"] == {}
    assert a["speakers"]["s2"]["recall"] == 0.4


def stretch(fingerprint, speaker, split, dataset=""):
    """With only what protocols look at."""
    listing = Listing(dataset=dataset, split=split)
    return SimpleNamespace(
        video=SimpleNamespace(fingerprint=fingerprint), speaker=speaker, listing=listing, counts=(5, 5)
    )


STRETCHES = [
    stretch("1", "a", "train"),
    stretch("2", "a", "validation"),
    stretch("3", "b", "test"),
    stretch("3", "b", "train", "new"),
    stretch("5", "c", None, "new"),
]


@pytest.mark.parametrize(
    ("protocol", "folds", "claim"),
    [
        ("leave-one-out", {"TTttt", "ttTTt", "ttttT"}, "speaker-independent"),
        ("speaker-dependent", {"Tt...", "tT..."}, "speaker-dependent"),
        ("split", {"ttT.."}, "speaker-independent"),
        ("cross-dataset", {"tt.TT"}, "speaker-independent"),
    ],
)
def test_protocols_divide_as_they_say_and_never_train_on_a_copy_of_a_test_video(protocol, folds, claim):
    found = divide(protocol, STRETCHES, test_datasets=["new"])
    assert {
        "".join(np.select([fold.test & ~fold.train, fold.train], ["T", "t"], ".")) for fold in found
    } == folds
    assert independence(STRETCHES, found) == claim


def test_a_split_that_shares_a_speaker_is_called_what_it_is():
    stretches = [stretch("1", "a", "train"), stretch("2", "a", "test")]
    assert independence(stretches, divide("split", stretches)) == "speaker-dependent"
    with pytest.raises(
        NotEnoughLabelsError,
        match=r"one speaker.* do allow: speaker-dependent, split, untrained \(for methods that do not learn\)\.$",
    ):
        divide("folds", stretches)


@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 200)), min_size=1, max_size=40), st.integers(0, 100)
)
def test_the_stored_matrix_at_each_hundredth_agrees_with_scikit_learn(frames, hundredth):
    truth, steps = np.array(frames).T
    stored = operating_points(truth.astype(np.int8), (steps / 200).astype(np.float32))["hundredths"][
        hundredth
    ]
    assert stored == metrics.confusion_matrix(truth, steps >= 2 * hundredth, labels=[0, 1]).tolist()


def test_stretches_of_two_videos_are_never_joined():
    first = ScoredStretch(1, 1, 0, np.arange(3.0), np.ones(2, np.int8), np.ones(2))
    assert len(joined([first, replace(first, video=2, start=2)])) == 2
