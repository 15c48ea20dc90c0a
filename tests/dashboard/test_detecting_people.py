"""The people in what `vvad detect` writes."""

import io
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from pyannote.core import Segment
from pyannote.database.util import load_rttm

from tests.support.clips import face_clip, steady, write_clip
from tests.support.running import complaints, table, vvad
from vvad import detect
from vvad.formats import rttm, scores_csv
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import ReadOptions
from vvad.methods.decisions import turns_of_people
from vvad.synthetic.dataset import PEOPLE, backdrop
from vvad.synthetic.portrait import Pose, draw_person
from vvad.synthetic.speech import mouth_at, syllables
from vvad.timeline import FrameClock
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve

RELEASED_TABLE = (
    "video,face,frame,time,x,y,width,height,score,speaking\r\na.mp4,1,0,0.0,5,5,9,9,0.90000,1\r\n"
)


@pytest.fixture(scope="module")
def dialogue(tmp_path_factory):
    """Three shots of 1.2 s in which somebody speaks. The first person comes back, smaller and elsewhere."""
    speech, images = syllables([(0, 3.6)], np.random.default_rng(0)), []
    for frame in range(90):
        person, x, height = ((0, 100, 70), (1, 110, 70), (0, 130, 60))[frame // 30]
        images.append(backdrop(224, 176, 1))
        draw_person(images[-1], PEOPLE[person], Pose(x, 65, height, 0, *mouth_at(speech, frame / 25)))
    return write_clip(tmp_path_factory.mktemp("dialogue") / "take 1.2.mp4", images, steady(90))


def test_a_person_who_comes_back_is_one_speaker(dialogue, tmp_path):
    detection = detect(dialogue)
    for rows in (detection.frames, detection.segments):
        assert rows[["face", "person"]].drop_duplicates().to_numpy().tolist() == [[1, 1], [2, 2], [3, 1]]
    (out := tmp_path / "turns.rttm").write_text("SPEAKER a 1 0.000 1.000 <NA> <NA> person7 <NA> <NA>\n")
    vvad("detect", dialogue, "--out", out).check_returncode()
    turns = load_rttm(out)["take_1_2"]
    speakers = [turns.argmax(Segment(start, start + 1.2)) for start in (0, 1.2, 2.4)]
    assert speakers == ["person1", "person2", "person1"]
    speech = detection.segments.query("label == 'speaking'")
    assert turns.get_timeline().duration() == pytest.approx((speech["end"] - speech["start"]).sum())


def test_turns_run_over_cuts_and_count_from_the_sound(tmp_path):
    clock, speaking = FrameClock(np.arange(31), Fraction(1, 10)), np.ones(10, np.float32)
    curves = {face: Curve(start, speaking) for face, start in ((1, 0), (2, 10), (3, 15))}
    assert turns_of_people(curves, {1: 1, 2: 1, 3: 2}, clock) == [(0, 20, 1), (15, 25, 2)]
    video = TrackedVideo.track(face_clip(tmp_path / "clip.mp4"), None).video
    for lead, expected in ((1, [["1.000", "0.080"], ["1.120", "0.280"]]), (-0.2, [["0.000", "0.200"]])):
        rttm.write_people(file := io.StringIO(), "a", replace(video, origin=lead), [(0, 2, 1), (3, 10, 2)])
        assert [line.split()[3:5] for line in file.getvalue().splitlines()] == expected


def test_an_rttm_of_labels_is_not_replaced_but_an_earlier_table_is(tmp_path):
    clip, labels = face_clip(tmp_path / "clip.mp4"), "SPEAKER a 1 0.000 1.000 <NA> <NA> face1 <NA> <NA>\n"
    (tmp_path / "speech.rttm").write_text(labels)
    assert (
        "refusing to write over it" in complaints(vvad("detect", clip, "--out", tmp_path / "speech.rttm"))[0]
    )
    assert (tmp_path / "speech.rttm").read_text() == labels
    (tmp_path / "scores.csv").write_text(RELEASED_TABLE)
    vvad("detect", clip, "--out", tmp_path / "scores.csv").check_returncode()
    assert [row["person"] for row in table(tmp_path / "scores.csv")] == ["1"] * 10


@pytest.mark.parametrize(("person", "speaker"), [(None, None), ("2", None), ("Léa", "Léa")])
def test_a_persons_number_is_not_imported_as_a_name(tmp_path, person, speaker):
    header, row = RELEASED_TABLE.split()
    text = f"{header},person\n{row},{person}\n" if person else RELEASED_TABLE
    (tmp_path / "scores.csv").write_text(text, encoding="utf-8")
    (recording,) = scores_csv.read(Document(tmp_path / "scores.csv", 1), ReadOptions())
    assert [(tier.hint.face, tier.hint.speaker) for tier in recording.tiers] == [(1, speaker)]


def test_a_wrong_person_model_stops_detect_and_add(tmp_path):
    clip, env = face_clip(tmp_path / "clip.mp4"), {"VVAD_PERSON_MODEL": "model.onnx"}
    (tmp_path / "model.onnx").write_text("no")
    for command in (("detect", clip, "--out", "s.csv"), ("add", clip)):
        result = vvad(*command, cwd=tmp_path, env=env)
        assert complaints(result) == [f"vvad: {tmp_path / 'model.onnx'}: not a face embedder such as SFace"]
