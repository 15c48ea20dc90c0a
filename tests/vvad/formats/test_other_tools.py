"""Layouts as Whisper, ELAN, BORIS, Label Studio and meeting software write them. A frame is a millisecond."""

import json
from itertools import product

import pytest

from tests.support.formats import clock_at, contents, marks
from vvad.errors import BadFileError
from vvad.formats.parsing.incoming import Canvas
from vvad.formats.parsing.times import clock_time
from vvad.formats.parsing.words import meanings
from vvad.formats.reading import read_file, read_paths


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.txt"):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
        return tmp_path / name

    return write


def by_video(path):
    canvas = Canvas(path, "the video", clock_at(1000, 400_000), 640, 360)
    return {
        recording.name: {
            tier.name: [(m.start, m.stop, m.text) for m in tier.place(canvas).marks]
            for tier in recording.tiers
        }
        for recording in read_file(path)[1]
    }


def subtitles(*texts):
    return "".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{t}\n\n" for n, t in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Guest: Hello.", "Host: Note: hi."], {"Guest": ["Hello."], "Host": ["Note: hi."]}),
        (
            ["[SPEAKER_00]: Hi", "[SPEAKER_01]: No", "Hm"],
            {"SPEAKER_00": ["Hi"], "SPEAKER_01": ["No"], "unnamed": ["Hm"]},
        ),
        (["jo b (she/her): Hi", "Dr. Li: At 10:30"], {"jo b (she/her)": ["Hi"], "Dr. Li": ["At 10:30"]}),
        (["- JO: One\ntwo\n- AL: Three"], {"JO": ["One\ntwo"], "AL": ["Three"]}),
        (["JO: One\n- Two"], {"JO": ["One"], "unnamed": ["- Two"]}),
        (["田中\uff1aはい", "佐藤\uff1aいいえ"], {"田中": ["はい"], "佐藤": ["いいえ"]}),
        (["So he said: go", "At 10:30", "Fine"], {"": ["So he said: go", "At 10:30", "Fine"]}),
        (["Listen: now", *"abcde"], {"": ["Listen: now", *"abcde"]}),
    ],
)
def test_speakers_named_in_cue_text_become_tiers(file, texts, expected):
    found = marks(file(subtitles(*texts)))
    assert {name: [mark[2] for mark in own] for name, own in found.items()} == expected


def test_whisper_json_tsv_and_audacity_labels_say_the_same(file):
    segments = [
        {
            "start": 0.96,
            "end": 2.12,
            "text": ' "Bin, blue',
            "speaker": "SPEAKER_00",
            "words": [{"word": "annotations"}],
        },
        {"start": 3, "end": 4.5, "text": " No", "speaker": "SPEAKER_01"},
    ]
    first, second = (960, 2120, '"Bin, blue'), (3000, 4500, "No")
    assert marks(file({"segments": segments}, "a.json")) == {"SPEAKER_00": [first], "SPEAKER_01": [second]}
    assert marks(file('start\tend\ttext\n960\t2120\t"Bin, blue\n3000\t4500\tNo\n')) == {"": [first, second]}
    assert marks(file("start,end,text,speaker\n3000.0,4500.0,No,Ann\n")) == {"Ann": [second]}
    assert marks(file("start,end,text\n3,4.5,No\n")) == {"": [second]}
    assert marks(file("3.0\t4.5\t[[SPEAKER_01]]No\n")) == {"SPEAKER_01": [second]}


WAYS = {
    "hh:mm:ss.ms": lambda ms: clock_time(ms / 1000, "."),
    "ss.msec": lambda ms: str(ms / 1000),
    "msec": str,
    "PAL": lambda ms: f"00:00:{ms // 1000:02}:{ms % 1000 // 40:02}",
}
TURNS = [("P1", 0, 960, "silent"), ("P1", 960, 2120, '"speaking'), ("P2", 2200, 2800, "1")]


@pytest.mark.parametrize(
    "ways", [["hh:mm:ss.ms"], ["ss.msec"], ["msec"], ["hh:mm:ss.ms", "ss.msec"], list(WAYS)]
)
def test_elan_text_is_read_under_each_of_its_export_options(file, ways):
    expected = {"P1": [turn[1:] for turn in TURNS[:2]], "P2": [TURNS[2][1:]]}
    for fields, participant in product((2, 3), ([], [""], ["Ann"])):
        times = [[WAYS[way](t) for t in (a, b, b - a)[:fields] for way in ways] for _, a, b, _ in TURNS]
        rows = [[turn[0], *participant, *own, turn[3]] for turn, own in zip(TURNS, times, strict=True)]
        titles = [
            f"{name} - {way}" for name in ("Begin Time", "End Time", "Duration")[:fields] for way in ways
        ]
        columns = [[*titles, "P1", "P2"]] + [
            [*own, *(turn[3] * (turn[0] == tier) for tier in ("P1", "P2"))]
            for turn, own in zip(TURNS, times, strict=True)
        ]
        for table in (rows, columns):
            assert marks(file("\n".join(map("\t".join, table)))) == expected, table


