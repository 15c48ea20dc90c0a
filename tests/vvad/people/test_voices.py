"""Matching voices to lips. Each character is a second: # is heard or moving, - is quiet or still, a space is unseen."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from vvad.people.voices import SeenPerson, log_likelihood_ratio, match_voices
from vvad.timeline import FrameClock, runs
from vvad.tracks import Curve

RATE = 25


def frames(drawing):
    return np.repeat(list(drawing), RATE)


def match(voices, *lips):
    people = {
        number: SeenPerson(
            runs(frames(line) != " "),
            [Curve(0, np.select([frames(line) == "#", frames(line) == "-"], [0.9, 0.1], np.nan))],
        )
        for number, line in enumerate(lips, 1)
    }
    clock = FrameClock(np.arange(len(lips[0]) * RATE + 1), Fraction(1, RATE))
    return match_voices({n: runs(frames(line) == "#") for n, line in enumerate(voices)}, people, clock)


def verdicts(voices, *lips):
    return [
        "off screen" if found.off_screen else sorted(a.person for a in found.people) or "open"
        for found in match(voices, *lips).values()
    ]


def test_a_voice_goes_to_each_part_of_its_person_and_a_narrator_to_nobody():
    voices = [
        "###---####-----",
        "---###---------",
        "----------####-",
    ]
    lips = [
        "---###---------",
        "###---         ",
        "      ###---#--",
    ]
    assert verdicts(voices, *lips) == [[2, 3], [1], "off screen"]
    part = match(voices, *lips)[0].people[1]
    assert (part.seconds, part.share, part.other_share) == pytest.approx((4, 3 / 4, 1 / 5))


@pytest.mark.parametrize(
    ("voices", "lips"),
    [
        (["###---"], ["###---", "###---"]),
        (["###---", "###---"], ["###---"]),
        (["###------"], ["#########"]),
        (["#-----"], ["#-----"]),
        (["#-----"], ["------"]),
    ],
    ids=["two faces fit", "two voices fit", "lips never rest", "too brief", "too brief for a narrator"],
)
def test_what_the_lips_leave_in_doubt_stays_open(voices, lips):
    assert set(verdicts(voices, *lips)) == {"open"}


def test_a_part_that_is_barely_seen_is_only_mentioned():
    (found,) = match(["####----#"], "####---- ", "        #").values()
    assert [[a.person for a in some] for some in (found.people, found.doubtful)] == [[1], [2]]


def test_the_evidence_is_the_log_of_two_binomial_chances():
    chances = binom.logpmf(7, 10, [0.75, 0.3])
    assert log_likelihood_ratio(*np.array([3.5, 1.5, 0.3])) == pytest.approx(chances[0] - chances[1])


def test_nobody_gets_two_voices_and_no_voice_gets_two_people_who_are_seen_together():
    random, matched = np.random.default_rng(0), 0
    for _ in range(200):
        voices = ["".join(random.choice([*"#-"], 16)) for _ in range(3)]
        lips = [
            "".join(np.where(random.random(16) < 0.6, " ", [*voices[random.integers(3)]])) for _ in range(4)
        ]
        found = [[a.person for a in one.people] for one in match(voices, *lips).values()]
        everyone = [person for people in found for person in people]
        assert len(everyone) == len(set(everyone))
        for people in found:
            assert all(sum(lips[p - 1][second] != " " for p in people) < 2 for second in range(16))
        matched += len(everyone)
    assert matched > 50
