"""`lips+sound` and sync through each interface, on two real faces that talk at once while only one is heard."""

import csv
import shutil
from contextlib import closing

import av
import numpy as np
import pytest
from scipy.signal import correlate, resample_poly

import dashboard
import vvad as library
from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.label.suggestions import OFF_SCREEN, stored_suggestions, suggest
from dashboard.workflows.project import Project
from dashboard.workflows.project.checked_sound import check_sound
from dashboard.workflows.work import Work
from db.queries.catalogue import summaries
from db.queries.rows import get_video
from db.queries.search import VideoSearch
from tests.support.clips import SOUND_RATE, face_clip, steady, write_clip
from tests.support.running import complaints, table, video_id, vvad
from tests.support.sound import sound_of
from vvad.evaluation.captions import describe_protocol
from vvad.methods.decisions import segments_from_scores

LATE = 8
WORDS = slice(27, 50)
"""Both people speak throughout these frames."""
LABELS = """video,face,start,end,label
late.mp4,1,0,0.72,silent
late.mp4,1,1.12,2,speaking
late.mp4,2,1.12,2,inaudible
mute.mp4,1,0,0.2,silent
"""


def said(shared, name):
    """The clip's pictures, narrowed to its face, and its sound."""
    with av.open(path := shared / "data/grid" / name) as video:
        pictures = [frame.to_ndarray(format="bgr24")[48:, 60:280] for frame in video.decode(video=0)]
    samples, rate = sound_of(path)
    return pictures, np.resize(
        resample_poly(samples / abs(samples).max() / 2, SOUND_RATE, rate), 3 * SOUND_RATE
    )


@pytest.fixture(scope="module")
def template(made_once, shared, workers):
    """In `late` the left face is heard, eight frames late. In `dubbed` its words are played backwards."""

    def build(folder):
        (left, voice), (right, _) = said(shared, "s1/bbaf2n.mpg"), said(shared, "s1/pbib7s.mpg")
        options, late = {"crf": "18", "preset": "ultrafast"}, np.roll(voice, LATE * SOUND_RATE // 25)
        both = [np.hstack(pair) for pair in zip(left, right, strict=True)]
        write_clip(folder / "media/late.mp4", both, steady(75), sound=late, options=options)
        words = slice(24 * SOUND_RATE // 25, 53 * SOUND_RATE // 25)
        write_clip(
            folder / "media/dubbed.mp4",
            right[20:50] * 5,
            steady(150),
            sound=np.resize(voice[words][::-1], 6 * SOUND_RATE),
            options=options,
        )
        face_clip(folder / "media/mute.mp4")
        with closing((project := Project(folder)).store):
            add(project, Work(workers), [folder / "media"], cascades=True)

    return made_once("hearing", build)


@pytest.fixture
def project(template, tmp_path):
    (tmp_path / "labels.csv").write_text(LABELS)
    with closing(dashboard.Project(shutil.copytree(template, tmp_path / "project"))) as project:
        project.import_labels(tmp_path / "labels.csv")
        yield project


def listed(project, **search):
    with project.store.read() as session:
        return {v.name: v.sync for v in summaries(session, VideoSearch(**search), layer=project.layer)}


def test_sync_gives_the_offset_or_nothing(template, tmp_path):
    result = vvad("sync", template / "media", "--out", out := tmp_path / "sync.csv")
    assert result.returncode == 0, result.stderr
    dubbed, late, mute = table(out)
    assert list(late) == ["video", "offset", "confidence"]
    assert float(late["offset"]) == pytest.approx(LATE / 25, abs=0.04)
    assert (dubbed["offset"], mute["offset"]) == ("", "")
    assert float(late["confidence"]) > 0.9 > 0.5 >= float(dubbed["confidence"])
    assert "dubbed.mp4: dubbed" in result.stdout
    assert "refusing to write over it" in complaints(vvad("detect", template / "media", "--out", out))[0]


def test_only_the_face_that_is_heard_is_speaking(template):
    scores = library.detect(template / "media/late.mp4", "lips+sound").frames.pivot(
        columns="face", index="frame"
    )
    assert scores["score"][1][WORDS].min() > 0.5 > scores["score"][2].max()
    assert scores["score"][1][:20].max() < 0.5, "scores are timed on the lips, and not on the late sound"
    with pytest.raises(library.WorkbenchError, match=r"mute\.mp4: it has no sound"):
        library.detect(template / "media/mute.mp4", "lips+sound")


def test_suggestions_tell_speaking_from_inaudible_and_off_screen(project, work):
    def suggested(name):
        suggest(project, work, video_id(project.root, name), "lips+sound")
        with project.store.read() as session:
            video = get_video(session, video_id(project.root, name))
            curves, clock = stored_suggestions(project, video, "lips+sound"), project.indexed(video).clock
        at_frame_40 = {
            track: [s.label for s in segments_from_scores(curve, clock) if s.start <= 40 < s.stop]
            for track, curve in curves.items()
        }
        return at_frame_40.pop(OFF_SCREEN), list(at_frame_40.values())

    assert suggested("late.mp4") == ([], [["speaking"], ["inaudible"]])
    assert suggested("dubbed.mp4") == (["speaking"], [["inaudible"]])
    assert set(listed(project, status="problem")) == {"dubbed.mp4", "late.mp4"}


def test_inaudible_is_not_speaking_for_it_and_a_mute_video_is_left_out_for_all(project, work):
    lips, hearing = evaluate(project, work, ["lips", "lips+sound"], protocol="untrained")
    silent, speaking = 18, 22
    assert np.sum(lips.results["frame"]["confusion"], axis=1).tolist() == [silent, 2 * speaking]
    assert hearing.results["frame"]["confusion"] == [[silent + speaking, 0], [0, speaking]]
    assert (
        "Left out for lack of sound: 1 labelled video. Inaudible counts as not speaking for lips+sound only."
        in (describe_protocol(lips.protocol))
    )


def test_clips_are_exported_with_the_sound_moved_into_step(project, work, tmp_path):
    def speech(folder, **options):
        project.export("clips", tmp_path / folder, **options)
        with (tmp_path / folder / "manifest.csv").open() as file:
            row = next(row for row in csv.DictReader(file) if row["label"] == "speaking")
        return float(row["sound_offset"]), *sound_of(tmp_path / folder / row["file_name"])

    (none, before, rate), (offset, after, _) = speech("plain"), speech("moved", correct_sync=True)
    assert (correlate(before, after).argmax() - len(after) + 1) / rate == pytest.approx(offset, abs=0.002)
    assert (none, offset) == (0, pytest.approx(LATE / 25, abs=0.04))
    assert listed(project)["dubbed.mp4"] is None
    check_sound(project, work, "", None, None)
    assert [str(sync) for sync in listed(project).values()] == [
        "dubbed, or over 1 s out",
        f"{offset:.2f} s late",
        "None",
    ]
