"""Our files, read back by us and by each format's own libraries."""

import csv
import json
import tempfile
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from praatio import textgrid
from pyannote.database.util import load_rttm, load_uem

from tests.support.formats import clock_at, contents, face_record, video_record, write
from vvad.formats.parsing.words import known_meaning
from vvad.formats.reading import read_file
from vvad.formats.registry import READABLE, WRITABLE
from vvad.timeline import FrameClock, Label, Segment
from vvad.tracks import Curve, rasterise

BOTH_WAYS = [name for name in WRITABLE if name in READABLE]
HOLDS = {"ava": {"speaking", "silent", "inaudible"}, "rttm": {"speaking", "silent"}}
NAME = 'Zoë "<b>" & Co: =1'

clocks = st.one_of(
    st.builds(clock_at, st.sampled_from([12, 25, Fraction(30000, 1001), 60, 120]), st.integers(1, 60)),
    st.lists(st.integers(400, 18_000), min_size=1, max_size=60).map(
        lambda lengths: FrameClock(np.cumsum([0, *lengths]), Fraction(1, 90_000))
    ),
)


def segments_of(words):
    edges = [n for n in range(len(words) + 1) if n in (0, len(words)) or words[n] != words[n - 1]]
    return [Segment(a, b, Label(words[a])) for a, b in pairwise(edges) if words[a]]


@pytest.mark.parametrize("name", BOTH_WAYS)
@settings(max_examples=25)
@given(clock=clocks, data=st.data())
def test_random_labels_come_back_to_the_frame(name, clock, data):
    words = st.lists(st.sampled_from([None, *map(str, Label)]), min_size=len(clock), max_size=len(clock))
    wanted = {n: data.draw(words) for n in range(1, 1 + data.draw(st.integers(1, 2)))}
    wanted[1][0] = wanted[1][-1] = "speaking"
    faces = [face_record(n, segments_of(own), len(clock)) for n, own in wanted.items()]
    with tempfile.TemporaryDirectory() as folder:
        path = write(name, video_record(clock, faces), Path(folder))
        assert read_file(path)[0] == name
        tiers = zip(read_file(path)[1][0].tiers, contents(path, clock).values(), strict=True)
    found = {n: [None] * len(clock) for n in wanted}
    for tier, content in tiers:
        number = round(content.spans[0].boxes[0, 0] / 100) if content.spans else tier.hint.person or 1
        for start, stop in content.examined:
            found[number][start:stop] = ["silent"] * (stop - start)
        for mark in (mark for mark in content.marks if mark.text != "unlabelled"):
            found[number][mark.start : mark.stop] = [known_meaning(mark.text)] * (mark.stop - mark.start)
        for span in content.spans:
            assert span.boxes == pytest.approx(
                rasterise(faces[number - 1].spans, span.start, span.stop), abs=0.02
            )
    held = {
        n: [word if word in HOLDS.get(name, set(Label)) else None for word in own]
        for n, own in wanted.items()
    }
    if name == "rttm":  # Its silence is the whole scene's: it needs an answer for every face.
        whole = [all(words) for words in zip(*held.values(), strict=True)]
        held = {
            n: [w if w == "speaking" or known else None for w, known in zip(own, whole, strict=True)]
            for n, own in held.items()
        }
    assert found == held


@pytest.fixture
def video():
    """0.0   0.4   1.0   1.4   2.0
    face 1       silent|speak|     |ignor|
    face 2       silent------------------|
    """
    first = [Segment(0, 10, Label.SILENT), Segment(10, 25, Label.SPEAKING), Segment(35, 50, Label.IGNORE)]
    return video_record(
        clock_at(25, 50),
        [face_record(1, first, 50, NAME), face_record(2, [Segment(0, 50, Label.SILENT)], 50)],
    )


@pytest.mark.parametrize(
    "name", ["csv", "json", "frames", "eaf", "textgrid", "vtt", "audacity", "cvat", "label-studio"]
)
def test_a_speakers_name_survives(video, tmp_path, name):
    assert {tier.hint.speaker for tier in read_file(write(name, video, tmp_path))[1][0].tiers} == {NAME, None}


def test_pympi_reads_our_elan_file(video, tmp_path):
    found = pympi.Elan.Eaf(str(write("eaf", video, tmp_path)), suppress_version_warning=True)
    assert found.get_annotation_data_for_tier(f"Person 1 ({NAME})") == [
        (0, 400, "silent"),
        (400, 1000, "speaking"),
        (1400, 2000, "ignore"),
    ]


