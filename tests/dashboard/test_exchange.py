"""Import and export on a project."""

import json
import shutil
import wave

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, undo_import
from dashboard.workflows.imports.choices import Choices, OpenQuestionsError
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from db.history.changes import RefusedEditError
from tests.support.clips import number_in, numbered, steady, write_clip
from tests.support.running import complaints, query, stored_segments, video_id, vvad
from vvad.errors import BadFileError, WorkbenchError
from vvad.evaluation.captions import describe_protocol
from vvad.formats.records import WriteOptions
from vvad.formats.registry import READABLE, WRITABLE

TALK = "conversation.mp4"


@pytest.fixture
def project(demo):
    return Project(demo)


@pytest.fixture
def bring(project, work, tmp_path):
    def run(text, name="labels.csv", **choices):
        (tmp_path / name).write_text(text, "utf-8")
        return import_files(project, work, [tmp_path / name], Choices(**choices))

    return run


def edit(project, name, face, /, **fields):
    video = video_id(project.root, name)
    ((track,),) = query(project.root, "SELECT id FROM tracks WHERE video_id = ? AND number = ?", video, face)
    key = str(query(project.root, "SELECT count(*) FROM changes"))
    (answer,) = apply_edits(project, [{"key": key, "video": video, "track": track, "type": "paint"} | fields])
    assert answer["saved"], answer


def everything(project):
    columns = "v.name, t.number, t.kind, s.start, s.stop, s.label"
    return query(
        project.root,
        f"SELECT {columns} FROM videos v JOIN tracks t ON t.video_id = v.id LEFT JOIN segments s ON s.track_id = t.id WHERE NOT t.removed ORDER BY {columns}",
    )


@pytest.mark.parametrize("name", [name for name in WRITABLE if name in READABLE])
def test_each_format_goes_out_and_in_once_and_is_undone(project, demo_template, work, tmp_path, name):
    edit(project, TALK, 1, strokes=[(0, 1, "speaking"), (1, 120, "silent"), (299, 300, "silent")])
    edit(project, TALK, 2, strokes=[(0, 60, "silent"), (60, 120, "speaking"), (299, 300, "speaking")])
    notes = export(project, work, name, tmp_path / "out").notes
    assert [note.partition(" into")[0] for note in notes] == ["Paste cvat-labels.json"] * (name == "cvat")
    other = Project(shutil.copytree(demo_template, tmp_path / "other"))
    for video, face, frames in query(
        other.root, "SELECT v.name, t.number, v.frame_count FROM videos v JOIN tracks t ON t.video_id = v.id"
    ):
        edit(other, video, face, strokes=[(0, frames, None)])
    blank = everything(other)
    import_files(other, work, [tmp_path / "out"])
    assert everything(other) == everything(project) != blank
    log = query(other.root, "SELECT count(*) FROM changes")
    assert import_files(other, work, [tmp_path / "out"]).startswith("Nothing changed")
    assert query(other.root, "SELECT count(*) FROM changes") == log
    undo_import(other)
    assert everything(other) == blank


def test_json_restores_everything_in_a_new_project(project, demo_template, work, tmp_path):
    edit(project, TALK, 1, strokes=[(0, 200, "speaking")], accepted_from="lips")
    edit(project, TALK, 1, type="split-segment", frame=20)
    edit(project, TALK, 1, type="split-face", frame=100)
    edit(project, TALK, 3, type="speaker", name="=Zoë")
    edit(project, TALK, 3, type="box", frame=150, start=140, stop=160, box=(10, 10, 50, 60))
    edit(project, TALK, 2, type="remove")
    edit(project, TALK, 1, track=0, strokes=[(5, 9, "speaking")])
    edit(project, "s1/clip-1.mp4", 1, strokes=[(0, 5, None), (20, 30, "ignore")])
    (first,) = export(project, work, "json", tmp_path / "first").files
    new = Project(shutil.copytree(demo_template, tmp_path / "new"))
    before = everything(new)
    import_files(new, work, [first])
    assert json.loads(export(new, work, "json", tmp_path / "second").files[0].read_bytes()) == json.loads(
        first.read_bytes()
    )
    for same in (new, project):
        assert import_files(same, work, [first]).startswith("Nothing changed")
    undo_import(new)
    assert everything(new) == before


