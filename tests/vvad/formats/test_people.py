"""One tier for each person, and the way back."""

import json
import random

import pandas as pd
import pympi
import pysubs2
import pytest
from praatio import textgrid
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm, load_uem
from pyannote.metrics.diarization import DiarizationErrorRate

from tests.support.formats import clock_at, contents, marks, shot_record, video_record, write
from vvad import timeline
from vvad.formats.naming import Hint, hint_in
from vvad.formats.reading import read_file
from vvad.people.labels import disputed_frames, labels_of_person

ANN = [(0, 0.2, "silent"), (0.2, 1.2, "speaking"), (1.6, 2, "silent")]


@pytest.fixture
def video():
    """At ten frames a second. Ann speaks over a cut, and on over Person 2's shot."""
    return video_record(
        clock_at(10, 20),
        [
            shot_record(1, 1, 0, "..###", "Ann"),
            shot_record(2, 1, 5, "#####", "Ann"),
            shot_record(3, 2, 10, ".#####"),
            shot_record(4, 1, 16, "....", "Ann"),
            shot_record(5, None, 18, "##", kind="off-screen"),
            shot_record(6, 1, 10, "##", "Ann", kind="off-screen"),
        ],
    )


def tiers_of(path):
    return read_file(path)[1][0].tiers


def test_pyannote_finds_no_error_in_the_rttm(video, tmp_path):
    truth = Annotation()
    for start, end, who in ((0.2, 1.2, "a"), (1.1, 1.6, "b"), (1.8, 2, "c")):
        truth[Segment(start, end)] = who
    found = load_rttm(write("rttm", video, tmp_path))["talk"]
    assert [who for *_, who in found.itertracks(yield_label=True)] == [
        "Person_1_Ann",
        "Person_2",
        "offscreen",
    ]
    examined = load_uem(tmp_path / "speech.uem")["talk"]
    assert examined == Timeline([Segment(0, 2)])
    assert DiarizationErrorRate()(truth, found, uem=examined) == pytest.approx(0)


def test_other_tools_see_one_tier_for_each_person(video, tmp_path):
    titles = ["Person 1 (Ann)", "Person 2", "Off screen"]
    grid = textgrid.openTextgrid(str(write("textgrid", video, tmp_path / "a")), includeEmptyIntervals=False)
    assert (list(grid.tierNames), list(map(tuple, grid.tiers[0].entries))) == (titles, ANN)
    elan = pympi.Elan.Eaf(str(write("eaf", video, tmp_path / "b")), suppress_version_warning=True)
    assert list(elan.get_tier_names()) == titles
    assert [(a / 1000, b / 1000, word) for a, b, word in elan.get_annotation_data_for_tier(titles[0])] == ANN
    cues = pysubs2.load(str(write("srt", video, tmp_path / "c")))
    assert [(cue.start / 1000, cue.end / 1000, cue.text) for cue in cues if "Ann" in cue.text] == [
        (start, end, f"{titles[0]}: {word}") for start, end, word in ANN
    ]


@pytest.mark.parametrize("name", ["eaf", "textgrid", "srt", "vtt", "audacity", "rttm", "label-studio"])
def test_tiers_are_read_back_as_people(video, tmp_path, name):
    assert {tier.hint for tier in tiers_of(write(name, video, tmp_path))} == {
        Hint(speaker="Ann", person=1),
        Hint(person=2),
        Hint(kind="off-screen"),
    }


def test_a_label_studio_persons_labels_follow_their_boxes(video, tmp_path):
    found = marks(write("label-studio", video, tmp_path), clock=video.clock)
    assert {name: own for name, own in found.items() if name.startswith("Person 1")} == {
        "Person 1, box 1": [(0, 2, "silent"), (2, 5, "speaking")],
        "Person 1, box 2": [(5, 10, "speaking")],
        "Person 1, box 3": [(16, 20, "silent")],
        "Person 1": [(10, 12, "speaking")],
    }


@pytest.mark.parametrize("name", ["csv", "frames", "json"])
def test_our_tables_keep_the_tracks_and_say_whose_they_are(video, tmp_path, name):
    path = write(name, video, tmp_path)
    assert name == "json" or pd.read_csv(path).columns[-1] == "person"
    assert [tier.hint for tier in tiers_of(path)] == [
        Hint(face.number, face.speaker, face.kind, person=face.person) for face in video.faces
    ]


def test_the_first_version_of_the_json_opens_without_people(video, tmp_path):
    path = write("json", video, tmp_path)
    stored, said = json.loads(path.read_bytes()) | {"version": 1}, marks(path, clock=video.clock)
    for face in stored["videos"][0]["faces"]:
        del face["person"], face["settled"]
    path.write_text(json.dumps(stored))
    assert {tier.hint.person for tier in tiers_of(path)} == {None}
    assert {name: len(own.marks) for name, own in contents(path, video.clock).items()} == {
        name: len(own) for name, own in said.items()
    }


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Face 2 (s1)", Hint(2, "s1")),
        ("face2_Ann_Lee", Hint(2, "Ann Lee")),
        ("PERSON_12_Ann_Lee", Hint(speaker="Ann Lee", person=12)),
        ("Person 2 (Face 3 (x))", Hint(speaker="Face 3 (x)", person=2)),
        ("person2", None),
        ("Person A", None),
    ],
)
def test_names_of_tracks_and_of_people(name, hint):
    assert hint_in(name) == hint


@pytest.mark.parametrize(
    ("titles", "cells", "hint"),
    [
        ("face,person", "3,2.0", Hint(3, person=2)),
        ("face,person", "3,Ann", Hint(3, "Ann")),
        ("person", "7", Hint(speaker="7")),
        ("person", "SPEAKER_00", Hint(voice="SPEAKER_00")),
        ("face,speaker,person", "3,Speaker 1,2", Hint(3, "Speaker 1", person=2)),
        ("face,speaker,person", "3,Ann,the host", Hint(3, "Ann")),
    ],
)
def test_whose_a_tables_row_is(tmp_path, titles, cells, hint):
    (tmp_path / "a.csv").write_text(f"start,end,label,{titles}\n0,1,speaking,{cells}\n")
    assert [tier.hint for tier in tiers_of(tmp_path / "a.csv")] == [hint]


def test_a_persons_label_is_the_foremost_of_their_tracks_in_every_frame():
    rng = random.Random(0)
    for _ in range(200):
        words = [
            "".join(rng.choice("#.ix--") * 2 for _ in range(8))[n % 2 :][:14]
            for n in range(rng.randint(1, 4))
        ]
        tracks = [shot_record(1, 1, 0, own).segments for own in words]
        foremost = "".join(min(frame, key="#i.x-".index) for frame in zip(*words, strict=True))
        assert labels_of_person(tracks) == shot_record(1, 1, 0, foremost).segments
        assert disputed_frames(tracks) == sum(
            len(set(frame) - {"-"}) > 1 for frame in zip(*words, strict=True)
        )


def test_speech_that_was_cut_on_purpose_stays_in_two():
    first, second, third = (timeline.Segment(a, a + 5, timeline.Label.SPEAKING) for a in (0, 5, 10))
    assert labels_of_person([[first, second], [third]]) == [first, second.over(5, 15)]
