"""A project that version 0.1.0 made opens whole. The expected values are what that version itself gave."""

import json
import shutil
import sqlite3
from contextlib import closing
from io import StringIO
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest

from dashboard.charts.report import html_report
from dashboard.server.credentials import Credentials
from dashboard.workflows.add import add
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.evaluate.learning_curve import curve_for, curve_table
from dashboard.workflows.evaluate.snapshots import snapshot
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, standing_imports, undo_import
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.label.review_queue import stored_queue
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from db.queries.lanes import unlabelled_lanes
from db.queries.runs import comparisons
from tests.support.running import query, table
from vvad.features.lips import LipMotion
from vvad.methods.model_file import load_model
from vvad.methods.registry import create
from vvad.networks.encoders import SHIPPED, Encoders
from vvad.tracked import TrackedVideo

RELEASED = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_bytes())


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "owner")
    project = Project(shutil.copytree(RELEASED / "project", tmp_path / "project"))
    with closing(project.store):
        yield project


@pytest.fixture
def exported(work, tmp_path):
    def write(project, format_name):
        export(project, work, format_name, folder := tmp_path / uuid4().hex, Selection())
        return folder

    return write


@pytest.fixture
def labels(exported):
    """In the columns that the release wrote, which include each label's author, origin and method."""
    header = EXPECTED["labels"]["reference"][0]

    def read(project):
        rows = table(exported(project, "csv") / "segments.csv")
        return [header, *(",".join(row[column] for column in header.split(",")) for row in rows)]

    return read


def as_far_as(released, today):
    """Today's document, less the fields that have been added since."""
    if isinstance(released, dict):
        return {key: as_far_as(value, today[key]) for key, value in released.items()}
    if isinstance(released, list):
        return [as_far_as(*pair) for pair in zip(released, today, strict=True)]
    return today


def test_every_label_box_and_name_is_there(old, labels, exported):
    assert {layer: labels(old.on_layer(layer)) for layer in EXPECTED["labels"]} == EXPECTED["labels"]
    released = json.loads((RELEASED / "dataset.json").read_bytes())["videos"]
    today = json.loads((exported(old, "json") / "dataset.json").read_bytes())["videos"]
    assert as_far_as(released, today) == released
    assert today[0]["assisted_by"] == ["lips", "luminance"]


def test_tracks_with_one_name_become_one_person_unless_they_are_in_view_together(tmp_path):
    folder = shutil.copytree(RELEASED / "project", tmp_path / "project")
    with closing(sqlite3.connect(folder / "workbench.sqlite")) as database, database:
        database.execute("DELETE FROM boxes WHERE track_id = 1")
        shots = {3: (1, 0, 20), 4: (None, 20, 30), 5: (1, 30, 50), 6: (1, 30, 50)}
        for number, (speaker, start, stop) in shots.items():
            track = database.execute(
                "INSERT INTO tracks (video_id, number, kind, speaker_id, removed) VALUES (1, ?, 'face', ?, 0)",
                (number, speaker),
            ).lastrowid
            boxes = "INSERT INTO boxes (track_id, start, stop, boxes) SELECT ?, ?, ?, boxes FROM boxes WHERE id = 2"
            database.execute(boxes, (track, start, stop))
    with closing(Project(folder).store) as store, store.read() as session:
        people = [(lane.number, lane.person, lane.speaker) for lane in unlabelled_lanes(session, 1)]
    assert people == [(1, 1, "s3"), (3, 3, "s1"), (4, 4, None), (5, 3, "s1"), (6, 6, "s1")]


def test_the_team_and_the_review_go_on(old):
    assert [Credentials(old).layer_of(f"link-of-annotator-{letter}") for letter in "abc"] == [2, 3, None]
    assert query(old.root, "SELECT layer_id, assigned, done FROM assignments") == [(2, 1, 1), (3, 1, 1)]
    assert query(old.root, "SELECT start, stop FROM reviews") == [(40, 50)]
    queue = [[e["name"], e["face"], e["start"], e["stop"]] for e in stored_queue(old)["entries"]]
    assert queue == EXPECTED["queue"] != []


@pytest.mark.parametrize(("kind", "face"), [("undo", 1), ("redo", 1), ("restore", 2)])
def test_the_history_of_edits_still_works(old, labels, kind, face):
    place = "SELECT v.id, t.id FROM videos v JOIN tracks t ON t.video_id = v.id WHERE name = 'pair.mp4' AND number = ?"
    ((video, track),) = query(old.root, place, face)
    (answer,) = apply_edits(old, [{"key": "new", "type": kind, "video": video, "track": track}])
    assert answer["saved"], answer
    assert labels(old) == EXPECTED["after"][kind]


@pytest.mark.parametrize(
    ("title", "outcome"),
    [("labels.csv", "undo import"), ("the annotators' undisputed labels", "undo adoption")],
)
def test_an_import_can_still_be_undone(old, labels, title, outcome):
    assert {record.title: record.id for record in standing_imports(old)} == EXPECTED["imports"]
    undo_import(old, EXPECTED["imports"][title])
    assert labels(old) == EXPECTED["after"][outcome]


@pytest.mark.parametrize("level", ["frame", "clip"])
def test_the_run_shows_its_figures(old, level):
    with old.store.read() as session:
        (key,) = comparisons(session)
        run = Comparison.load(old, key, level)
        assert run.runs[0].snapshot == snapshot(old, session, ["clips"])
    # Segment F1 has left the table for the CSV, and its values must not turn up under another title.
    released = pd.DataFrame(EXPECTED["tables"][level]).T
    assert run.leaderboard().set_index("Method").to_dict() == released.drop(columns="Segment F1").to_dict()
    downloaded = pd.read_csv(StringIO(run.to_csv()))
    assert downloaded["segment_f1"].map("{:.3f}".format).tolist() == released["Segment F1"].tolist()
    assert len(run.stretches_in("lips", 1, 1, 0.5))
    assert "rival" in html_report(run)


def test_the_learning_curve_shows_without_its_band_which_was_too_narrow(old):
    stored = json.loads((RELEASED / "project/cache/learning-curve.json").read_bytes())
    with old.store.read() as session:
        (runs,) = comparisons(session).values()
    shown = curve_table(curve_for(old, runs[0], "frame"))
    for name, curve in stored["methods"].items():
        assert shown[name].tolist() == [f"{mean:.3f}" for mean, *_ in curve["roc_auc"]]


def test_the_model_file_scores():
    clip = TrackedVideo.track(RELEASED / "project/media/clips/s4/adopted.mp4", None)
    scores = clip.score(load_model(RELEASED / "model.vvad"))[1].values
    assert scores == pytest.approx(EXPECTED["model scores"], abs=0.02)


def test_a_folder_of_weights_gives_the_same_logits_and_leaves_hearing_to_the_shipped_ones(monkeypatch):
    """The folder is the first of that version's shipped encoders."""
    monkeypatch.setenv("VVAD_LIPS_MODEL", str(RELEASED / "weights"))
    logits = LipMotion().extract(np.random.default_rng(0).integers(0, 256, (4, 104, 104), np.uint8))["logits"]
    assert logits.ravel() == pytest.approx([-1.325, -1.285, -1.451, -1.537], abs=0.01)
    assert create("lips+sound").encoders == Encoders.read(SHIPPED)


def test_the_exported_dataset_imports(tmp_path, work, labels):
    project = Project(tmp_path / "new")
    with closing(project.store):
        add(project, work, [RELEASED / "project/media/clips"], cascades=True)
        import_files(project, work, [RELEASED / "dataset.json"])
        assert labels(project) == EXPECTED["labels"]["reference"]
