"""Files as people type and re-save them, and files that must be refused."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.formats import clock_at, contents, face_record, marks, video_record, write
from vvad.errors import BadFileError
from vvad.formats.naming import file_names, identifiers
from vvad.formats.parsing.incoming import ReadOptions
from vvad.formats.parsing.times import clock_time, parse_seconds
from vvad.formats.reading import read_file
from vvad.formats.registry import READABLE, WRITABLE
from vvad.timeline import Label, Segment

TYPED = {
    "semicolons and decimal commas": "video;start;end;label;speaker\nv.mp4;1,5;62,5;speaking;José Muñoz\n",
    "any case and order": "Speaker\tLABEL\tEnd (s)\tStart (s)\tVideo\nJosé Muñoz\tspeaking\t62.5\t1.5\tv.mp4\n",
    "a title and empty rows": "My labels, take 2\n\nvideo,start,end,label,speaker,\n,,,,,\n\nv.mp4, 1.5 ,62.5,speaking,José Muñoz,\n,,,,,\n",
    "clock times": 'video,start,end,label,speaker\nv.mp4,0:01.5,"00:01:02,500",speaking,José Muñoz',
    "milliseconds": "sep=;\nfile;start_ms;end_ms;label;speaker\nv.mp4;1500;62500;speaking;José Muñoz",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("how", TYPED)
def test_a_typed_table_gives_the_clean_result(tmp_path, how, encoding):
    (path := tmp_path / "typed.csv").write_text(TYPED[how], encoding, newline="\r\n")
    assert marks(path) == {"José Muñoz": [(1500, 62_500, "speaking")]}
    assert read_file(path)[1][0].name == "v.mp4"


@pytest.mark.parametrize("name", [name for name in WRITABLE if name in READABLE])
def test_resaving_any_text_format_changes_nothing(tmp_path, name):
    segments = [Segment(0, 10, Label.SILENT), Segment(10, 25, Label.SPEAKING)]
    video = video_record(
        clock_at(25, 30), [face_record(n, segments, 30, who) for n, who in ((1, "Zoë Müller"), (2, None))]
    )
    path = write(name, video, tmp_path)
    text, clean = (
        path.read_text(encoding="utf-8"),
        (marks(path, clock=video.clock), read_file(path)[1][0].tiers[0].hint),
    )
    for encoding, newline, change in (
        ("utf-8-sig", "\r\n", str),
        ("utf-16", "\r\n", str),
        ("cp1252", "\n", str.rstrip),
        ("utf-8", "\r", lambda text: f"\n\n{text}\n\n"),
        ("utf-8", "\n", lambda text: text.replace("\n", " \n\n")),
    ):
        path.write_text(change(text), encoding, newline=newline)
        assert (marks(path, clock=video.clock), read_file(path)[1][0].tiers[0].hint) == clean, encoding


BOMB = '<?xml version="1.0"?><!DOCTYPE {0} [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><{0}>&b;</{0}>'
BAD = {
    "start,end,label\n1,2,speaking\n\n3,soon,silent": "line 4: the end “soon” is not a time",
    "start,end,label\n2,1,speaking": "line 2: it ends at 1 s, before it starts",
    "start,end,label\n1,5,2,5,speaking": "line 2: it has 5 cells, but the table has 3 columns; quote",
    'start,end,label\n1,2,"speaking\n3,4,silent': "line 2: a quotation mark is not closed",
    "start,end,label\n1,2,": "line 2: the label is empty",
    "start,begin,onset,end,label,label\n1,1,1,2,a,b": "could each be the label",
    "start,end\n1,2": "no label column",
    "start,end,label\n1500,2500,speaking": "line 2: it runs from 1500 to 2500 s, but the video lasts 1100.00 s",
    "frame,score\n0,0.5\n1,3": "line 3: the score “3” is not from 0 to 1; if the scores are logits, use --logits",
    "frame,label\n0,silent\n0,speaking": "line 3: it is about the same face and frame as line 2",
    "frame,label\n99999999,silent": "it names frame 99999999",
    "0\t1\tspeaking\n1\tx\tsilent": "line 2: “1 x silent” is not a start, an end and a text",
    "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:03,000 -> 00:00:04,000\nb": "line 6: the times of",
    "SPEAKER f 1 0.5 -1 <NA> <NA> a <NA> <NA>": "line 1: “0.5 -1” is not two times",
    '"ooTextFile"\n"TextGrid"\n0 1 <exists> 1\n"IntervalTier" "a" 0 1 2\n0 1 "x"': "cut short",
    '[{"data": {"video": "v"}, "annotations": [{"result": [{"type": "timelinelabels", "from_name": "a", "value": {}}]}]}]': "--frame-rate",
    '{"format": "vvad-workbench", "version": 99}': "a newer VVAD Workbench",
    '{"a": ' * 100_000: "nested too deeply",
    BOMB.format("ANNOTATION_DOCUMENT"): "DTD or entities",
    BOMB.format("annotations"): "DTD or entities",
    "<annotations><track></annotations>": "not well-formed XML",
    "Dear reader,\nthese are notes.": "not in a format that can be imported",
    "": "it is empty",
}


@pytest.mark.parametrize(("text", "cause"), BAD.items(), ids=range(len(BAD)))
def test_a_bad_file_is_named_with_its_line_and_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.txt").write_text(text, "utf-8")
    with pytest.raises(BadFileError) as refusal:
        contents(path)
    assert str(refusal.value).startswith(f"{path}: ")
    assert cause in str(refusal.value)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.eaf").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(BadFileError, match="limit of 64 MB"):
        read_file(tmp_path / "huge.eaf")


def test_elan_gives_the_media_origin_and_spaces_slots_without_a_time(tmp_path):
    def annotation(n):
        return f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{n}" TIME_SLOT_REF2="t{n + 1}"><ANNOTATION_VALUE>w{n}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'

    (tmp_path / "a.eaf").write_text(
        '<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20films/a.mp4" TIME_ORIGIN="500"/></HEADER><TIME_ORDER>'
        '<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t2"/><TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="1000"/>'
        f'</TIME_ORDER><TIER TIER_ID="words">{annotation(1)}{annotation(2)}</TIER></ANNOTATION_DOCUMENT>'
    )
    assert marks(tmp_path / "a.eaf") == {"words": [(0, 500, "w1"), (500, 1000, "w2")]}
    (recording,) = read_file(tmp_path / "a.eaf")[1]
    assert recording.name == "C:/my films/a.mp4"
    assert [(link.name, link.origin) for link in recording.links] == [(recording.name, 0.5)]


def test_rows_at_half_the_rate_cover_every_frame_and_logits_become_scores(tmp_path):
    (tmp_path / "s.csv").write_text("time,score\n" + "".join(f"{n / 25},{n - 10}\n" for n in range(20)))
    (found,) = contents(tmp_path / "s.csv", clock_at(50, 50), options=ReadOptions(logits=True)).values()
    assert (found.scores.start, found.scores.stop, found.scores.values[20]) == (0, 39, 0.5)
    assert 0 < found.scores.values.min() < found.scores.values.max() < 1


@given(st.integers(0, 10**8), st.sampled_from(".,"))
def test_clock_times_read_back_exactly(milliseconds, mark):
    assert parse_seconds(clock_time(milliseconds / 1000, mark)) == Fraction(milliseconds, 1000)


@given(st.lists(st.text("aA./_ :\\", min_size=1, max_size=5).map(lambda stem: f"{stem}.mp4"), unique=True))
def test_every_video_gets_a_name_of_its_own_that_stays_in_the_folder(names):
    for spelled in (file_names(names), identifiers(names)):
        assert len({name.casefold() for name in spelled.values()}) == len(names)
    assert not any(
        {"..", "."} & set(name.split("/")) or name.startswith("/") or "\\" in name
        for name in file_names(names).values()
    )


def test_leading_ava_rows_with_a_strange_label_are_not_taken_for_a_title(tmp_path):
    words = ["MUMBLING", "MUMBLING", "NOT_SPEAKING"]
    rows = [f"talk,{n / 25},0.1,0.1,0.5,0.5,{word},talk:1\n" for n, word in enumerate(words)]
    (tmp_path / "a.csv").write_text("My labels,,,,,,,\n" + "".join(rows))
    assert marks(tmp_path / "a.csv", clock=clock_at(25, 10)) == {
        "talk:1": [(0, 2, "MUMBLING"), (2, 3, "NOT_SPEAKING")]
    }


def test_a_face_is_known_with_no_break_spaces_in_its_name(tmp_path):
    (tmp_path / "a.txt").write_text("0\t1\tFace\xa02\xa0(A):\xa0silent\n", "utf-8")
    assert list(marks(tmp_path / "a.txt").values()) == [[(0, 1000, "silent")]]
