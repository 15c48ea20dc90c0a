"""From the networks' outputs to whose voice it is and how late, on planted cases."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vvad.sound_targets import targets_from_sound
from vvad.sync.attribution import heard_chances
from vvad.sync.matching import OFFSETS, REACH, Match, forward_backward
from vvad.sync.offsets import SyncTally


def face(steps, late=None, *, start=0, seed=0, strength=3.0, own=np.s_[:], lips=3.0, voice=1.0):
    """Noise about as strong as the networks', with a ridge at the offset where the sound is the face's own."""
    agreement = np.random.default_rng(seed).normal(0, 3, (steps, len(OFFSETS)))
    if late is not None:
        agreement[own] += strength * np.exp(-0.5 * np.square(OFFSETS - late))
    return Match(
        start, np.broadcast_to(lips, steps), np.pad(np.broadcast_to(voice, steps), REACH, "edge"), agreement
    )


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.floats(0.01, 100), st.floats(0.001, 1)), min_size=1, max_size=6), st.floats(0.1, 10)
)
def test_the_chain_agrees_with_summing_over_every_path(steps, prior):
    ratios, switches = np.array(steps).T
    usual, paths = np.array([1, prior]) / (1 + prior), np.array([*product((0, 1), repeat=len(steps))])
    moves = switches[1:] * usual[paths[:, 1:]] + (1 - switches[1:]) * (paths[:, 1:] == paths[:, :-1])
    weights = usual[paths[:, 0]] * moves.prod(axis=1) * (ratios**paths).prod(axis=1)
    odds, (likelihood,) = forward_backward(ratios[:, None], switches[1:, None], prior)
    assert odds[:, 0] == pytest.approx(weights @ paths / (weights @ (1 - paths)))
    assert likelihood == pytest.approx(np.log(weights.sum()), abs=1e-9)


@settings(max_examples=15)
@given(st.floats(-22, 22), st.integers(0, 99))
def test_a_planted_offset_is_found_to_half_a_step(late, seed):
    found = SyncTally.of([face(250, late, seed=seed, strength=4), face(250, seed=seed + 100)]).verdict()
    assert found.offset == pytest.approx(late / 25, abs=0.02)
    assert found.confidence > 0.9


@pytest.mark.parametrize(
    ("faces", "dubbed"),
    [
        ([], False),
        ([face(25)], False),
        ([face(1500, lips=-5)], False),
        ([face(1500, voice=0)], False),
        ([face(1500)], True),
        ([face(1500, 27, strength=6)], True),
    ],
    ids=["no face", "too short", "a narrator", "muted", "another voice", "beyond the search"],
)
def test_no_offset_is_made_up(faces, dubbed):
    found = SyncTally.of(faces).verdict()
    assert (found.offset, found.dubbed) == (None, dubbed)


def test_the_voice_goes_from_face_to_face_and_to_nobody():
    first, second = face(450, 0, own=np.s_[:150]), face(350, 0, start=100, seed=1, own=np.s_[50:200])
    one, other = (chances > 0.5 for chances in heard_chances([first, second]))
    assert (one[:130].all(), one[170:].any()) == (True, False)
    assert (other[:30].any(), other[70:180].all(), other[230:].any()) == (False, True, False)


def test_a_short_shot_takes_its_offset_from_the_rest_of_the_minute():
    short, decoy = face(40, 11, start=400, seed=1), face(40, 0, start=440, seed=2)
    assert heard_chances([decoy])[0].mean() > 0.8
    _, in_step, out_of_step = heard_chances([face(400, 11), short, decoy])
    assert in_step.mean() > 0.8 > 0.5 > out_of_step.mean()


def test_targets_come_from_the_sound_only_where_it_is_sure():
    """Each letter is a second: S speaking, n silent and . unknown. Far from any voice, moving lips may be muted."""

    def seconds(drawing, values):
        return np.repeat([values[letter] for letter in drawing], 25)

    voice = seconds("vv_vvv_____", {"v": 0.9, "_": 0.0})
    shares = [seconds(whose, {"1": 0.99, "0": 0.01, "?": 0.5}) for whose in ("1110?0?????", "0000?1?????")]
    faces = [face(275, voice=voice), face(275, voice=voice, lips=-3)]
    drawn = [
        "".join("." if np.isnan(target) else "nS"[int(target > 0.5)] for target in targets[12::25])
        for targets in targets_from_sound(faces, shares, REACH)
    ]
    assert drawn == ["SSn..nnn...", "nnn..Snnnnn"]
