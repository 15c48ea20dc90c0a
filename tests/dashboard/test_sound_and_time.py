"""The sound that is heard, and the zero that each format counts from, through a project."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

from dashboard.workflows.add import add, open_videos
from dashboard.workflows.add.sound_tracks import choose_sound_track
from dashboard.workflows.detect import detect
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, undo_import
from dashboard.workflows.imports.choices import Choices, OpenQuestionsError
from dashboard.workflows.label.suggestions import stored_suggestions, suggest
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from dashboard.workflows.work import Work
from db.models import Video
from db.queries.lanes import lanes
from db.queries.search import VideoSearch
from db.queries.sound_tracks import with_several_sound_tracks
from tests.support.sound import Sound, clip_with, loudness, sound_of, tone
from vvad.methods.registry import WITH_SOUND, create
from vvad.video.playback import waveform_of

IDS = {"early.mp4": 1, "late.mp4": 2, "opposed.mp4": 3, "plain.mp4": 4, "two.mp4": 5}


@pytest.fixture(scope="module")
def template(made_once, workers):
    """The sound of `early` starts 0.4 s before its picture, and that of `late` 0.4 s after."""

    def build(folder):
        (media := folder / "media").mkdir(parents=True)
        exact = {"codec": "pcm_f32le"}
        clip_with(media / "early.mp4", [Sound([tone(3.4)])], picture_start=0.4, **exact)
        clip_with(media / "late.mp4", [Sound([tone(2.6)], 0.4)], **exact)
        clip_with(media / "opposed.mp4", [Sound([tone(1), -tone(1)])], frames=25)
        clip_with(media / "plain.mp4", [Sound([tone(3)] * 2)], **exact)
        clip_with(media / "two.mp4", [Sound([tone(1, 0.1)]), Sound([tone(1, 0.4)], default=True)], frames=25)
        with closing((project := Project(folder)).store):
            assert add(project, Work(workers), [media], cascades=True) == list(IDS.values())

    return made_once("sound-and-time", build)


@pytest.fixture
def project(template, tmp_path):
    project = Project(shutil.copytree(template, tmp_path / "project"))
    with closing(project.store):
        yield project


@pytest.fixture
def bring(work, tmp_path):
    def run(project, text, **choices):
        (tmp_path / "labels.txt").write_text(text)
        return import_files(project, work, [tmp_path / "labels.txt"], Choices(**choices))

    return run


def speech(project):
    with project.store.read() as session:
        return {
            session.get_one(Video, lane.video_id).name: (s.start, s.stop)
            for lane in lanes(session, Video.id > 0, layer=project.layer)
            for s in lane.segments
            if s.label == "speaking"
        }


def row_of(project, name):
    with project.store.read() as session:
        video = session.get_one(Video, IDS[name])
        assert video.layout
        return video


def eaf(*media):
    links = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/study/{name}" TIME_ORIGIN="{origin}" '
        f'MIME_TYPE="{"audio/x-wav" if name.endswith("wav") else "video/mp4"}"/>'
        for name, origin in media
    )
    return (
        f"<ANNOTATION_DOCUMENT><HEADER>{links}</HEADER><TIME_ORDER>"
        '<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="2000"/></TIME_ORDER>'
        '<TIER TIER_ID="P1"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">'
        "<ANNOTATION_VALUE>speaking</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )


def elan_text(*media):
    return (
        "".join(f'"#file:///d/{name} -- offset: {ms}"\n' for name, ms in media)
        + "\nP1\t\t1.0\t2.0\tspeaking\n"
    )


RTTM = "SPEAKER x 1 1.0 1.0 <NA> <NA> A <NA> <NA>\n"
FROM_THE_SOUND, FROM_THE_PLAYER, FROM_THE_FIRST_FRAME = (15, 35), (15, 25), (25, 25)
SECOND_ONE_TO_TWO = {
    "rttm": (RTTM, FROM_THE_SOUND),
    "audacity": ("1.0\t2.0\tspeaking\n", FROM_THE_SOUND),
    "textgrid": (
        '"ooTextFile" "TextGrid" 0 3 <exists> 1 "IntervalTier" "a" 0 3 1 1 2 "speaking"',
        FROM_THE_SOUND,
    ),
    "whisper": (json.dumps({"segments": [{"start": 1, "end": 2, "text": "Hello"}]}), FROM_THE_SOUND),
    "eaf of a wav": (eaf(("x.wav", 0)), FROM_THE_SOUND),
    "srt": ("1\n00:00:01,000 --> 00:00:02,000\nspeaking\n", FROM_THE_PLAYER),
    "vtt": ("WEBVTT\n\n00:01.000 --> 00:02.000\nspeaking\n", FROM_THE_PLAYER),
    "eaf": (eaf(("x.mp4", 0)), FROM_THE_PLAYER),
    "elan-text": (elan_text(), FROM_THE_PLAYER),
    "boris": ("Subject,Behavior,Behavior type,Start (s),Stop (s)\n,speaking,STATE,1,2\n", FROM_THE_PLAYER),
    "csv": ("start,end,label\n1,2,speaking\n", FROM_THE_FIRST_FRAME),
}


@pytest.mark.parametrize("name", SECOND_ONE_TO_TWO)
def test_each_format_is_read_from_its_own_zero(project, bring, name):
    text, (early, late) = SECOND_ONE_TO_TWO[name]
    for video in ("early.mp4", "late.mp4", "plain.mp4"):
        bring(project, text, video=video)
    assert speech(project) == {
        "early.mp4": (early, early + 25),
        "late.mp4": (late, late + 25),
        "plain.mp4": (25, 50),
    }


def test_an_offset_is_the_time_at_which_a_cut_starts_in_a_player(project, bring):
    bring(project, "1\n00:01:01,000 --> 00:01:02,000\nspeaking\n", video="early.mp4", offset=60)
    assert speech(project) == {"early.mp4": (15, 40)}


def test_an_alignment_beside_a_video_counts_from_its_sound(project, work):
    (project.media / "early.align").write_text("0 25000 sil\n25000 50000 bin\n50000 85000 sil\n")
    add(project, work, [project.media], cascades=True)
    assert (speech(project), work.problems) == ({"early.mp4": (15, 40)}, [])


@pytest.mark.parametrize(
    ("name", "early", "late"),
    [
        ("rttm", "early 1 1.400 1.000", "late 1 0.600 1.000"),
        ("audacity", "1.400000\t2.400000", "0.600000\t1.600000"),
        ("textgrid", "xmin = 1.4 ", "xmin = 0.6 "),
        ("srt", "01,400 --> 00:00:02,400", "01,000 --> 00:00:02,000"),
        ("vtt", "01.400 --> 00:00:02.400", "01.000 --> 00:00:02.000"),
        ("label-studio", '"start":36,"end":60', '"start":26,"end":50'),
        ("eaf", 'TIME_VALUE="1400"', 'TIME_VALUE="1000"'),
    ],
)
def test_each_format_is_written_from_its_own_zero(project, work, bring, tmp_path, name, early, late):
    bring(project, "video,start_frame,end_frame,label\nearly.mp4,25,50,speaking\nlate.mp4,25,50,speaking\n")
    export(project, work, name, tmp_path / "out", Selection())
    for stem, wanted in (("early", early), ("late", late)):
        file = next(
            (tmp_path / "out").glob({"rttm": "*.rttm", "label-studio": "*.json"}.get(name, f"{stem}.*"))
        )
        assert wanted in file.read_text()
    undo_import(project)
    import_files(project, work, [tmp_path / "out"])
    assert speech(project) == {"early.mp4": (25, 50), "late.mp4": (25, 50)}


def test_labels_before_the_sound_are_counted_as_left_out(project, work, bring, tmp_path):
    bring(project, "video,start_frame,end_frame,label\nlate.mp4,0,4,silent\nlate.mp4,4,50,speaking\n")
    done = export(project, work, "rttm", tmp_path / "out", Selection())
    assert "late 1 0.000 1.600" in (tmp_path / "out/speech.rttm").read_text()
    assert (tmp_path / "out/speech.uem").read_text() == "late 1 0.000 1.600\n"
    assert [note[:27] for note in done.notes] == ["10 labelled frames left out"]


@pytest.mark.parametrize(
    ("text", "choices", "wanted"),
    [
        (eaf(("late.mp4", 0), ("plain.mp4", 1000)), {}, {"late.mp4": (25, 50)}),
        (eaf(("late.mp4", 0), ("plain.mp4", 1000)), {"video": "plain.mp4"}, {"plain.mp4": (50, 75)}),
        (eaf(("absent.mp4", 200), ("plain.mp4", 1000)), {}, {"plain.mp4": (50, 75)}),
        (eaf(("a/plain.mp4", 0), ("media/plain.mp4", 1000)), {}, {"plain.mp4": (50, 75)}),
        (eaf(("plain.wav", 600), ("plain.mp4", 200)), {}, {"plain.mp4": (30, 55)}),
        (eaf(("renamed.mp4", 200)), {"video": "plain.mp4"}, {"plain.mp4": (30, 55)}),
        (elan_text(("late.mp4", 0), ("plain.mp4", 1000)), {"video": "plain.mp4"}, {"plain.mp4": (50, 75)}),
        (elan_text(("plain.mp4", 400)), {"master_offset": "not-added"}, {"plain.mp4": (35, 60)}),
        (elan_text(("plain.mp4", 400)), {"master_offset": "added"}, {"plain.mp4": (25, 50)}),
        (elan_text(("a.wav", 400), ("plain.mp4", 200)), {"master_offset": "added"}, {"plain.mp4": (20, 45)}),
    ],
    ids=range(10),
)
def test_each_video_linked_in_elan_has_its_own_origin(project, bring, text, choices, wanted):
    bring(project, text, **choices)
    assert speech(project) == wanted


@pytest.mark.parametrize(
    ("text", "answer"),
    [(eaf(("a.mp4", 0), ("b.mp4", 400)), "C:/study/b.mp4"), (elan_text(("plain.mp4", 400)), "not-added")],
    ids=["which video", "whether it was added"],
)
def test_an_origin_that_the_file_leaves_open_is_asked_for(project, bring, text, answer):
    with pytest.raises(OpenQuestionsError) as asked:
        bring(project, text, video="plain.mp4")
    (question,) = asked.value.questions
    bring(project, text, video="plain.mp4", answers={question.key: answer})
    assert speech(project) == {"plain.mp4": (35, 60)}


def test_playback_waveform_suggestions_and_clips_follow_the_chosen_track(project, work, bring, tmp_path):
    def amplitudes(folder):
        copy = project.playback(row_of(project, "two.mp4"))
        export(project, work, "clips", tmp_path / folder, Selection())
        (clip,) = (tmp_path / folder).rglob("*.mp4")
        peak = (np.median(np.fromfile(waveform_of(copy), np.uint8)) / 255) ** 2
        return [loudness(sound_of(copy)[0]), peak, loudness(sound_of(clip)[0])]

    bring(project, "video,start,end,label\ntwo.mp4,0,1,speaking\n")
    suggest(project, work, IDS["two.mp4"], WITH_SOUND)
    assert stored_suggestions(project, row_of(project, "two.mp4"), WITH_SOUND)
    assert amplitudes("default") == pytest.approx([0.4] * 3, rel=0.1)
    add(project, work, [project.media / "two.mp4"], sound_track=1)
    assert amplitudes("chosen") == pytest.approx([0.1] * 3, rel=0.1)
    assert stored_suggestions(project, row_of(project, "two.mp4"), WITH_SOUND) is None
    shutil.rmtree(project.cache)
    open_videos(project, work, [IDS["two.mp4"]])
    assert amplitudes("made again") == pytest.approx([0.1] * 3, rel=0.1)
    shutil.rmtree(project.cache)
    choose_sound_track(project, work, IDS["two.mp4"], 2)
    open_videos(project, work, [IDS["two.mp4"]])
    assert amplitudes("chosen without a copy") == pytest.approx([0.4] * 3, rel=0.1)
    with project.store.read() as session:
        assert [video.name for video in with_several_sound_tracks(session, VideoSearch())] == ["two.mp4"]


@pytest.mark.parametrize(("track", "amplitude"), [(None, 0.4), (1, 0.1)])
def test_a_rendering_has_the_chosen_track(template, work, tmp_path, track, amplitude):
    detect(
        work, [template / "media/two.mp4"], create("luminance"), None, tmp_path / "a.mp4", sound_track=track
    )
    assert loudness(sound_of(tmp_path / "a.mp4")[0]) == pytest.approx(amplitude, rel=0.1)


def as_released(project):
    """Take out of the layouts what version 0.1.0 did not put in."""
    added = {"player_start", "sound_tracks", "sound_track", "stretches"}
    with project.store.write() as session:
        for video in (session.get_one(Video, number) for number in IDS.values()):
            video.layout = {name: value for name, value in video.layout.items() if name not in added}
    project.store.close()


def test_a_released_project_gets_its_zeros_and_loses_only_the_copies_that_were_wrong(project, bring):
    as_released(project)
    with closing((opened := Project(project.root)).store):
        bring(opened, RTTM, video="early.mp4")
        assert speech(opened) == {"early.mp4": (15, 40)}
        assert [name for name in IDS if not opened.playable(row_of(opened, name))] == [
            "opposed.mp4",
            "two.mp4",
        ]
        assert row_of(opened, "two.mp4").layout["sound_track"] == 2


def test_a_released_video_whose_file_is_away_is_upgraded_when_it_is_linked_again(
    project, work, bring, tmp_path
):
    as_released(project)
    shutil.move(project.media, tmp_path / "moved")
    with closing((opened := Project(project.root)).store):
        bring(opened, "video,start,end,label\nearly.mp4,1,2,silent\n")
        (note,) = export(opened, work, "audacity", tmp_path / "out", Selection()).notes
        assert "such as early.mp4, count from the first frame" in note
        add(opened, work, [tmp_path / "moved"], cascades=True)
        bring(opened, RTTM, video="late.mp4")
        assert speech(opened) == {"late.mp4": (35, 60)}