def test_a_persons_labels_are_replaced_only_when_asked(project, bring):
    edit(project, TALK, 1, strokes=[(10, 20, "silent")])
    text = f"video,face,start,end,label\n{TALK},1,0,2,speaking"
    with pytest.raises(OpenQuestionsError, match=r"10 frames have other labels .* frame 10 .*--replace"):
        bring(text)
    bring(text, existing="keep")
    assert stored_segments(project.root, TALK) == [
        (0, 10, "speaking"),
        (10, 20, "silent"),
        (20, 50, "speaking"),
    ]
    bring(text, existing="replace")
    assert stored_segments(project.root, TALK) == [(0, 50, "speaking")]
    undo_import(project)
    edit(project, TALK, 1, strokes=[(0, 5, "ignore")])
    with pytest.raises(RefusedEditError, match="edited since"):
        undo_import(project)
    assert stored_segments(project.root, TALK)[:3] == [
        (0, 5, "ignore"),
        (5, 10, "speaking"),
        (10, 20, "silent"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("clip-1.mp4,1,0,1,silent", "fits 4 videos"),
        ("s9/clip-1.mp4,1,0,1,silent", "fits no video"),
        (f"{TALK},,2,3,silent", "which person"),
        (f"{TALK},7,2,3,silent", "which person"),
        (f"{TALK},1,2,3,laughing", "line 3: “laughing” is not a label. Pass --map"),
        (f"{TALK},1,0.5,3,silent", "line 3: “silent” overlaps line 2"),
    ],
)
def test_what_is_ambiguous_is_asked_and_nothing_is_stored(project, bring, row, cause):
    before = everything(project)
    with pytest.raises(WorkbenchError, match=cause):
        bring(f"video,face,start,end,label\n{TALK},1,0,1,speaking\n{row}")
    assert everything(project) == before


def test_a_transcript_goes_to_the_faces_that_its_voices_name(project, bring):
    edit(project, TALK, 2, type="speaker", name="Guest")
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v guest>No\n\n00:03.000 --> 00:04.000\n<v Host>Why?"
    with pytest.raises(OpenQuestionsError, match="“Host”"):
        bring(text, "conversation.vtt", speech_text=True)
    bring(text, "conversation.vtt", speech_text=True, gaps_silent=True, tiers={"Host": "1", "guest": ""})
    assert stored_segments(project.root, TALK, 2) == [
        (0, 25, "silent"),
        (25, 50, "speaking"),
        (50, 300, "silent"),
    ]
    assert stored_segments(project.root, TALK, 1)[1] == (75, 100, "speaking")


def test_boxes_that_fit_no_face_make_a_track_that_undo_spares_once_it_is_worked_on(project, bring):
    rows = "".join(
        f"conversation,{900 + n / 25:.2f},0.45,0.01,0.55,0.2,NOT_SPEAKING,c:7\n" for n in range(30)
    )
    with pytest.raises(BadFileError, match="--offset"):
        bring(rows)
    assert "1 new face" in bring(rows, offset=900)
    assert stored_segments(project.root, TALK, 3) == [(0, 30, "silent")]
    edit(project, TALK, 3, strokes=[(10, 20, "speaking")])
    with pytest.raises(RefusedEditError):
        undo_import(project)


def test_a_score_table_is_compared_by_its_own_boxes(project, work, bring, tmp_path):
    table = pd.read_csv(export(project, work, "frames", tmp_path).files[0]).dropna(subset="label")
    table = table[table["video"] != "s1/clip-1.mp4"].assign(face=9, x=lambda rows: rows["x"] + 5)
    table["score"] = 0.4 * (table["label"] == "speaking") + np.random.default_rng(0).random(len(table)) * 0.6
    stranger = table.assign(face=10, x=table["x"] + 150, score=1 - table["score"])
    text = pd.concat([stranger, table]).drop(columns="label").to_csv(index=False)
    assert "“rival”" in bring(text, "Rival.csv")
    assert bring(text, "Rival.csv").startswith("Nothing changed")
    run = next(run for run in evaluate(project, work, ["rival"]) if run.method == "rival")
    assert run.results["frame"]["roc_auc"] == pytest.approx(
        roc_auc_score(table["label"] == "speaking", table["score"])
    )
    assert "imported scores: 1 labelled video" in describe_protocol(run.protocol)
    undo_import(project)
    with pytest.raises(WorkbenchError, match="no method “rival”"):
        evaluate(project, work, ["rival"])


def test_an_export_takes_what_is_chosen_and_never_makes_silence_of_the_rest(project, work, tmp_path):
    edit(project, TALK, 1, strokes=[(0, 50, "speaking")], accepted_from="lips")
    edit(project, TALK, 2, strokes=[(0, 50, "silent"), (50, 60, "speaking")])
    edit(project, TALK, 2, type="speaker", name="Guest")
    for index, (chosen, expected) in enumerate(
        [
            ({"origins": ["accepted"]}, [[1, 0, 50]]),
            ({"speakers": ["guest"], "labels": ["Speaking"]}, [[2, 50, 60]]),
            ({"annotators": [project.author], "labels": ["silent"]}, [[2, 0, 50]]),
        ]
    ):
        (file,) = export(project, work, "csv", tmp_path / str(index), Selection(**chosen)).files
        assert pd.read_csv(file)[["face", "start_frame", "end_frame"]].to_numpy().tolist() == expected
    done = export(project, work, "rttm", tmp_path, Selection(speakers=["Guest"]))
    assert (tmp_path / "speech.uem").read_text() == ""
    assert done.notes[0].startswith("50 labelled frames left out")