def test_elan_text_in_another_language_and_of_several_files(file):
    titles = "Temps de départ - ss.msec\tTemps de fin - ss.msec\tDurée - ss.msec\tP1\tFichier\tChemin\n"
    columns = titles + "1.0\t2.0\t1.0\tx\ta.eaf\t/d/a.eaf\n\n3.0\t4.0\t1.0\ty\tb.eaf\t/d/b.eaf\n"
    rows = '"#/d/a.eaf"\nP1\t\t1.0\t2.0\tx\n\n"#/d/b.eaf"\nP1\t\t3.0\t4.0\ty\n'
    for text in (columns, rows):
        assert by_video(file(text)) == {
            "/d/a.eaf": {"P1": [(1000, 2000, "x")]},
            "/d/b.eaf": {"P1": [(3000, 4000, "y")]},
        }
    linked = '"#file:///d/my%20film.mp4 -- offset: 0"\n"#file:///d/a.wav -- offset: 5"\n\nP1\t\t1.0\t2.0\tx\n'
    assert list(by_video(file(linked))) == ["d/my film.mp4"]


BORIS = "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,Start (s),Stop (s),Media file name\n"


def test_boris_times_lose_their_offset_and_the_files_played_before(file):
    observation = "o,player #1:a.mp4;b.mp4|player #2:c.mp4,10,100.000;50.000|150.000"
    events = [
        "Ann,speaking,STATE,11.000,12.000,a.mp4",
        "No focal subject,speaking,STATE,109.000,112.500,a.mp4",
        "Ann,nod,POINT,5,5,a.mp4",
    ]
    path = file(BORIS + "".join(f"{observation},{event}\n" for event in events))
    assert by_video(path) == {
        "a.mp4": {"Ann": [(1000, 2000, "speaking")], "unnamed": [(99_000, 100_000, "speaking")]},
        "b.mp4": {"": [(0, 2500, "speaking")]},
    }


def test_two_boris_observations_of_one_video_stay_apart(file):
    rows = (
        f"{name},player #1:a.mp4,0,9.000,Ann,speaking,STATE,1,{end},a.mp4\n"
        for name, end in (("x", 2), ("y", 3))
    )
    assert marks(file(BORIS + "".join(rows))) == {
        "Ann, x": [(1000, 2000, "speaking")],
        "Ann, y": [(1000, 3000, "speaking")],
    }


def task(*results):
    return [{"data": {"video_url": "v.mp4", "fps": 10}, "annotations": [{"result": list(results)}]}]


def region(start, *labels):
    return {
        "type": "labels",
        "from_name": "speech",
        "value": {"start": start, "end": start + 1, "labels": labels},
    }


def test_label_studio_regions_go_to_the_face_or_speaker_that_their_labels_name(file):
    value = {"ranges": [{"start": 41, "end": 50}], "timelinelabels": ["face2: silent"]}
    frames = {"type": "timelinelabels", "from_name": "speech", "value": value}
    assert marks(
        file(task(region(0.5, "silent"), region(2, "Speaker 1"), region(3, "face2", "speaking"), frames))
    ) == {
        "speech": [(500, 1500, "silent")],
        "Speaker 1": [(2000, 3000, "speaking")],
        "face2": [(4000, 5000, "silent"), (3000, 4000, "speaking")],
    }


