import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import psutil
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.workflows.editing import apply_edits
from dashboard.workflows.project import Project
from tests.support.clips import AWKWARD, display_size, face_x, steady, write_clip
from tests.support.running import VVAD, complaints, eventually, query, table, video_id, vvad
from vvad.synthetic.dataset import PEOPLE, backdrop, demo_scripts
from vvad.synthetic.portrait import Pose, draw_person
from vvad.synthetic.speech import mouth_at, syllables


def test_help_loads_no_heavy_library():
    code = "import sys, dashboard.cli; print({'numpy', 'streamlit', 'sqlalchemy', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_output_survives_a_code_page_that_lacks_its_letters(demo, tmp_path):
    arguments = ("export", "--project", demo, "--format", "csv", "--out", "说话")
    result = vvad(*arguments, cwd=tmp_path, env={"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stdout[:12]) == (0, ascii("说话")[1:-1])
    assert (tmp_path / "说话/segments.csv").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_stopping_while_the_workers_start_gives_one_line(demo, how):
    command = subprocess.Popen(
        [VVAD, "evaluate", "--project", demo, "--method", "lips"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    eventually(lambda: len(psutil.Process(command.pid).children()) > 1)
    time.sleep(0.05)
    os.killpg(command.pid, how)
    assert command.communicate(timeout=60)[1] == "Stopped. Run the same command to carry on.\n"


def test_bad_files_get_a_line_each_and_the_rest_carry_on(tmp_path, demo_videos):
    folder = tmp_path / "videos"
    folder.mkdir()
    good = shutil.copy(demo_videos / "s1/clip-1.mp4", folder / "good.mp4")
    (folder / "empty.mp4").touch()
    (folder / "half.mp4").write_bytes(good.read_bytes()[:9000])
    (folder / "._good.mp4").write_bytes(b"\0\5\x16\7")
    for command in (["add"], ["detect", "--out", "scores.csv"]):
        result = vvad(*command, "videos", "missing.mp4", cwd=tmp_path)
        assert result.returncode == 1
        assert sorted(
            line.removeprefix("vvad: ").removeprefix(f"{folder}{os.sep}").split(" (")[0]
            for line in complaints(result)
        ) == [
            "empty.mp4: the file is empty",
            "half.mp4: not a video, or damaged or cut short",
            "missing.mp4: no such file or folder",
        ]
        assert result.stderr.count("bundled cascades") == 1
    assert query(tmp_path / "vvad-project", "SELECT name FROM videos WHERE state = 'ready'") == [
        ("good.mp4",)
    ]
    assert {row["video"] for row in table(tmp_path / "scores.csv")} == {"good.mp4"}


def test_detect_tells_who_speaks_and_needs_no_project(tmp_path, demo_videos, face_model):
    env = {"VVAD_FACE_MODEL": str(face_model or "")}
    assert (
        vvad("detect", demo_videos / "conversation.mp4", "--out", "s.csv", cwd=tmp_path, env=env).returncode
        == 0
    )
    rows = table(tmp_path / "s.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["s.csv"]
    assert ",".join(rows[0]) == "video,face,frame,time,x,y,width,height,score,speaking"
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


def test_evaluate_stores_runs_whose_figures_follow_from_their_scores(demo, tmp_path):
    result = vvad(
        "evaluate",
        "--project",
        demo,
        "--method",
        "luminance",
        "--method",
        "dt-svm",
        "--json",
        tmp_path / "r.json",
    )
    assert "Speaker-independent, 4 folds" in result.stdout
    found = json.loads((tmp_path / "r.json").read_text())["methods"]
    assert list(found) == ["luminance", "dt-svm", "majority", "position"]
    speaking = sum(
        round(25 * (b - a)) for script in demo_scripts() if script.labelled for a, b in script.roles[0].turns
    )
    assert all(
        np.sum(figures["confusion"], axis=1).tolist() == [800 - speaking, speaking]
        for figures in found.values()
    )
    assert min(found["luminance"]["roc_auc"], found["dt-svm"]["roc_auc"]) > 0.9 > found["position"]["roc_auc"]
    folds = (
        "SELECT count(DISTINCT fold) FROM run_scores JOIN tracks ON tracks.id = track_id GROUP BY speaker_id"
    )
    assert query(demo, folds) == [(1,)] * 4

    vvad(
        "--project",
        demo,
        "evaluate",
        "--method",
        "luminance",
        "--level",
        "clip",
        "--json",
        tmp_path / "r.json",
    )
    clips = json.loads((tmp_path / "r.json").read_text())["methods"]["luminance"]["confusion"]
    assert np.sum(clips) == query(demo, "SELECT count(*) FROM segments")[0][0]


def test_a_method_that_learns_detects_from_the_projects_labels(demo, demo_videos, tmp_path):
    arguments = ("detect", demo_videos / "s2/unlabelled.mp4", "--method", "dt-svm", "--out", "s.csv")
    assert "learns from a project's labels" in complaints(vvad(*arguments, cwd=tmp_path))[0]
    assert vvad(*arguments, "--project", demo, cwd=tmp_path).returncode == 0
    assert (
        np.mean([int(row["speaking"]) == (25 <= int(row["frame"]) < 75) for row in table(tmp_path / "s.csv")])
        > 0.85
    )


def test_exports_keep_edge_frames_leave_gaps_and_keep_names_as_text(demo, tmp_path):
    video = video_id(demo, "conversation.mp4")
    track = {
        "video": video,
        "track": query(demo, "SELECT id FROM tracks WHERE video_id = ? AND number = 2", video)[0][0],
    }
    edits = [
        {"type": "paint", "strokes": [(0, 1, "speaking"), (299, 300, "ignore")]},
        {"type": "speaker", "name": '=1+1,"x"'},
    ]
    apply_edits(Project(demo), [edit | track | {"key": edit["type"]} for edit in edits])
    for name in ("csv", "json"):
        assert vvad("export", "--project", demo, "--format", name, "--out", tmp_path / "out").returncode == 0
    rows = [row for row in table(tmp_path / "out/segments.csv") if row["video"] == "conversation.mp4"]
    assert [list(row.values())[:8] for row in rows] == [
        ["conversation.mp4", "2", "0.0", "0.04", "speaking", "0", "1", '\'=1+1,"x"'],
        ["conversation.mp4", "2", "11.96", "12.0", "ignore", "299", "300", '\'=1+1,"x"'],
    ]
    exported = json.loads((tmp_path / "out/dataset.json").read_text(encoding="utf-8"))["videos"][0]
    face = exported["faces"][1]
    assert (exported["synthetic"], face["speaker"], len(face["spans"][0]["boxes"])) == (True, '=1+1,"x"', 300)
    assert [(s["start_frame"], s["end_frame"]) for s in face["segments"]] == [(0, 1), (299, 300)]

    (tmp_path / "out/segments.csv").write_text("my own notes")
    export = ("export", "--project", demo, "--format", "csv", "--out", tmp_path / "out")
    assert "exists already" in complaints(vvad(*export))[0]
    assert (tmp_path / "out/segments.csv").read_text() == "my own notes"
    assert vvad(*export, "--overwrite").returncode == 0


def test_the_demo_stays_out_of_real_results(demo, demo_videos, tmp_path):
    (tmp_path / "real/speaking").mkdir(parents=True)
    shutil.copy(demo_videos / "s1/clip-1.mp4", tmp_path / "real/speaking/a.mp4")
    vvad("add", "--project", demo, tmp_path / "real")
    vvad("export", "--project", demo, "--format", "csv", "--out", tmp_path)
    assert [row["video"] for row in table(tmp_path / "segments.csv")] == ["speaking/a.mp4"]
    assert (
        "one speaker or one video"
        in complaints(vvad("evaluate", "--project", demo, "--method", "luminance"))[0]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "--method", "luminance"], "no project here yet"),
        (["export", "--format", "csv", "--out", "out"], "no project here yet"),
        (["detect", "a.mp4", "--out", "b.mp4"], "refusing to write"),
        (["detect", "a.mp4", "--out", "."], "this is a folder"),
        (["serve", "nowhere"], "no such file or folder"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(tmp_path, arguments, cause):
    result = vvad(*arguments, cwd=tmp_path)
    assert (result.returncode, len(complaints(result))) == (1, 1)
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_face_model_is_an_error_not_a_silent_fallback(tmp_path, demo_videos):
    (tmp_path / "model.onnx").write_text("no")
    result = vvad(
        "detect", demo_videos, "--out", "s.csv", cwd=tmp_path, env={"VVAD_FACE_MODEL": "model.onnx"}
    )
    assert result.returncode == 1
    assert complaints(result) == [f"vvad: {tmp_path / 'model.onnx'}: not a YuNet face model"]


@pytest.mark.parametrize(("tampered", "detector"), [(False, "yunet"), (True, "cascades")])
def test_yunet_comes_from_the_hub_if_its_hash_is_right(shared, tmp_path, demo_videos, tampered, detector):
    model = (shared / "models/face_detection_yunet_2023mar.onnx").read_bytes() + b"\0" * tampered

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path.startswith("/opencv/face_detection_yunet/resolve/") else 404)
            self.send_header("ETag", hashlib.sha256(model).hexdigest())
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            self.send_header("Content-Length", str(len(model)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(model)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            "HF_HUB_OFFLINE": "0",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        vvad("add", demo_videos / "s1/clip-1.mp4", cwd=tmp_path, env=env)
        hub.shutdown()
    assert query(tmp_path / "vvad-project", "SELECT detector FROM tracks") == [(detector,)]


def test_exported_grid_segments_equal_the_alignments_to_the_frame(shared, tmp_path):
    assert vvad("add", shared / "data/grid", cwd=tmp_path).returncode == 0
    vvad("export", "--format", "csv", "--out", ".", cwd=tmp_path)
    exported = {}
    for row in table(tmp_path / "segments.csv"):
        assert (row["face"], row["speaker"]) == ("1", row["video"].split("/")[0])
        frames = range(round(25 * float(row["start"])), round(25 * float(row["end"])))
        exported.setdefault(row["video"].split(".")[0], {}).update(dict.fromkeys(frames, row["label"]))
    expected = {}
    for path in (shared / "data/grid").glob("*/align/*.align"):
        words = [line.split() for line in path.read_text().splitlines()]
        said = [[word for start, _, word in words if int(start) <= 1000 * n + 500][-1] for n in range(75)]
        expected[f"{path.parents[1].name}/{path.stem}"] = {
            n: "silent" if word in ("sil", "sp") else "speaking" for n, word in enumerate(said)
        }
    assert len(expected) == 70
    assert exported == expected


def test_a_trained_model_detects_anywhere(demo, demo_videos, tmp_path):
    assert (
        vvad(
            "train", "--project", demo, "--method", "stip+dt-kelm", "--out", tmp_path / "model.vvad"
        ).returncode
        == 0
    )
    shutil.rmtree(demo)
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


def test_scores_do_not_depend_on_the_frame_rate(demo, tmp_path):
    said = syllables([(1.0, 3.0)], np.random.default_rng(0))
    for rate in (15, 25, 60):
        images = [backdrop(320, 240, 0) for _ in range(4 * rate)]
        for frame, image in enumerate(images):
            draw_person(image, PEOPLE[1], Pose(160, 110, 110, 0, *mouth_at(said, (frame + 0.5) / rate)))
        write_clip(tmp_path / f"rates/{rate}.mp4", images, steady(len(images), rate), rate=rate)
    for method in ("luminance", "dt-svm"):
        vvad("detect", tmp_path / "rates", "--method", method, "--project", demo, "--out", tmp_path / "s.csv")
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


def test_a_changed_label_or_classifier_extracts_nothing_again(demo):
    def features():
        return {path: path.stat().st_mtime_ns for path in (demo / "cache/features").rglob("*.npz")}

    vvad("evaluate", "--project", demo, "--method", "stip-svm")
    before, video = features(), video_id(demo, "s1/clip-1.mp4")
    track = query(demo, "SELECT id FROM tracks WHERE video_id = ?", video)[0][0]
    apply_edits(
        Project(demo),
        [{"type": "paint", "key": "k", "video": video, "track": track, "strokes": [(0, 5, "ignore")]}],
    )
    result = vvad(
        "evaluate",
        "--project",
        demo,
        "--method",
        "stip-elm",
        "--protocol",
        "leave-one-out",
        "--collar",
        "0,16",
    )
    assert "leave one speaker out, 4 folds" in result.stdout
    assert len(before) >= 8
    assert features() == before
    assert len(set(query(demo, "SELECT snapshot FROM runs"))) == 2


def test_training_on_one_dataset_and_testing_on_another(demo_videos, tmp_path):
    vvad("add", demo_videos / "s1", demo_videos / "s2", cwd=tmp_path)
    result = vvad(
        "evaluate", "--method", "luminance", "--test-dataset", "s2", "--preset", "thesis", cwd=tmp_path
    )
    assert (
        "Speaker-independent, trained on s1: 2 videos, 1 speaker, 200 frames from s2. Labels: the reference layer. With the thesis preset."
        in result.stdout
    )
    assert (
        "do allow: folds"
        in complaints(vvad("evaluate", "--method", "luminance", "--protocol", "split", cwd=tmp_path))[0]
    )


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