def test_clips_are_split_by_speaker_and_an_overwrite_leaves_none_stale(project, work, tmp_path):
    out = tmp_path / "clips"
    export(project, work, "clips", out, Selection(speakers=["s1", "s2", "s3"]))
    manifest = pd.read_csv(out / "manifest.csv")
    assert manifest.groupby("speaker")["split"].nunique().tolist() == [1, 1, 1]
    assert set(manifest["split"]) == {"train", "validation", "test"}
    for row in pd.read_csv(out / "test/metadata.csv").itertuples():
        with av.open(out / "test" / row.file_name) as clip:
            shapes = [(frame.width, frame.height) for frame in clip.decode(video=0)]
            assert (shapes, len(clip.streams.audio)) == ([(195, 315)] * (row.end_frame - row.start_frame), 1)
        assert row.file_name.startswith(f"{row.label}/")
    assert f"| imported | {len(manifest)} |" in (out / "README.md").read_text(encoding="utf-8")
    windows = WriteOptions(region="mouth", window=1)
    with pytest.raises(BadFileError, match="earlier export"):
        export(project, work, "clips", out, None, windows)
    export(project, work, "clips", out, Selection(speakers=["s4"]), windows, overwrite=True)
    manifest = pd.read_csv(out / "manifest.csv")
    assert {path.relative_to(out).as_posix() for path in out.rglob("*.mp4")} == set(manifest["file_name"])
    assert set(manifest["end_frame"] - manifest["start_frame"]) == {25}


def test_clips_and_crops_hold_the_very_frames_and_sound_that_were_labelled(work, tmp_path):
    beep = np.zeros(96_000, np.float32)
    beep[48_000:52_800] = np.sin(np.arange(4800) / 8)
    write_clip(tmp_path / "in/a.mp4", (numbered(n, (240, 240)) for n in range(50)), steady(50), sound=beep)
    project = Project(tmp_path / "project")
    add(project, work, [tmp_path / "in"])
    rows = "".join(f"{n},0,0,240,240,{'speaking' if n < 30 else 'inaudible'}\n" for n in range(20, 35))
    (tmp_path / "a.csv").write_text(f"frame,x,y,width,height,label\n{rows}")
    import_files(project, work, [tmp_path / "a.csv"])

    export(project, work, "clips", tmp_path / "clips", None, WriteOptions(size=(312, 312)))
    (path,) = tmp_path.glob("clips/train/speaking/*.mp4")
    with av.open(path) as clip:
        assert [number_in(f.to_ndarray(format="gray")[36:276, 36:276]) for f in clip.decode(video=0)] == list(
            range(20, 35)
        )
    with av.open(path) as clip:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
    assert np.argmax(np.abs(sound) > 0.4) / 16_000 == pytest.approx(0.2, abs=0.02)

    export(project, work, "ava", tmp_path / "ava", None, WriteOptions(crops=True))
    entity, count, rate, labels, _ = (tmp_path / "ava/csv/train_loader.csv").read_text().split("\t")
    assert (count, float(rate), json.loads(labels)) == ("15", 25, [1] * 10 + [0] * 5)
    crops = sorted(
        (tmp_path / "ava/clips_videos/train" / entity[:11] / entity).iterdir(), key=lambda p: float(p.stem)
    )
    assert [number_in(cv2.imread(str(crop))) for crop in crops] == list(range(20, 35))
    with wave.open(str(tmp_path / "ava/clips_audios/train" / entity[:11] / f"{entity}.wav")) as wav:
        assert (wav.getframerate(), wav.getnframes()) == (16_000, 9600)


def test_the_command_previews_imports_and_undoes(demo, tmp_path):
    (tmp_path / "notes.txt").write_text("0,5\t1,5\tchat\n")
    command = ("import", tmp_path / "notes.txt", "--project", demo, "--video", "Conversation")
    assert "--face with one of person1, person2, off-screen" in complaints(vvad(*command))[0]
    command += ("--face", "2", "--map", "Chat=speaking")
    assert "25 frames labelled" in vvad(*command, "--dry-run").stdout
    assert stored_segments(demo, TALK, 2) == []
    assert vvad(*command).returncode == 0
    assert stored_segments(demo, TALK, 2) == [(12, 37, "speaking")]
    assert vvad("import", "--undo", "--project", demo).returncode == 0
    assert stored_segments(demo, TALK, 2) == []


@pytest.mark.parametrize("name", ["eaf", "textgrid", "srt"])
def test_files_find_their_videos_again_when_a_name_is_also_the_end_of_another(
    demo_videos, work, tmp_path, name
):
    project = Project(tmp_path / "project")
    add(project, work, [demo_videos / "s1/clip-1.mp4", demo_videos / "s2/clip-1.mp4"])
    assert query(project.root, "SELECT name FROM videos ORDER BY 1") == [("clip-1.mp4",), ("s2/clip-1.mp4",)]
    export(project, work, name, tmp_path / "out")
    assert import_files(project, work, [tmp_path / "out"]).startswith("Nothing changed")
