"""Each workflow on the demo and on ten times as much, as a command and as the library call that pages run.

The demo is drawn, so no method was trained or tuned on it. Each interface has a project of its own.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import print_table, seconds
from dashboard.workflows.add import add
from dashboard.workflows.detect import detect
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files
from dashboard.workflows.learning_curve import learning_curve
from dashboard.workflows.project import Project
from dashboard.workflows.projection import project_features
from dashboard.workflows.review import build_queue
from dashboard.workflows.training import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.running import vvad
from vvad.methods.registry import create
from vvad.synthetic.dataset import demo_scripts, film

Step = tuple[str, Callable[[], object]]
"""A command's arguments, if it has one, and the same as a call."""


def copies(demo: Path, folder: Path, count: int) -> Path:
    """An empty box of its own size at the end gives each copy another fingerprint."""
    for n in range(count):
        for video in shutil.copytree(demo, folder / str(n)).rglob("*.mp4"):
            with video.open("ab") as file:
                file.write((8 + n).to_bytes(4) + b"free" + bytes(n))
    return folder


def steps(project: Project, work: Work, videos: Path, out: Path) -> dict[str, Step]:
    return {
        "add": ("add videos", lambda: add(project, work, [videos])),
        "evaluate `lips`": ("evaluate --method lips", lambda: evaluate(project, work, ["lips"])),
        "evaluate `dt-svm`": ("evaluate --method dt-svm", lambda: evaluate(project, work, ["dt-svm"])),
        "train `lips-kelm`": (
            "train --method lips-kelm --out m",
            lambda: train(project, work, create("lips-kelm")),
        ),
        "learning curve, 2 sizes": (
            "curve --method lips-kelm --sizes 1,5",
            lambda: learning_curve(project, work, ["lips-kelm"], sizes=[1, 5]),
        ),
        "review queue": ("", lambda: build_queue(project, work, ["lips"])),
        "principal components": ("", lambda: project_features(project, work, "lips", ["videos"], True)),
        "export `eaf`": ("export --format eaf --out eaf", lambda: export(project, work, "eaf", out / "eaf")),
        "import it": ("import eaf", lambda: import_files(project, work, [out / "eaf"])),
        "export `clips`": (
            "export --format clips --out c",
            lambda: export(project, work, "clips", out / "c"),
        ),
        "detect": (
            "detect videos --out s.csv",
            lambda: detect(work, [videos], create("lips"), out / "s.csv"),
        ),
    }


def main(scratch: Path) -> None:
    for script in demo_scripts():
        film(script, scratch / "demo")
    found: dict[str, list[float]] = {}
    for count in (1, 10):
        folder = scratch / str(count)
        videos = copies(scratch / "demo", folder / "videos", count)
        with Workers() as workers:
            own = steps(Project(folder / "library"), Work(workers, on_problem=print), videos, folder / "out")
            for title, (words, call) in own.items():
                command = words and seconds(
                    lambda w=words, f=folder: vvad(*w.split(), cwd=f).check_returncode()
                )
                found.setdefault(title, []).extend([command or 0, seconds(call)])
    rows = (
        [title, *(f"{took:.1f} s" if took else "–" for took in own), f"{own[3] / own[1]:.1f}×"]
        for title, own in found.items()
    )
    print_table(["what", "1 min: command", "library", "9 min: command", "library", "growth"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
