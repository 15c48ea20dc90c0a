"""Speaking time, against arithmetic and pyannote."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pyannote.database.util import load_rttm

from tests.support.formats import clock_at, shot_record, video_record, write
from vvad.formats import speaking_time_csv
from vvad.formats.records import Target
from vvad.formats.speaking_time_csv import by_person
from vvad.people.speaking_time import SpeakingTime
from vvad.timeline import FrameClock


def figures(*faces, clock=None):
    return [row.figures for row, _ in by_person(video_record(clock or clock_at(4, 20), list(faces)))]


def test_figures_that_can_be_checked_by_eye():
    assert figures(
        shot_record(1, 1, 0, "..##"),
        shot_record(2, 1, 4, "##ii--xx"),
        shot_record(3, 1, 12, "####", kind="off-screen"),
        shot_record(4, 2, 12, "..####.."),
    ) == [
        SpeakingTime(
            2, speaking_off_screen=1, overlap=0.5, turns=2, inaudible=0.5, on_screen=3, labelled_on_screen=2
        ),
        SpeakingTime(1, overlap=0.5, turns=1, on_screen=2, labelled_on_screen=2),
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "turns"),
    [
        ("##...##", ".......", 1),
        ("##....#", ".......", 2),
        ("##...##", "..#....", 2),
        ("##...##", ".####..", 1),
        ("##...##", "..iii..", 1),
        ("iiiiiii", "#######", 0),
    ],
)
def test_a_turn_ends_at_a_pause_of_a_second_or_when_somebody_else_begins(ours, theirs, turns):
    assert figures(shot_record(1, 1, 0, ours), shot_record(2, 2, 0, theirs))[0].turns == turns


def test_a_label_on_the_whole_frame_is_not_somebody_else():
    both = figures(shot_record(1, 1, 0, "####"), shot_record(2, 2, 0, "####", kind="whole-frame"))
    assert [own.overlap for own in both] == [0, 0]


@pytest.mark.parametrize("seed", range(10))
def test_pyannote_finds_the_same_in_the_rttm_of_a_variable_rate_video(tmp_path, seed):
    rng = random.Random(seed)
    clock = FrameClock(np.cumsum([0, *(rng.randint(10, 300) for _ in range(60))]), Fraction(1, 1000))
    faces = [
        shot_record(n + 1, n % 3 + 1, n // 3 * 20, "".join(rng.choices("##.ix-", k=19)) + "#")
        for n in range(9)
    ]
    turns = load_rttm(write("rttm", video_record(clock, faces), tmp_path))["talk"]
    for person, own in enumerate(figures(*faces, clock=clock), 1):
        speech = turns.label_timeline(f"Person_{person}")
        assert own.speaking == pytest.approx(speech.duration())
        assert own.overlap == pytest.approx(speech.crop(turns.get_overlap()).duration())
        assert own.on_screen == pytest.approx(clock.duration)


def test_names_add_up_across_videos_and_people_without_one_stay_apart(tmp_path):
    first = video_record(
        clock_at(4, 20), [shot_record(1, 1, 0, "####", "=Ann"), shot_record(2, 2, 4, "#...")]
    )
    faces = [shot_record(1, 1, 0, "##------", "=Ann"), shot_record(2, 2, 8, "##..")]
    faces += [shot_record(3, None, 12, "###", kind="off-screen")]
    speaking_time_csv.write([first, replace(first, name="b.mp4", faces=faces)], Target(tmp_path))
    people, speakers = (
        pd.read_csv(tmp_path / name).astype(object).fillna("")
        for name in ("speaking-time.csv", "speaking-time-by-speaker.csv")
    )
    assert people["speaking"].tolist() == [1, 0.25, 0.5, 0.5, 0.75]
    columns = ["speaker", "videos", "video", "person", "speaking", "turns", "on_screen", "labelled_share"]
    assert speakers[columns].to_numpy().tolist() == [
        ["'=Ann", 2, "", "", 1.5, 2, 3, 0.5],
        ["", 1, "b.mp4", "", 0.75, 1, 0, ""],
        ["", 1, "b.mp4", 2, 0.5, 1, 1, 1],
        ["", 1, "talk.mp4", 2, 0.25, 1, 1, 1],
    ]
