"""Each workflow on the demo and on ten times as much, through the page, the command and the library.

The demo is drawn, so no method was trained or tuned on it. Each interface has a project of its own.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import print_table, seconds
from benchmarks.on_pages import page_times
from dashboard.workflows.add import add
from dashboard.workflows.detect import detect
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.learning_curve import learning_curve
from dashboard.workflows.evaluate.projection import project_features
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files
from dashboard.workflows.label.review_queue import build_queue
from dashboard.workflows.project import Project
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.running import vvad_process
from vvad.methods.registry import create
from vvad.synthetic.dataset import demo_scripts, film

Step = tuple[str, Callable[[], object]]
"""A command's arguments, if it has one, and the same as a call."""


def copies(demo: Path, folder: Path, count: int) -> Path:
    """Copy the demo `count` times. An empty box of its own size at the end gives each copy another fingerprint."""
    for n in range(count):
        for video in shutil.copytree(demo, folder / str(n)).rglob("*.mp4"):
            with video.open("ab") as file:
                file.write((8 + n).to_bytes(4) + b"free" + bytes(n))
    return folder


def steps(project: Project, work: Work, videos: Path, out: Path) -> dict[str, Step]:
    """Return each workflow by its title, in the order in which they must run."""
    return {
        "add": ("add videos", lambda: add(project, work, [videos])),
        "evaluate `lips`": ("evaluate --method lips", lambda: evaluate(project, work, ["lips"])),
        "evaluate `dt-svm`": ("evaluate --method dt-svm", lambda: evaluate(project, work, ["dt-svm"])),
        "train `lips-kelm`": (
            "train --method lips-kelm --out m",
            lambda: train(project, work, create("lips-kelm")),
        ),
        "learning curve": ("curve --method lips-kelm", lambda: learning_curve(project, work, ["lips-kelm"])),
        "review queue": ("", lambda: build_queue(project, work, ["lips"])),
        "principal components, twice": (
            "",
            lambda: [project_features(project, work, m, ["videos"], False) for m in ("lips", "luminance")],
        ),
        "export `eaf`": ("export --format eaf --out eaf", lambda: export(project, work, "eaf", out / "eaf")),
        "import of that `eaf`": ("import eaf", lambda: import_files(project, work, [out / "eaf"])),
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
    """Print each workflow's seconds through each interface, at both sizes."""
    for script in demo_scripts():
        film(script, scratch / "demo")
    by_title: dict[str, list[float]] = {}
    for count in (1, 10):
        folder = scratch / str(count)
        videos = copies(scratch / "demo", folder / "videos", count)
        times = {}
        with Workers() as workers:
            workflows = steps(
                Project(folder / "library"), Work(workers, on_problem=print), videos, folder / "out"
            )
            for title, (words, call) in workflows.items():
                command = words and seconds(
                    lambda w=words, f=folder: vvad_process(*w.split(), cwd=f).check_returncode()
                )
                times[title] = [command or 0, seconds(call)]
        on_page = dict(page_times(folder / "page", videos, folder / "out/eaf"))
        for title, both in times.items():
            by_title.setdefault(title, []).extend([on_page.get(title, 0), *both])
    rows = (
        [title, *(f"{took:.1f}" if took else "–" for took in row), f"{row[5] / row[2]:.1f}×"]
        for title, row in by_title.items()
    )
    header = ["seconds", "1 min: page", "command", "library", "9 min: page", "command", "library", "growth"]
    print_table(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
