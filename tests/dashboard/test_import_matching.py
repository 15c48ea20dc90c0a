"""Which video and face an import goes to, what it advises, and the page that asks."""

import shutil

import pytest
from streamlit.testing.v1 import AppTest

from dashboard.workflows.add import add
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, score_lips, standing_imports, undo_import
from dashboard.workflows.imports.choices import Choices, OpenQuestionsError
from dashboard.workflows.project import Project
from tests.support.clips import numbered, steady, write_clip
from tests.support.running import query, stored_segments, video_id
from vvad.errors import BadFileError

MEETING = "Meeting 10:30.mp4"


@pytest.fixture
def project(work, made_once, tmp_path):
    """Has one video of three seconds, in which no face is found."""

    def build(folder):
        write_clip(folder / "media/a.mp4", (numbered(n, (240, 240)) for n in range(75)), steady(75))
        made = Project(folder)
        add(made, work, [(folder / "media/a.mp4").rename(folder / "media" / MEETING)])
        made.store.close()

    return Project(shutil.copytree(made_once("meeting", build), tmp_path / "meeting"))


@pytest.fixture
def bring(work, tmp_path):
    def run(project, files, **choices):
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        return import_files(project, work, [tmp_path / name for name in files], Choices(**choices))

    return run


@pytest.mark.parametrize(
    ("name", "choices", "start", "speaker"),
    [
        ("zoom.vtt", {"speech_text": True, "tiers": {"Guest": ""}}, 24, "Guest"),
        ("whisperx.srt", {"speech_text": True, "tiers": {"SPEAKER_00": ""}}, 24, None),
        ("elan-columns.txt", {"speech_text": True, "tiers": {"P1": ""}}, 24, None),
        ("elan-rows.txt", {}, 24, "P1"),
        ("boris.csv", {}, 24, "P1"),
        ("whisper.tsv", {}, 24, None),
        ("whisper.json", {}, 24, None),
        ("label-studio-timeline.json", {}, 24, None),
        ("name-with-spaces.rttm", {}, 24, None),
        ("thousands.csv", {}, 25, None),
        ("windows-1252.csv", {}, 24, "Léa"),
    ],
)
def test_files_of_other_tools_give_the_frames_that_they_mean(
    project, work, shared, name, choices, start, speaker
):
    import_files(project, work, [shared / "faults" / name], Choices(video=MEETING, **choices))
    assert [s for s in stored_segments(project.root, MEETING) if s[2] != "silent"] == [
        (start, 53, "speaking")
    ]
    assert query(project.root, "SELECT name FROM speakers") == [(speaker,)] * bool(speaker)


def test_a_file_about_a_missing_video_never_lands_on_the_only_one(project, bring):
    files = {"Meeting 10_30.txt": "0\t1\tspeaking", "tuesday.txt": "2\t3\tspeaking"}
    with pytest.raises(OpenQuestionsError, match=r"tuesday\.txt: .* fits no video .*--skip-missing"):
        bring(project, files)
    assert "Left out, as not in the project: 1 video" in bring(project, files, skip_missing=True)
    assert stored_segments(project.root, MEETING) == [(0, 25, "speaking")]


def test_a_zipped_export_finds_a_video_whose_name_no_file_may_have(project, bring, work, tmp_path):
    bring(project, {"a.txt": "0\t1\tspeaking"})
    export(project, work, "textgrid", tmp_path / "out")
    undo_import(project)
    packed = shutil.make_archive(str(tmp_path / "labels"), "zip", tmp_path / "out")
    import_files(project, work, [packed], Choices(skip_missing=True, face="whole-frame"))
    assert stored_segments(project.root, MEETING, 2) == [(0, 25, "speaking")]


@pytest.mark.parametrize(
    "text",
    [
        "speaker,start,end,label\nBob,2,3,speaking",
        "face,speaker,start,end,label\n1,Bob,2,3,speaking",
        "speaker,frame,x,y,width,height,label\nBob,50,0,0,240,240,speaking",
        "SPEAKER a 1 2 1 <NA> <NA> Bob <NA> <NA>",
        "1\n00:00:02,000 --> 00:00:03,000\nBob: speaking",
    ],
)
def test_one_speakers_rows_go_to_a_face_named_as_another_only_when_asked(project, bring, text):
    bring(project, {"ann.csv": "speaker,start,end,label\nAnn,0,1,speaking"})
    with pytest.raises(OpenQuestionsError, match=r"is “Bob”\? Pass --face with one of person1 \(Ann\)"):
        bring(project, {"bob.txt": text}, video=MEETING)
    bring(project, {"bob.txt": text}, video=MEETING, face="1")
    assert stored_segments(project.root, MEETING)[1][0] == 50


def test_one_face_is_not_given_two_speakers_at_once(project, bring):
    with pytest.raises(BadFileError, match="“Ann” and “Bob” both speak in it"):
        bring(project, {"a.txt": "0\t1\tAnn: speaking\n1\t2\tBob: speaking"}, face="whole-frame")


