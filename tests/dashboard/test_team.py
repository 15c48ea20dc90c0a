"""Annotators' layers, agreement and assignments, on each database."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from dashboard.server.api.video_state import video_state
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.project import Project
from dashboard.workflows.team.adopting import adopt_undisputed, remove_copies
from dashboard.workflows.team.agreement import agreement
from dashboard.workflows.team.assigning import assign
from db.models import Video
from db.queries import team
from tests.support.annotators import TALK, annotator, labels, send
from tests.support.running import complaints, query, video_id, vvad
from vvad.errors import BadFileError
from vvad.evaluation.agreement import Agreement, fleiss_kappa
from vvad.evaluation.captions import describe_protocol


def test_each_person_sees_and_undoes_only_their_own_labels_and_all_follow_a_split(owner):
    first, second = annotator(owner, "first"), annotator(owner, "second")
    assert send(first, strokes=[(0, 200, "speaking")])
    assert send(second, strokes=[(50, 150, "silent")])
    assert send(first, strokes=[(0, 10, "ignore")])
    assert send(first, type="undo")
    assert [labels(who) for who in (owner, first, second)] == [
        {},
        {1: [(0, 200, "speaking")]},
        {1: [(50, 150, "silent")]},
    ]
    with second.store.read() as session:
        video = session.get_one(Video, video_id(owner.root, TALK))
        patches = video_state(session, video, video.revision - 4, second.author, layer=second.layer)[
            "patches"
        ]
    assert [patch["pieces"] for patch in patches] == [[(50, 150, "silent", "")]]

    assert not any(send(first, type=kind, frame=100) for kind in ("remove", "split-face"))
    assert send(owner, type="split-face", frame=100)
    assert labels(second) == {1: [(50, 100, "silent")], 3: [(100, 150, "silent")]}
    ((into,),) = query(owner.root, "SELECT id FROM tracks WHERE video_id = ? AND number = 1", video.id)
    assert send(owner, 3, type="merge", into=into)
    assert labels(first) == {1: [(0, 200, "speaking")]}


def test_one_persons_undo_leaves_anothers_off_screen_labels_in_sight(owner):
    first, second = annotator(owner, "first"), annotator(owner, "second")
    for who in (first, second):
        send(who, track=0, strokes=[(0, 10, "speaking")])
    send(first, type="undo")
    assert (labels(first), labels(second)) == ({}, {3: [(0, 10, "speaking")]})


def test_agreement_is_measured_settled_and_exported_by_layer(owner, work, tmp_path):
    """first   silent 0-50 | speaking 50-100 | silent 100-150
    second  silent 0-55 | speaking 55-100 | silent 100-200
    """
    first, second = annotator(owner, "first"), annotator(owner, "second")
    send(first, strokes=[(0, 50, "silent"), (50, 100, "speaking"), (100, 150, "silent")])
    send(second, strokes=[(0, 55, "silent"), (55, 100, "speaking"), (100, 200, "silent")])
    found = agreement(owner)
    (pair,) = found.pairs
    assert (pair["frames"], pair["onset_error"], pair["offset_error"]) == (150, pytest.approx(0.2), 0)
    assert pair["cohen_kappa"] == pytest.approx(
        cohen_kappa_score(np.repeat([0, 1, 0], 50), np.repeat([0, 1, 0], [55, 45, 50]))
    )
    assert [(entry["start"], entry["stop"]) for entry in found.disputes] == [(50, 55)]

    adopt_undisputed(owner)
    assert labels(owner) == {1: [(0, 50, "silent"), (55, 100, "speaking"), (100, 200, "silent")]}
    remove_copies(owner)
    assert labels(owner) == {}
    send(owner, type="review", start=50, stop=55, label="speaking", methods=[])
    assert agreement(owner).disputes == []
    (file,) = export(owner.on_layer("SECOND"), work, "csv", tmp_path).files
    assert pd.read_csv(file)[["end_frame", "author"]].to_numpy().tolist() == [
        [55, "second"],
        [100, "second"],
        [200, "second"],
    ]


def test_an_evaluation_says_whose_labels_it_used(owner, work, tmp_path):
    annotator(owner, "first")
    theirs, (file,) = owner.on_layer("first"), export(owner, work, "csv", tmp_path).files
    import_files(theirs, work, [file], Choices(words={"speaking": "silent", "silent": "speaking"}))
    runs = [evaluate(project, work, ["luminance"])[0] for project in (owner, theirs)]
    assert runs[0].results["frame"]["roc_auc"] == pytest.approx(1 - runs[1].results["frame"]["roc_auc"])
    assert ["first's layer" in describe_protocol(run.protocol) for run in runs] == [False, True]


def test_videos_are_dealt_evenly_and_marked_done(owner):
    people = [annotator(owner, name) for name in "abc"]
    assign(owner, ["a", "b", "c"], text="clip", each=2)
    assert set(query(owner.root, "SELECT count(*) FROM assignments GROUP BY video_id")) == {(2,)}
    assign(owner, ["a"], text="conversation")
    send(people[0], strokes=[(0, 5, "silent")])
    send(people[0], type="done", done=True)
    with owner.store.read() as session:
        assert [(p.assigned, p.labelled, p.done) for p in team.progress(session)] == [
            (7, 1, 1),
            (5, 0, 0),
            (5, 0, 0),
        ]


def test_people_who_edit_at_once_lose_nothing(owner):
    names = [f"person {n}" for n in range(6)]
    for name in names:
        annotator(owner, name)

    def label(name):
        own = Project(owner.root)  # With a connection and a lock of its own, as another process has.
        assert all(send(own.on_layer(name), strokes=[(2 * n, 2 * n + 1, "speaking")]) for n in range(10))
        own.store.close()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(label, names))
    assert [len(labels(owner.on_layer(name))[1]) for name in names] == [10] * 6


def test_a_project_moves_to_postgres_whole_and_stays_there(demo, postgres, work, tmp_path):
    project = Project(demo)
    send(project, type="split-face", frame=100)
    send(project, 3, strokes=[(100, 120, "speaking")])
    before = export(project, work, "json", tmp_path / "before").files[0].read_bytes()
    project.store.close()
    Project(demo, database=postgres.replace("postgresql://", "postgres://")).store.close()
    assert not (demo / "workbench.sqlite").exists()
    assert len(list(demo.glob("backups/before-postgres-*"))) == 1
    moved = Project(demo)
    assert export(moved, work, "json", tmp_path / "after").files[0].read_bytes() == before
    assert send(moved, type="undo")
    assert labels(moved) == {}
    moved.store.close()
    Project(tmp_path / "other").store.close()
    with pytest.raises(BadFileError, match="holds a project already"):
        Project(tmp_path / "other", database=postgres)


def test_a_database_that_does_not_answer_is_named_without_its_password(tmp_path):
    result = vvad(
        "team",
        "progress",
        "--project",
        tmp_path,
        "--database",
        f"postgresql://me:hunter2@/work?host={tmp_path}",
    )
    assert "the database work" in complaints(result)[0]
    assert "hunter2" not in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_fleiss_kappa_by_arithmetic():
    """Agreeing pairs: 1, 1 and 1/3 of each item's, so 7/9. Chance: (4/9)² + (5/9)² = 41/81."""
    assert fleiss_kappa(np.array([[3, 0], [0, 3], [1, 2]]), np.ones(3)) == pytest.approx(
        (7 / 9 - 41 / 81) / (1 - 41 / 81)
    )


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), max_size=40))
def test_cohen_kappa_agrees_with_scikit_learn(frames):
    a, b = np.array([(0, 0), (1, 1), *frames], np.int8).T
    tally, both = Agreement(), (a >= 0) & (b >= 0)
    tally.add({"a": a, "b": b}, np.arange(len(a) + 1) / 25)
    assert tally.figures()["pairs"][0]["cohen_kappa"] == pytest.approx(cohen_kappa_score(a[both], b[both]))


def test_an_accepted_suggestion_in_the_reference_settles_no_dispute(owner):
    send(annotator(owner, "first"), strokes=[(0, 40, "speaking")])
    send(annotator(owner, "second"), strokes=[(0, 40, "silent")])
    send(owner, strokes=[(0, 10, "silent")])
    send(owner, strokes=[(10, 40, "silent")], accepted_from="lips")
    assert [(entry["start"], entry["stop"]) for entry in agreement(owner).disputes] == [(10, 40)]
