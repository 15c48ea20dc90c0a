"""Files that other tools wrote."""

import math
from fractions import Fraction

import pympi
import pysubs2
import pytest
from praatio import textgrid
from pyannote.database.util import load_rttm

from tests.support.formats import clock_at, contents, marks
from vvad.formats.parsing.document import Document
from vvad.formats.reading import read_file
from vvad.formats.rttm import read_uem


@pytest.fixture
def samples(shared):
    return shared / "formats"


def frame_of(seconds):
    """The first millisecond whose middle is not before this time."""
    return math.ceil(Fraction(str(round(seconds, 9))) * 1000 - Fraction(1, 2))


def test_each_sample_is_recognised(samples):
    names = {"cvat_video": "cvat", "label_studio": "label-studio", "webvtt": "vtt"}
    for path in (path for path in samples.glob("*/*") if path.suffix not in {".xsd", ".uem"}):
        folder = path.parent.name
        assert read_file(path)[0] == ("audacity" if path.suffix == ".lab" else names.get(folder, folder)), (
            path
        )


@pytest.mark.parametrize("name", ["test.eaf", "test2.eaf"])
def test_elan_agrees_with_pympi(samples, name):
    theirs = pympi.Elan.Eaf(str(samples / "eaf" / name), suppress_version_warning=True)
    places = {
        key: (theirs.timeslots[a], theirs.timeslots[b])
        for aligned, *_ in theirs.tiers.values()
        for key, (a, b, *_) in aligned.items()
    }
    expected = {
        tier: [(*places[key], text.strip()) for key, (_, _, text, _) in aligned.items() if text]
        + [(*places[parent], text.strip()) for parent, text, *_ in referring.values() if text]
        for tier, (aligned, referring, *_) in theirs.tiers.items()
    }
    assert marks(samples / "eaf" / name) == {tier: own for tier, own in expected.items() if own}
    assert marks(samples / "eaf/blank.eaf") == {}


@pytest.mark.parametrize(
    "name",
    [
        "mary",
        "mary_longfile_with_negative_zero",
        "bobby_words_with_newlines",
        "the_north_wind_and_the_sun.utf16",
    ],
)
def test_textgrids_agree_with_praatio(samples, name):
    path = samples / "textgrid" / f"{name}.TextGrid"
    tiers = textgrid.openTextgrid(str(path), False, duplicateNamesMode="rename").tiers
    expected = [
        [(frame_of(a), frame_of(b), text) for a, b, text in tier.entries]
        for tier in tiers
        if tier.tierType == "IntervalTier"
    ]
    assert list(marks(path).values()) == [own for own in expected if own]


@pytest.mark.parametrize("name", ["ref", "sys", "ES2004a"])
def test_rttm_agrees_with_pyannote(samples, name):
    (theirs,) = load_rttm(samples / "rttm" / f"{name}.rttm").values()
    expected = {
        who: [(frame_of(s.start), frame_of(s.end), "speaking") for s in theirs.label_timeline(who)]
        for who in theirs.labels()
    }
    assert marks(samples / "rttm" / f"{name}.rttm") == expected


def test_uems_say_what_was_examined(samples):
    assert contents(samples / "rttm/ES2004a.rttm")["MEO015"].examined == [(0, 1_049_355)]
    assert contents(samples / "rttm/ref.rttm")["speaker1"].examined == []
    assert read_uem(Document(samples / "rttm/test_load.uem", 1)) == {
        "FILE1": [(0, 15), (25, Fraction("30.4"))],
        "FILE2": [(4.5, Fraction("13.24"))],
    }


@pytest.mark.parametrize("name", ["srt/sample.srt", "webvtt/captions_with_bom.vtt", "webvtt/comments.vtt"])
def test_subtitle_times_agree_with_pysubs2(samples, name):
    assert [mark[:2] for mark in marks(samples / name)[""]] == [
        (cue.start, cue.end) for cue in pysubs2.load(str(samples / name))
    ]


def test_subtitle_text_has_no_markup_or_notes(samples):
    assert marks(samples / "webvtt/cue_tags.vtt")[""][::2] == [
        (16_500, 18_500, "When the moon hits your eye"),
        (20_500, 21_500, "That's amore"),
    ]
    assert marks(samples / "webvtt/comments.vtt")[""][1][2] == "- Har en kopp te.\n- Det smakar som te."


def test_audacity_labels(samples):
    birds = marks(samples / "audacity/spinetail.txt")[""]
    assert (len(birds), birds[1]) == (18, (507, 3042, "CRER"))
    assert marks(next(samples.glob("audacity/103*")))[""][:2] == [(0, 919, "SIL"), (919, 1235, "call")]
    assert marks(samples / "rttm/ES2004a.lab")[""][0] == (370, 1760, "speech")


def test_ava_rows_with_uneven_times_cover_their_frames(samples):
    (found,) = contents(
        next(samples.glob("ava/20TAG*")), clock_at(30, 90), (1000, 1000), offset=1739
    ).values()
    assert [(m.start, m.stop, m.text) for m in found.marks] == [(30, 36, "NOT_SPEAKING")]
    assert found.spans[0].boxes[0] == pytest.approx([504.016, 183.333, 174.699, 280.556], abs=0.001)
    (predicted,) = contents(next(samples.glob("ava/HV0*")), clock_at(25, 50), offset=959).values()
    assert (predicted.scores.start, predicted.scores.values.tolist(), predicted.marks) == (
        25,
        pytest.approx([0.11589885]),
        [],
    )


def test_cvat_tracks(samples):
    person, car = contents(
        samples / "cvat_video/dagshub_sample_video.xml", clock_at(30, 5), (960, 540)
    ).values()
    assert person.spans[0].boxes[[0, 4]].tolist() == [[50, 75, 25, 60], [70, 79, 25, 60]]
    assert [(span.start, span.stop) for span in car.spans] == [(0, 3), (4, 5)]
    (stepped,) = contents(samples / "cvat_video/datumaro_for_video.xml", clock_at(30, 20), (25, 20)).values()
    assert [(span.start, span.stop, span.boxes[0].tolist()) for span in stepped.spans] == [
        (10, 13, [3, 4, 7, 1])
    ]


def test_label_studio_counts_at_its_configured_rate(samples):
    folder = samples / "label_studio"
    assert marks(folder / "test_timeline_labels_1.json", clock=clock_at(50, 60)) == {
        "videoLabels": [(0, 20, "Car"), (8, 30, "croquet_ball")]
    }
    person, _ = contents(folder / "dagshub_sample_task.json", clock_at(30, 5), (1920, 1080)).values()
    assert person.spans[0].boxes[[0, 4]].round(2).tolist() == [[100, 150, 50, 120], [140, 158, 50, 120]]
    first, *_, last = contents(
        folder / "opossum_snow_short_2.json", clock_at(Fraction(30000, 1001), 35), (100, 100)
    ).values()
    assert first.spans[0].boxes[0] == pytest.approx([0, 0.2507, 8.7138, 57.6851], abs=0.001)
    assert [(span.start, span.stop) for span in last.spans] == [(33, 35)]
