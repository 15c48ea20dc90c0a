import gc
import os
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import cv2
import psycopg
import pytest
import streamlit.config
from filelock import FileLock
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url
from threadpoolctl import threadpool_limits

from dashboard.workflows.add import add, add_demo
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support import forks, streamlit_costs
from tests.support.clips import AWKWARD, awkward_clip
from tests.support.running import Server

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("VVAD_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped here: {report.longrepr}"
    return report


def pytest_configure():
    """There is a test process for each core already, and a numerical library's idle threads spin."""
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1"
    )
    threadpool_limits(1)
    cv2.setNumThreads(1)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """One process starts with a file that needs no demo, where it would only wait for the other to prepare that."""
    items.sort(key=lambda item: item.path.name != "test_frames.py")


def pytest_collection_finish():
    """Python need not look for cycles among the libraries' objects again and again."""
    streamlit_costs.pay_once()
    streamlit.config.set_option("runner.postScriptGC", False)
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="module", autouse=True)
def frozen_survivors():
    """Garbage is collected after each command, and that need not go through what earlier files have loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def forked_workers(offline):
    with forks.forking_workers():
        yield


@pytest.fixture
def spawned_workers(monkeypatch):
    """Workers start as fresh interpreters, as they do for users."""
    monkeypatch.setattr("multiprocessing.get_context", forks.REAL_CONTEXTS)


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test reaches the hub, or sees a model that the machine happens to have."""
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path_factory.mktemp("hub")))
    os.environ.pop("VVAD_FACE_MODEL", None)
    os.environ.pop("VVAD_PERSON_MODEL", None)


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's AppTest makes its page the main module, which any worker that starts later would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real videos in ../shared")
    return SHARED


@pytest.fixture(params=["cascades", "yunet"])
def face_model(request):
    if request.param == "yunet":
        return request.getfixturevalue("shared") / "models" / "face_detection_yunet_2023mar.onnx"
    return None


@pytest.fixture(scope="session")
def workers():
    with Workers(2) as pool:
        yield pool


@pytest.fixture
def work(workers):
    return Work(workers)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Builds a folder once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def make(name, build):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                build(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return make


def _project_with(workers, fill):
    def build(folder):
        project, work = Project(folder), Work(workers)
        fill(project, work)
        project.store.close()
        assert work.problems == []

    return build


@pytest.fixture(scope="session")
def demo_template(made_once, workers):
    return made_once("demo", _project_with(workers, add_demo))


@pytest.fixture(scope="session")
def demo_videos(demo_template):
    return demo_template / "media" / "demo"


@pytest.fixture
def half_the_demo(demo_videos, tmp_path):
    """A folder named demo, with the conversation and one labelled clip of each speaker."""
    return shutil.copytree(
        demo_videos, tmp_path / "demo", ignore=shutil.ignore_patterns("clip-2.*", "unlabelled.*")
    )


@pytest.fixture
def demo(demo_template, tmp_path):
    """The folder of a project of the test's own, with the demo prepared."""
    return shutil.copytree(demo_template, tmp_path / "project")


@pytest.fixture
def measured_demo(demo, made_once):
    """As `demo`, but sharing its cache of features with other tests, so that each kind is extracted only once."""
    (demo / "cache/features").symlink_to(made_once("features", Path.mkdir), target_is_directory=True)
    return demo


@contextmanager
def _database(template="DEFAULT"):
    if not (server := os.environ.get("VVAD_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server, named by VVAD_TEST_POSTGRES")
    name = f"vvad_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres():
    """The URL of an empty database."""
    with _database() as url:
        yield url


@pytest.fixture(scope="session")
def demo_database(demo_template, tmp_path_factory):
    """The name of a PostgreSQL database to which the demo has moved."""
    with _database() as url:
        Project(
            shutil.copytree(demo_template, tmp_path_factory.mktemp("moved") / "project"), database=url
        ).store.close()
        yield make_url(url).database


@pytest.fixture(params=["sqlite", "postgres"])
def demo_on_each(request, demo):
    """The demo, on each kind of database."""
    with ExitStack() as stack:
        if request.param == "postgres":
            url = stack.enter_context(_database(request.getfixturevalue("demo_database")))
            (demo / "workbench.sqlite").unlink()
            (demo / "database.url").write_text(url, encoding="utf-8")
        yield demo


@pytest.fixture
def owner(demo_on_each):
    """That project, open."""
    project = Project(demo_on_each)
    yield project
    project.store.close()


@pytest.fixture
def server(demo):
    with Server(demo) as running:
        yield running


@pytest.fixture(scope="session")
def awkward_videos(made_once):
    return made_once("awkward", lambda folder: [awkward_clip(folder, name) for name in AWKWARD])


@pytest.fixture(scope="session")
def awkward_project(made_once, workers, awkward_videos):
    return made_once(
        "awkward-project", _project_with(workers, lambda project, work: add(project, work, [awkward_videos]))
    )


@pytest.fixture(scope="session")
def grid_project(made_once, workers, shared):
    """A GRID clip of each of the 17 speakers, and those with a pause. Copy it before changing it."""

    def fill(project, work):
        for speaker in (shared / "data/grid").iterdir():
            shutil.copytree(speaker / "align", folder := project.media / "grid" / speaker.name / "align")
            for index, clip in enumerate(sorted(speaker.glob("*.*"))):
                if not index or "sp" in (folder / f"{clip.stem}.align").read_text().split():
                    shutil.copy(clip, folder.parent)
        add(project, work, [project.media / "grid"])

    return made_once("grid-project", _project_with(workers, fill))