@pytest.mark.parametrize(
    ("name", "who"), list(product(["talk", "team call 1", "take 2 3.5"], ["a", "Speaker 1"]))
)
def test_rttm_names_may_have_spaces(file, name, who):
    file(f"{name} 1 0.000 3.000\n", "a.uem")
    for tail in ("", " <NA>", " 0.9 <NA>", " <NA> <NA>"):
        path = file(f"SPEAKER {name} 1   0.960   1.160 <NA> <NA> {who}{tail}\n", "a.rttm")
        assert by_video(path) == {name: {who: [(960, 2120, "speaking")]}}
        assert contents(path)[who].examined == [(0, 3000)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('start_ms,end_ms,label\n"1,000","2,120",x', (1000, 2120)),
        ('start_ms,end_ms,label\n"1,000",2120,x', (1000, 2120)),
        ("start_ms;end_ms;label\n960;1.002.120;x", (960, 1_002_120)),
        ("start_ms;end_ms;label\n1\xa0000;2'120;x", (1000, 2120)),
        ("start_ms;end_ms;label\n960.000;2120.000;x", (960, 2120)),
        ("start_frame;end_frame;label\n1.000;2.120;x", (1000, 2120)),
        ('start,end,label\n"1,001","1,002.5",x', (1_001_000, 1_002_500)),
        ("start;end;label\n1,000;2,120;x", (1000, 2120)),
        ('frame,label\n"1,000",x', (1000, 1001)),
        ('start\tend\ttext\n"1,000"\t"2,120"\tx', (1000, 2120)),
    ],
)
def test_thousands_separators(file, text, expected):
    assert marks(file(text)) == {"": [(*expected, "x")]}


def test_two_speakers_rows_never_share_a_tier(file):
    assert list(marks(file("face,speaker,start,end,label\n1,Ann,0,1,x\n1,Bob,1,2,x\n1,ann,2,3,x"))) == [
        "1 (Ann)",
        "1 (Bob)",
    ]
    assert list(marks(file("participant,frame,label\nAnn,0,x\nBob,1,x"))) == ["Ann", "Bob"]


REFUSED = {
    "0\t1\tsilent\tspeaking": "has more than a start, an end and a text",
    "P1\t\tsoon\t1.0\tx\nP1\t\t1.0\t2.0\tx": "not in a format",
    "0;1;Ann;speaking": "has more than a start, an end and a text",
    "When\tHow long\tWhat\n1\t2\tspeaking": "line 1: the columns “When How long What” are not known",
    "Who\tWhen\tHow long\tWhat\nAnn\t1.0\t2.0\tspeaking": "not in a format",
    "start\tend\ttext\n10\t20\thello": "could be seconds or milliseconds",
    'start,end,label\n998.5,"1,002",x': "“1,002” could have decimals or thousands",
    "P1\t1.0\t2.0\t1.0\tx\nP1\t2.0\t3.0\t1.0\tx\nP1\t3.0\t9.0\t1.0\tx": "line 3: “P1 3.0 9.0 1.0 x” does not have",
    "Begin Time - PAL\tEnd Time - PAL\tP1\n00:00:01:00\t00:00:02:00\tx": "export it with begin time",
    "Time,Subject,Behavior,Status\n1,Ann,speaking,START": "not BORIS's aggregated events",
    "Media file,Total length,Subject,Behavior,Behavior type,Start (s),Stop (s)\nb.mp4,5000,A,x,STATE,1,2": "across several files",
    '[{"video": "v.mp4", "annotation_id": 1, "tricks": []}]': "not JSON-MIN",
    "SPEAKER f 1 0.5 1 <NA> <NA> a <NA> <NA> SPEAKER f 1 2 1 <NA> <NA> b <NA> <NA>": "is not “SPEAKER",
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_layout_that_is_not_understood_whole_is_refused(file, text, cause):
    with pytest.raises(BadFileError) as refusal:
        contents(file(text))
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (task({"type": "choices", "from_name": "a", "value": {}}), "“choices” results"),
        (
            task({"type": "labels", "from_name": "a", "value": {"start": 0, "end": 2, "text": "Hi"}}),
            "“labels” results",
        ),
        (
            '"ooTextFile"\n"TextGrid"\n0 1 <exists> 1\n"TextTier" "nods" 0 1 1\n0.5 "x"',
            "the point tier “nods”",
        ),
        (
            '<annotations><track id="0" label="face"><polygon frame="0"/></track></annotations>',
            "“polygon” tracks",
        ),
        (f"{BORIS}o,NA,0,NA,Ann,nod,POINT,5,5,NA", "point events"),
        ("start,end,label,Mood\n0,1,silent,calm", "the column “Mood”"),
    ],
)
def test_what_is_not_read_is_named(file, text, named):
    assert list(read_paths([file(text)]).unread) == [named]


def test_any_text_as_speech_spares_labels_and_descriptions_of_sounds():
    labels = {"silent": 3, "laughing": 9, "no": 1}
    assert list(meanings(labels, {}, speech_text=True).values()) == ["silent", "speaking", "speaking"]
    transcript = {"silence": 1, "the": 30, "[door slams]": 1, "♪ ♪": 1}
    assert list(meanings(transcript, {}, speech_text=True).values()) == ["speaking"] * 2 + ["unlabelled"] * 2