def test_any_text_as_speech_is_advised_only_for_what_may_be_a_transcript(project, bring):
    for first, advised in (("0", False), ("Hello", True)):
        with pytest.raises(OpenQuestionsError) as asked:
            bring(project, {"a.txt": f"0\t1\t{first}\n1\t2\tlaughing"})
        assert ("--speech-text" in str(asked.value)) == advised


def test_what_was_passed_over_is_said(project, bring):
    said = bring(project, {"a.csv": "start,end,label,mood\n0,1,silent,\n1.001,1.002,speaking,"})
    assert said.endswith("Too short to hold a frame: 1 mark. Not read: the column “mood”.")


def _page(root):
    from pathlib import Path

    import streamlit as st

    from dashboard.pages import import_labels
    from dashboard.workflows.project import Project

    class NoJobs:
        active = troubled = ended = staticmethod(lambda *_: [])
        submit = staticmethod(lambda title, request: st.session_state.update(request=request))

    st.session_state["active-jobs"] = []
    import_labels.show(Project(Path(root)), NoJobs())


def page_of(root):
    return AppTest.from_function(_page, args=(str(root),), default_timeout=60).run()


def test_a_wrong_answer_is_marked_and_can_be_changed(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "dashboard.pages.import_labels.thumbnail_address", lambda *_, **__: "http://localhost/a.jpg"
    )
    (path := tmp_path / "conversation.txt").write_text(
        "A\t0.0\t1.0\tignore\nB\t0.0\t2.0\tsilent\nC\t5.0\t6.0\tsilent"
    )
    page = page_of(demo)
    page.text_input[0].set_value(str(path)).run()
    for question, answer in enumerate("112"):
        page.multiselect[question].select(f"person{answer}").run()

    def state():
        marked = [box.label.startswith(":red") for box in page.multiselect]
        return marked, next(button for button in page.button if button.label == "Import").disabled

    assert state() == ([True, True, False], True)
    assert page.error[0].value.endswith("face 1")
    page.multiselect[1].set_value(["person2"]).run()
    assert (state(), list(page.error)) == (([False] * 3, False), [])


def test_matches_are_chosen_with_their_evidence_and_the_job_gets_what_was_shown(
    demo, work, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        "dashboard.pages.import_labels.thumbnail_address", lambda *_, **__: "http://localhost/a.jpg"
    )
    turns = {"A": "3.2 2.8", "B": "0.6 2.2", "C": "11.6 0.4"}
    (path := tmp_path / "a.rttm").write_text(
        "".join(f"SPEAKER conversation 1 {times} <NA> <NA> {who} <NA> <NA>\n" for who, times in turns.items())
    )
    score_lips(Project(demo), work, [video_id(demo, "conversation.mp4")])
    page = page_of(demo)
    page.text_input[0].set_value(str(path)).run()
    assert [box.value for box in page.multiselect] == [["person2"], ["person1"], []]
    assert "of 2.8 s with this voice" in page.caption[0].value.replace("\\", "")
    page.multiselect[2].select("person1").select("off-screen").run()
    next(button for button in page.button if button.label == "Confirm and import").click().run()
    choices = page.session_state["request"].choices
    assert not choices.accept_matches
    assert {key[-1]: answer for key, answer in choices.answers.items()} == {
        "A": "person2",
        "B": "person1",
        "C": "off-screen",
    }


def test_undo_asks_first(project, bring):
    for n in range(2):
        bring(project, {f"{n}.txt": f"{n}\t{n + 1}\tsilent"})
    page = page_of(project.root)
    for _ in range(2):
        next(button for button in page.button if button.label == "Undo…").click().run()
    assert len(standing_imports(project)) == 2
    assert [button.label for button in page.button].count("Undo the import") == 1


def test_the_page_has_a_field_for_each_option_that_a_message_names(project, tmp_path):
    (path := tmp_path / "theirs.csv").write_text("frame,raw_score\n0,-2\n1,3\n")
    page = page_of(project.root)
    page.text_input[0].set_value(str(path)).run()
    next(box for box in page.text_input if box.label == "Column of scores").set_value("raw_score").run()
    assert "“The scores are logits” under More" in page.error[0].value
    next(box for box in page.checkbox if box.label == "The scores are logits").check().run()
    assert not page.error
    assert page.markdown[0].value.startswith("Read as Score table")


def test_the_page_offers_meanings_for_labels_and_not_for_a_transcripts_words(project, tmp_path):
    (tmp_path / "said.json").write_text(
        '{"text": "hello", "segments": [{"start": 0, "end": 1, "text": "hello"}]}'
    )
    (tmp_path / "marks.txt").write_text("0\t1\tspeaking")
    page = page_of(project.root)
    for name, kind, boxes in (("said.json", "Whisper", 0), ("marks.txt", "Audacity", 1)):
        page.text_input[0].set_value(str(tmp_path / name)).run()
        assert page.markdown[0].value.startswith(f"Read as {kind}")
        assert len(page.selectbox) == boxes
