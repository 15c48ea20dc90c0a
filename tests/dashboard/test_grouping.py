"""People in a project: grouped as a video is prepared, and again on request."""

import shutil
from functools import partial
from uuid import uuid4

import numpy as np
import pytest

from dashboard.workflows.add import add, grouping, preparing
from dashboard.workflows.add.grouping import group_again
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.work import CancelledError, Work
from db.history.found_faces import add_faces
from db.queries.filters import is_track
from db.queries.lanes import spans, unlabelled_lanes
from db.queries.rows import get_video
from tests.support.clips import steady, write_clip
from tests.support.editor import Editor
from tests.support.in_process import InProcess
from tests.support.running import query
from vvad.errors import BadFileError
from vvad.synthetic.dataset import PEOPLE, backdrop
from vvad.synthetic.portrait import Pose, draw_person
from vvad.tracks import Span
from vvad.video.source import probe

SHOTS = [0, 1, 0, 2, 1]
FRAMES = 20


@pytest.fixture(scope="module")
def programme(tmp_path_factory):
    """Five shots of three people. Each shot is a chunk, so it is published after one, two, four and five."""
    images = []
    for shot, person in enumerate(SHOTS):
        image = backdrop(160, 128, 1)
        draw_person(image, PEOPLE[person], Pose(60 + 40 * (shot % 2), 48, 50))
        images += [image] * FRAMES
    path, keyframes = (
        tmp_path_factory.mktemp("programme") / "show.mp4",
        {"g": str(FRAMES), "sc_threshold": "0"},
    )
    return write_clip(path, images, steady(len(images)), options=keyframes)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "probe", partial(probe, chunk_seconds=0.7))
    return Project(tmp_path / "project")


def edit(project, type, **fields):
    (answer,) = apply_edits(project, [{"type": type, "key": uuid4().hex, "video": 1, **fields}])
    assert answer["saved"], answer


def people(project):
    with project.store.read() as session:
        return [(lane.person, lane.speaker) for lane in unlabelled_lanes(session, 1)]


def test_people_are_grouped_across_an_interruption_and_an_emptied_cache(project, programme, monkeypatch):
    publish, work = preparing._publish, Work(InProcess())

    def publish_then_cancel(*arguments):
        publish(*arguments)
        if len(people(project)) == 2:
            work.cancel()

    with monkeypatch.context() as patch:
        patch.setattr(preparing, "_publish", publish_then_cancel)
        with pytest.raises(CancelledError):
            add(project, work, [programme])
    with pytest.raises(BadFileError, match="not fully prepared"):
        group_again(project, Work(InProcess()), 1)
    shutil.rmtree(project.cache)
    assert add(project, Work(InProcess()), [programme]) == [1]
    assert people(project) == [(1, None), (2, None), (1, None), (3, None), (2, None)]
    assert (
        group_again(project, Work(InProcess()), 1)
        == "Grouped 5 tracks by colours alone into 3 people, as before."
    )
    assert query(project.root, "SELECT count(*) FROM changes") == [(0,)]


def test_a_name_given_in_the_midst_of_grouping_spreads_and_is_undone_whole(project, programme, monkeypatch):
    regroup = grouping.regroup

    def name_meanwhile(roster, portrayals):
        if len(roster.faces) == 4 and roster.faces[1].name is None:
            edit(project, "speaker", track=1, name="Ann")
            edit(project, "remove", track=2)
        return regroup(roster, portrayals)

    monkeypatch.setattr(grouping, "regroup", name_meanwhile)
    add(project, Work(InProcess()), [programme])
    assert people(project) == [(1, "Ann"), (1, "Ann"), (3, None), (4, None)]
    edit(project, "undo")
    edit(project, "undo")
    assert people(project) == [(1, None), (2, None), (1, None), (3, None), (4, None)]
    edit(project, "redo")
    assert [name for _, name in people(project)] == ["Ann", None, "Ann", None, None]


def test_the_parts_of_a_split_face_are_grouped_again_in_one_step(demo_on_each, work):
    editor = Editor(demo_on_each)
    editor.do("split-face", track=editor.left, frame=100)
    editor.do("speaker", track=editor.left, name="Ann")
    before = [(lane.person, lane.speaker) for lane in editor.lanes()]
    outcome = group_again(editor.project, work, editor.video)
    assert outcome == "Grouped 3 tracks by colours alone into 2 people, in place of 3."
    assert [(lane.person, lane.speaker) for lane in editor.lanes()] == [*before[:2], (1, "Ann")]
    editor.do("undo")
    assert [(lane.person, lane.speaker) for lane in editor.lanes()] == before
    editor.project.store.close()


def test_a_long_new_track_is_stored_whole_in_short_runs(demo):
    boxes = np.arange(4 * 5000, dtype=np.float32).reshape(-1, 4)
    with Project(demo).store.write() as session:
        (track,) = add_faces(session, get_video(session, 1), [("yunet", [Span(7, boxes)])])
        (span,) = spans(session, is_track(track))[track]
    assert (span.start, span.boxes.tolist()) == (7, boxes.tolist())
    assert query(demo, f"SELECT start, stop FROM boxes WHERE track_id = {track}") == [(7, 4103), (4103, 5007)]
