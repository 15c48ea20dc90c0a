"""`vvad detect` and `vvad describe`, with trained models and detectors from other packages."""

import json
import re
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.colours import LABELS
from tests.support.clips import AWKWARD, display_size, face_x, steady, write_clip
from tests.support.running import complaints, table, vvad, vvad_process
from vvad.synthetic.dataset import PEOPLE, backdrop, demo_scripts
from vvad.synthetic.portrait import Pose, draw_person
from vvad.synthetic.speech import mouth_at, syllables


def test_detect_tells_who_speaks_and_needs_no_project(tmp_path, demo_videos, face_model):
    env = {"VVAD_FACE_MODEL": str(face_model or "")}
    assert (
        vvad("detect", demo_videos / "conversation.mp4", "--out", "s.csv", cwd=tmp_path, env=env).returncode
        == 0
    )
    rows = table(tmp_path / "s.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["s.csv"]
    assert ",".join(rows[0]) == "video,face,frame,time,x,y,width,height,score,speaking,person"
    assert [(row["face"], int(row["frame"])) for row in rows] == [
        (face, n) for face in "12" for n in range(300)
    ]
    assert all(int(row["speaking"]) == (float(row["score"]) >= 0.5) for row in rows)
    roles = demo_scripts()[0].roles
    truth = [any(a <= float(row["time"]) < b for a, b in roles[int(row["face"]) - 1].turns) for row in rows]
    assert roc_auc_score(truth, [float(row["score"]) for row in rows]) > 0.95


def test_detect_gives_times_and_boxes_as_displayed(tmp_path, awkward_videos):
    assert vvad("detect", awkward_videos, "--out", tmp_path / "s.csv").returncode == 0
    rows = table(tmp_path / "s.csv")
    for name, clip in AWKWARD.items():
        own = np.array(
            [
                [float(row[key]) for key in ("frame", "time", "x", "width")]
                for row in rows
                if row["video"] == name
            ]
        )
        width = display_size(name)[0]
        assert own[:, 0].tolist() == list(range(60)), name
        assert own[:, 1] == pytest.approx(
            [float(time - clip["times"][0]) for time in clip["times"]], abs=0.0011
        ), name
        assert own[:, 2] + own[:, 3] / 2 == pytest.approx(face_x(np.arange(60), width), abs=0.02 * width), (
            name
        )


def test_a_method_that_learns_detects_from_the_projects_labels(measured_demo, demo_videos, tmp_path):
    arguments = ("detect", demo_videos / "s2/unlabelled.mp4", "--method", "dt-svm", "--out", "s.csv")
    assert "learns from a project's labels" in complaints(vvad(*arguments, cwd=tmp_path))[0]
    assert vvad(*arguments, "--project", measured_demo, cwd=tmp_path).returncode == 0
    assert (
        np.mean([int(row["speaking"]) == (25 <= int(row["frame"]) < 75) for row in table(tmp_path / "s.csv")])
        > 0.85
    )


def test_a_trained_model_detects_anywhere(measured_demo, demo_videos, tmp_path):
    assert (
        vvad(
            "train", "--project", measured_demo, "--method", "stip+dt-kelm", "--out", tmp_path / "model.vvad"
        ).returncode
        == 0
    )
    shutil.rmtree(measured_demo)
    assert (
        vvad(
            "detect",
            demo_videos / "s2/unlabelled.mp4",
            "--model",
            "model.vvad",
            "--out",
            "s.csv",
            cwd=tmp_path,
        ).returncode
        == 0
    )
    assert (
        np.mean([int(row["speaking"]) == (25 <= int(row["frame"]) < 75) for row in table(tmp_path / "s.csv")])
        > 0.85
    )


def test_scores_do_not_depend_on_the_frame_rate(measured_demo, tmp_path):
    said = syllables([(1.0, 3.0)], np.random.default_rng(0))
    for rate in (15, 25, 60):
        images = [backdrop(320, 240, 0) for _ in range(4 * rate)]
        for frame, image in enumerate(images):
            draw_person(image, PEOPLE[1], Pose(160, 110, 110, 0, *mouth_at(said, (frame + 0.5) / rate)))
        write_clip(tmp_path / f"rates/{rate}.mp4", images, steady(len(images), rate), rate=rate)
    for method in ("luminance", "dt-svm"):
        vvad(
            "detect",
            tmp_path / "rates",
            "--method",
            method,
            "--project",
            measured_demo,
            "--out",
            tmp_path / "s.csv",
        )
        rows = table(tmp_path / "s.csv")
        slow, usual, fast = (
            np.interp(
                np.arange(100) / 25,
                *np.array(
                    [(row["time"], row["score"]) for row in rows if row["video"] == f"{rate}.mp4"], float
                ).T,
            )
            for rate in (15, 25, 60)
        )
        for other in (slow, fast):
            assert np.mean((other >= 0.5) == (usual >= 0.5)) > 0.92, method
            assert np.mean(np.abs(other - usual)) < 0.08, method
        assert np.mean((usual >= 0.5) == (abs(np.arange(100) - 49.5) < 25)) > 0.8, method


@pytest.mark.parametrize(
    ("kind", "widths"),
    [
        ("dt", {"points": 7, "shape": 30, "hog": 96, "hof": 108, "mbhx": 96, "mbhy": 96}),
        ("stip", {"points": 6, "hog": 72, "hof": 90}),
    ],
)
def test_describe_writes_the_arrays_of_the_upright_picture(awkward_videos, tmp_path, kind, widths):
    assert (
        vvad(
            "describe", awkward_videos / "turned-90.mp4", "--kind", kind, "--out", "d.npz", cwd=tmp_path
        ).returncode
        == 0
    )
    with np.load(tmp_path / "d.npz") as arrays:
        count = len(arrays["points"])
        assert {name: values.shape for name, values in arrays.items()} == {
            name: (count, width) for name, width in widths.items()
        }
        assert count > 100
        assert arrays["points"][:, 2].max() < 240 < arrays["points"][:, 1].max() < 320
    assert [path.name for path in tmp_path.iterdir()] == ["d.npz"]


def test_a_rendering_has_every_frame_its_sound_and_boxes_in_the_states_colour(demo_videos, tmp_path):
    clip, out = demo_videos / "s1/clip-1.mp4", tmp_path / "shown.mp4"
    assert vvad("detect", clip, "--out", tmp_path / "s.csv", "--render", out).returncode == 0
    rows = table(tmp_path / "s.csv")
    with av.open(out) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert (len(frames), len(video.streams.audio)) == (100, 1)
    for frame, label in ((30, "speaking"), (80, "silent")):
        x, y = (round(float(rows[frame][name])) for name in "xy")
        assert (
            np.abs(
                frames[frame][y - 2, x + 2 : x + 30].mean(axis=0) - list(bytes.fromhex(LABELS[label][1:]))
            ).max()
            < 45
        )
    precious = tmp_path / "holiday.mp4"
    precious.write_bytes(clip.read_bytes())
    assert "refusing to render over" in complaints(vvad("detect", clip, "--render", precious))[0]
    assert precious.read_bytes() == clip.read_bytes()


def test_the_manuals_plug_in_joins_the_comparison(measured_demo, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    (tmp_path / "mouth_change.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    name, target = re.search(r'^(\S+) = "(.*:.*)"$', manual, re.MULTILINE).groups()
    (installed := tmp_path / "plug-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        f"[vvad.methods]\n{name} = {target}\nbroken = nowhere:Thing\n"
    )
    command, env = (
        ("evaluate", "--project", measured_demo, "--json", tmp_path / "r.json", "--method"),
        {"PYTHONPATH": str(tmp_path)},
    )
    assert vvad_process(*command, name, env=env).returncode == 0
    assert json.loads((tmp_path / "r.json").read_bytes())["methods"][name]["roc_auc"] > 0.8
    assert "cannot be loaded" in complaints(vvad_process(*command, "broken", env=env))[0]
