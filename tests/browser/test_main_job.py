"""The product as users install it: from a wheel, far from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest
from jupyter_client import KernelManager

from tests.support.clips import face_clip, numbered
from tests.support.main_job import do_main_job
from tests.support.running import Server

ROOT = Path(__file__).resolve().parents[2]


FIVE_LINES = """
import numpy as np
import vvad
from dashboard import Project

class MyMethod(vvad.Method):
    def score(self, sample):
        return np.sin(np.pi * sample.position)

segments = vvad.detect("recordings/s1/clip-1.mp4").segments
frames = vvad.detect(np.load("frames.npy"), fps=25).frames
project = Project("study")
project.add("recordings")
table = project.evaluate(["lips", MyMethod()]).table
print(sorted(set(segments.label)), len(frames), table.index[0], sorted(table.index[1:]))
"""
THEIR_OUTPUT = "['silent', 'speaking'] 20 lips ['MyMethod', 'majority', 'position']\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `vvad` of a built wheel, in an environment that borrows our libraries but cannot see the checkout."""
    tmp_path, monkeypatch = tmp_path_factory.mktemp("wheel"), pytest.MonkeyPatch()
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    venv.create(tmp_path / "env", symlinks=sys.platform != "win32")
    programs, packages = (
        Path(sysconfig.get_path(name, "venv", {"base": tmp_path / "env"})) for name in ("scripts", "purelib")
    )
    python = shutil.which("python", path=programs)
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "--python",
            python,
            "install",
            "--no-deps",
            "--no-index",
            *tmp_path.glob("*.whl"),
        ],
        check=True,
    )
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    place = subprocess.check_output(
        [python, "-c", "import dashboard; print(dashboard.__file__)"], cwd=tmp_path, text=True
    )
    assert Path(place.strip()).is_relative_to(packages)
    yield programs / "vvad"
    monkeypatch.undo()


@pytest.fixture
def python(installed):
    return shutil.which("python", path=installed.parent)


@pytest.fixture
def study(demo_videos, tmp_path):
    """A folder with two speakers' labelled clips, and some frames."""
    for speaker in ("s1", "s2"):
        (tmp_path / "recordings" / speaker).mkdir(parents=True)
        for file in (demo_videos / speaker).glob("clip-1.*"):
            shutil.copy(file, tmp_path / "recordings" / speaker)
    np.save(tmp_path / "frames.npy", [numbered(0, face=True)[..., ::-1]] * 20)
    return tmp_path


def test_the_python_api_works_in_a_script_without_a_main_guard(python, study):
    (study / "script.py").write_text(FIVE_LINES)
    result = subprocess.run([python, "script.py"], cwd=study, capture_output=True, text=True, timeout=200)
    assert (result.returncode, result.stdout) == (0, THEIR_OUTPUT), result.stderr
    assert "Traceback" not in result.stderr
    assert "Warning" not in result.stderr
    assert not (study / "study/workbench.sqlite-wal").exists()


def test_the_python_api_works_in_a_notebooks_kernel(python, study):
    kernel, messages = KernelManager(), []
    kernel.kernel_spec.argv[0] = python
    kernel.start_kernel(cwd=study)
    client = kernel.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(100)
        reply = client.execute_interactive(FIVE_LINES + "table", output_hook=messages.append, timeout=200)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
    contents = [message["content"] for message in messages]
    assert reply["content"]["status"] == "ok", reply["content"]
    assert "".join(c["text"] for c in contents if c.get("name") == "stdout") == THEIR_OUTPUT
    assert any("MyMethod" in c.get("data", {}).get("text/html", "") for c in contents)


def test_the_main_job_works_from_an_installed_wheel(installed, demo_videos, page, tmp_path):
    # The demo keeps what is drawn already, so only the clip that is labelled here is drawn again.
    shutil.copytree(demo_videos, tmp_path / "project/media/demo")
    (tmp_path / "project/media/demo/s2/unlabelled.mp4").unlink()
    # The conversation is half of the work, and has no part in this job.
    face_clip(tmp_path / "project/media/demo/conversation.mp4")
    with Server(tmp_path / "project", program=installed) as server:
        do_main_job(page, server)
