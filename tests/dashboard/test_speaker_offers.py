"""Names from other videos, offered for a video's unnamed people."""

import shutil
from uuid import uuid4

import numpy as np
import pytest

from dashboard.workflows.add import add
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.label.speaker_offers import speaker_offers
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.queries.lanes import unlabelled_lanes
from tests.support.in_process import InProcess
from tests.support.running import query, video_id
from vvad.faces.portrayal import Portrayal
from vvad.faces.portrayal_files import portrayal_file, save_portrayals
from vvad.people.recognising import recognise

AXES = np.eye(8, dtype=np.float32)


def lanes_of(project, video):
    with project.store.read() as session:
        return unlabelled_lanes(session, video)


def name(project, video, speaker, face=0):
    edit = {"type": "speaker", "track": lanes_of(project, video)[face].id, "name": speaker}
    assert apply_edits(project, [edit | {"key": uuid4().hex, "video": video}])[0]["saved"]


def portray(project, file, *axes, tag="model"):
    """Gives each face of a demo video an embedding along one axis, and returns the video's id."""
    video = video_id(project.root, file)
    present = {lane.id: lane.present for lane in lanes_of(project, video)}
    portrayals = {
        track: Portrayal(1, AXES[0], AXES[axis], 1) for track, axis in zip(present, axes, strict=False)
    }
    save_portrayals(portrayal_file(project.cache_of(video), tag), present, portrayals)
    return video


def test_offers_follow_the_names_in_other_videos(owner):
    talk = video_id(owner.root, "conversation.mp4")
    name(owner, talk, "", 0)
    name(owner, talk, "", 1)
    assert speaker_offers(owner, talk) == speaker_offers(owner, 999) == {}
    first, _ = portray(owner, "s1/clip-1.mp4", 1), portray(owner, "s2/clip-1.mp4", 2)
    portray(owner, "s3/clip-1.mp4", 3, tag="other")
    portray(owner, "conversation.mp4", 3, 1)
    assert speaker_offers(owner, talk) == {2: "s1"}
    name(owner, first, "Ann")
    assert speaker_offers(owner, talk) == {2: "Ann"}
    (owner.cache / "galleries/model.npz").write_bytes(b"PK")
    assert speaker_offers(owner, talk) == {2: "Ann"}
    name(owner, talk, "Ann", 0)
    assert speaker_offers(owner, talk) == {}
    name(owner, talk, "", 0)
    portray(owner, "conversation.mp4", 1, 1)
    assert speaker_offers(owner, talk) == {}


@pytest.mark.parametrize("common", [0, 1, 5])
def test_a_match_is_judged_against_its_rivals_whatever_the_embedder(common):
    def face(*shares):
        vector = np.dot(shares, AXES[: len(shares)]) / np.linalg.norm(shares) + common * AXES[-1]
        return vector / np.linalg.norm(vector)

    people = {1: face(1, 0, 0, 0.5), 2: face(0, 0, 0, 1), 3: face(0, 1, 1), 4: face(0, 0, 1, 0.3)}
    gallery = np.array([face(0, 0, 1), face(1), face(0, 1), face(0, 0, 0, 0, 1)])
    company = {person: [] for person in people}
    assert recognise(people, company, np.array([30, 10, 20, 10]), gallery) == {1: 10, 4: 30}


def test_a_real_speaker_is_offered_and_a_stranger_is_not(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("VVAD_FACE_MODEL", str(shared / "models/face_detection_yunet_2023mar.onnx"))
    monkeypatch.setenv("VVAD_PERSON_MODEL", str(shared / "models/face_embedder_stand_in.onnx"))
    project, clips = Project(tmp_path), ("s23/lrwp9a.mpg", "s23/priazn.mpg", "s14/lrwq7p.mpg")
    project.media.mkdir(exist_ok=True)
    files = [
        shutil.copyfile(shared / "data/grid" / clip, project.media / f"{n}.mpg")
        for n, clip in enumerate(clips)
    ]
    known, same, stranger = add(project, Work(InProcess()), files)
    name(project, known, "Ann")
    assert [speaker_offers(project, video) for video in (known, same, stranger)] == [{}, {1: "Ann"}, {}]
    assert query(project.root, "SELECT count(speaker_id) FROM tracks") == [(1,)]
