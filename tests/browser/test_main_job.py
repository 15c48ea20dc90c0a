import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.main_job import do_main_job
from tests.support.running import Server

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The `vvad` of a built wheel, in an environment that borrows our libraries but cannot see the checkout."""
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
    return programs / "vvad"


def test_the_main_job_works_from_an_installed_wheel(installed, page, tmp_path):
    with Server(tmp_path / "project", program=installed) as server:
        do_main_job(page, server)
