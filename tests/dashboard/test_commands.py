"""What all commands share: starting, stopping, output and errors."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.clips import face_clip
from tests.support.running import VVAD, complaints, eventually, query, table, vvad, vvad_process


def test_help_loads_no_heavy_library():
    code = "import sys, dashboard.cli; print({'numpy', 'streamlit', 'sqlalchemy', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_output_survives_a_code_page_that_lacks_its_letters(demo, tmp_path):
    arguments = ("export", "--project", demo, "--format", "csv", "--out", "说话")
    result = vvad_process(*arguments, cwd=tmp_path, env={"PYTHONIOENCODING": "cp1252"})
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


def test_bad_files_get_a_line_each_and_the_rest_carry_on(tmp_path):
    folder = tmp_path / "videos"
    good = face_clip(folder / "good.mp4")
    (folder / "empty.mp4").touch()
    (folder / "half.mp4").write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    (folder / "._good.mp4").write_bytes(b"\0\5\x16\7")
    # In a process of its own, whatever FFmpeg or a worker prints would be seen too.
    for run, command in ((vvad, ["add"]), (vvad_process, ["detect", "--out", "scores.csv"])):
        result = run(*command, "videos", "missing.mp4", cwd=tmp_path)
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