def test_our_elan_file_meets_the_schema(video, shared, tmp_path):
    etree.XMLSchema(etree.parse(shared / "formats/eaf/EAFv3.0.xsd")).assertValid(
        etree.parse(write("eaf", video, tmp_path))
    )


def test_praatio_reads_our_textgrid(video, tmp_path):
    found = textgrid.openTextgrid(str(write("textgrid", video, tmp_path)), includeEmptyIntervals=True)
    assert found.tierNames == (f"Person 1 ({NAME})", "Person 2")
    assert list(map(tuple, found.tiers[0].entries)) == [
        (0, 0.4, "silent"),
        (0.4, 1, "speaking"),
        (1, 1.4, ""),
        (1.4, 2, "ignore"),
    ]


def test_pyannote_reads_our_rttm_and_unlabelled_time_is_not_examined(video, tmp_path):
    turns = load_rttm(write("rttm", video, tmp_path))["talk"]
    assert [tuple(turn) for turn in turns.itersegments()] == [(0.4, 1.0)]
    assert [tuple(region) for region in load_uem(tmp_path / "speech.uem")["talk"]] == [(0, 1.0)]


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_pysubs2_reads_our_subtitles(video, tmp_path, name):
    found = pysubs2.load(str(write(name, video, tmp_path)))
    assert [(cue.start, cue.end, cue.plaintext.split()[-1]) for cue in found] == [
        (0, 400, "silent"),
        (0, 2000, "silent"),
        (400, 1000, "speaking"),
        (1400, 2000, "ignore"),
    ]


def test_ava_rows_and_predictions_meet_the_scorers_rules(video, tmp_path):
    scored = [
        replace(face, scores=Curve(0, np.linspace(0, 0.98, 50, dtype=np.float32))) for face in video.faces
    ]
    write("ava", replace(video, faces=scored), tmp_path, scores="lips")
    truth, predicted = (
        list(csv.reader((tmp_path / name).read_text().splitlines()))
        for name in ("ava.csv", "predictions.csv")
    )
    assert truth[10] == [
        "talk",
        "0.400",
        "0.160156",
        "0.138889",
        "0.285156",
        "0.416667",
        "SPEAKING_AUDIBLE",
        "talk:1",
    ]
    assert len(truth) == len({(row[1], row[7]) for row in truth}) == 75
    assert [row[:6] + row[7:8] for row in predicted] == [row[:6] + row[7:] for row in truth]
    assert {row[6] for row in predicted} == {"SPEAKING_AUDIBLE"}
    assert [float(row[8]) for row in predicted] == pytest.approx(
        [float(row[1]) / 2 for row in truth], abs=1e-5
    )


def test_parquet_holds_what_the_csv_does(video, tmp_path):
    plain, packed = (
        write("frames", video, tmp_path / str(parquet), parquet=parquet) for parquet in (False, True)
    )
    pd.testing.assert_frame_equal(pd.read_csv(plain), pd.read_parquet(packed), check_dtype=False)
    assert pd.read_parquet(packed)["label"].isna().sum() == 10
    assert [[(m.start, m.stop) for m in own.marks] for own in contents(packed, video.clock).values()] == [
        [(0, 10), (10, 25), (35, 50)],
        [(0, 50)],
    ]


def test_cvat_tracks_are_keyframes_and_are_closed(video, tmp_path):
    tracks = etree.parse(
        write("cvat", replace(video, faces=[face_record(1, video.faces[0].segments[:2], 30)]), tmp_path)
    )
    assert tracks.xpath("//box/@outside") == ["0"] * 30 + ["1"]
    assert set(tracks.xpath("//box/@keyframe")) == {"1"}


def test_label_studio_ranges_count_from_one_and_include_their_end(video, tmp_path):
    (task,) = json.loads(write("label-studio", video, tmp_path).read_text(encoding="utf-8"))
    assert task["data"]["fps"] == 25
    assert task["annotations"][0]["result"][1]["value"] == {
        "ranges": [{"start": 11, "end": 25}],
        "timelinelabels": ["Person 1: speaking"],
    }
    controls = set(etree.parse(tmp_path / "config.xml").xpath("//@name"))
    assert {result["from_name"] for result in task["annotations"][0]["result"]} <= controls
