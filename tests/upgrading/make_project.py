"""How the folder `0.1.0` was made. It runs only on that release's code (commit 631ab24).

    PYTHONPATH=CHECKOUT_OF_631ab24 python make_project.py NEW_FOLDER

The videos are drawn and the labels are scripted. `expected.json` holds what that code itself said of the project.
"""

import csv
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

from dashboard.workflows.add import add
from dashboard.workflows.agreement import adopt_undisputed
from dashboard.workflows.assigning import assign
from dashboard.workflows.credentials import invitation
from dashboard.workflows.editing import apply_edits
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files, standing_imports, undo_import
from dashboard.workflows.learning_curve import learning_curve
from dashboard.workflows.project import Project
from dashboard.workflows.results import Comparison
from dashboard.workflows.review import build_queue, stored_queue
from dashboard.workflows.selection import Selection
from dashboard.workflows.training import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from vvad.methods.model_file import load_model, save_model
from vvad.methods.registry import create
from vvad.synthetic.dataset import PEOPLE, Role, Script, film
from vvad.tracked import TrackedVideo

LAYERS = {"reference": 1, "annotator-a": 2, "annotator-b": 3}
SCRIPTS = [
    Script("s1/aligned", 2, [Role(PEOPLE[0], [(0.4, 1.2)])], labelled=True, seed=1),
    Script("s2/aligned", 2, [Role(PEOPLE[1], [(1.0, 2.0)])], labelled=True, seed=2),
    Script("s3/imported", 2, [Role(PEOPLE[2], [(0.0, 1.0)])], labelled=False, seed=3),
    Script("s4/adopted", 2, [Role(PEOPLE[3], [(0.8, 1.6)])], labelled=False, seed=4),
    Script("pair", 2, [Role(PEOPLE[2], [(0.0, 0.8)]), Role(PEOPLE[3], [(1.0, 2.0)])], labelled=False, seed=5),
]


def sql(project, statement, *values):
    with closing(sqlite3.connect(project.root / "workbench.sqlite")) as connection:
        return connection.execute(statement, values).fetchall()


def edit(project, video, face, kind, **fields):
    place = "SELECT v.id, t.id FROM videos v JOIN tracks t ON t.video_id = v.id WHERE name = ? AND number = ?"
    ((video, track),) = sql(project, place, video, face)
    sent = {"key": uuid4().hex, "type": kind, "video": video, "track": track} | fields
    (answer,) = apply_edits(project, [sent])
    assert answer["saved"], answer


def labels(project, work):
    with TemporaryDirectory() as folder:
        export(project, work, "csv", Path(folder), Selection())
        with Path(folder, "segments.csv").open(encoding="utf-8", newline="") as file:
            return [",".join(row) for row in csv.reader(file)]


def label(project, work, scratch):
    add(project, work, [project.media / "clips"], cascades=True)
    edit(project, "pair.mp4", 1, "speaker", name="s3")
    edit(project, "pair.mp4", 2, "paint", strokes=[(0, 25, "silent"), (25, 50, "speaking")])
    edit(project, "pair.mp4", 2, "remove")
    edit(project, "pair.mp4", 1, "box", frame=5, start=5, stop=6, box=(90, 80, 140, 150))
    edit(project, "pair.mp4", 1, "paint", strokes=[(0, 20, "speaking")], accepted_from="lips", in_view="lips")
    edit(project, "pair.mp4", 1, "review", start=40, stop=50, label="silent", methods=["luminance"])
    edit(project, "pair.mp4", 1, "paint", strokes=[(18, 30, "silent")])
    edit(project, "pair.mp4", 1, "paint", strokes=[(30, 35, "ignore")])
    edit(project, "pair.mp4", 1, "undo")

    # Half of this is wrong, so that the review queue has something to list.
    (scratch / "labels.csv").write_text("video,start,end,label\ns3/imported.mp4,0,2,speaking\n")
    rows = [f"{s.name}.mp4,1,{n},{(n * 7 + s.seed) % 10 / 10}" for s in SCRIPTS for n in range(50)]
    (scratch / "rival.csv").write_text("\n".join(["video,face,frame,score", *rows]))
    import_files(project, work, [scratch / "labels.csv"])
    import_files(project, work, [scratch / "rival.csv"])

    for name, onset in (("annotator-a", 20), ("annotator-b", 24)):
        with patch("secrets.token_urlsafe", return_value=f"link-of-{name}"):
            invitation(project, name, blind=name == "annotator-a")
        assign(project, [name], text="adopted")
        strokes = [(0, onset, "silent"), (onset, 40, "speaking"), (40, 50, "silent")]
        edit(project.seen_by(LAYERS[name]), "s4/adopted.mp4", 1, "paint", strokes=strokes)
        edit(project.seen_by(LAYERS[name]), "s4/adopted.mp4", 1, "done", done=True)
    adopt_undisputed(project)


def after(project, work, scratch, action):
    """The labels of a copy on which something is done."""
    copy = Project(shutil.copytree(project.root, scratch / uuid4().hex))
    action(copy)
    return labels(copy, work)


def make(out, work, scratch):
    project = Project(out / "project")
    for script in SCRIPTS:
        film(script, project.media / "clips")
    label(project, work, scratch)
    runs = evaluate(project, work, ["lips", "luminance", "rival"], collar=0.08)
    learning_curve(project, work, ["lips", "multiscale-hmm"], sizes=[1, 2], draws=4)
    build_queue(project, work, ["lips", "luminance"])
    save_model("stip-svm", train(project, work, create("stip-svm")), out / "model.vvad")
    export(project, work, "json", out, Selection())
    clip = TrackedVideo.track(project.media / "clips/s4/adopted.mp4", None)
    comparisons = [Comparison(project, runs, level) for level in ("frame", "clip")]
    expected = {
        "labels": {name: labels(project.on_layer(name), work) for name in LAYERS},
        "imports": {record.title: record.id for record in standing_imports(project)},
        "queue": [[e["name"], e["face"], e["start"], e["stop"]] for e in stored_queue(project)["entries"]],
        "tables": {c.level: c.leaderboard().set_index("Method").to_dict("index") for c in comparisons},
        "model scores": clip.score(load_model(out / "model.vvad"))[1].values.astype(float).round(4).tolist(),
    }
    project.store.close()
    actions = {
        "undo": lambda p: edit(p, "pair.mp4", 1, "undo"),
        "redo": lambda p: edit(p, "pair.mp4", 1, "redo"),
        "restore": lambda p: edit(p, "pair.mp4", 2, "restore"),
        "undo import": lambda p: undo_import(p, expected["imports"]["labels.csv"]),
        "undo adoption": undo_import,
    }
    expected["after"] = {name: after(project, work, scratch, action) for name, action in actions.items()}
    (out / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", "utf-8")
    for folder in ("features", "videos"):
        shutil.rmtree(project.cache / folder)


if __name__ == "__main__":
    os.environ.update(LOGNAME="owner", VVAD_FACE_MODEL="cascades")
    with Workers(1) as workers, TemporaryDirectory() as temporary:
        make(Path(sys.argv[1]), Work(workers, on_problem=print), Path(temporary))
