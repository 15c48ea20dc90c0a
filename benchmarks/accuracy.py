"""Every method on GRID, rolled GRID and the VVAD-LRS3 sample, beside LR-ASD's scores.

Name methods to measure only those, or say `thesis` for the published parameters, or `yunet` for `lips` on its faces.
"""

import os
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.datasets import labelled_sets
from benchmarks.measuring import DATA, YUNET, print_table, seconds
from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.importing import import_files
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.running import query, vvad_process
from vvad.methods.method import Method
from vvad.methods.registry import DETECTORS, WITH_SOUND, create

SEEING = [name for name in DETECTORS if name != WITH_SOUND]
"""These sets have no sound, or none once they are rolled. `benchmarks.sound` measures the method that listens."""


def published() -> dict[str, Method]:
    """Return the methods that are measured with their published parameters, by title."""
    methods = {name: create(name, "thesis") for name in ("luminance", "stip-kelm", "dt-svm")}
    trajectories = methods["dt-svm"].trajectories
    fast = replace(trajectories, settings=replace(trajectories.settings, flow="fast"))
    return methods | {"dt-svm, fast flow": replace(methods["dt-svm"], trajectories=fast)}


def with_farneback() -> Method:
    """Return `dt-svm` with the reference program's flow in place of the fast one."""
    trajectories = create("dt-svm").trajectories
    return replace(
        create("dt-svm"),
        trajectories=replace(trajectories, settings=replace(trajectories.settings, flow="farneback")),
    )


def time_a_comparison(folder: Path) -> None:
    """Print the times of adding GRID, of a first comparison, and of another after one label changes."""
    methods = [word for name in ("luminance", "dt-svm", "stip-kelm") for word in ("--method", name)]
    adding = seconds(lambda: vvad_process("add", DATA / "grid", "--project", folder).check_returncode())
    first = seconds(lambda: vvad_process("evaluate", *methods, "--project", folder).check_returncode())
    ((video, track),) = query(folder, "SELECT video_id, id FROM tracks LIMIT 1")
    project, edit = (
        Project(folder),
        {"type": "paint", "key": "k", "video": video, "track": track, "strokes": [(0, 1, "ignore")]},
    )
    apply_edits(project, [edit])
    again = seconds(lambda: vvad_process("evaluate", *methods, "--project", folder).check_returncode())
    apply_edits(project, [{"type": "undo", "key": "u", "video": video}])
    print(
        f"GRID: add {adding:.0f} s, first comparison {first:.0f} s, after one label changes {again:.0f} s "
        f"({again / first:.2f}×)\n"
    )


def main(scratch: Path, names: list[str]) -> None:
    """Print the table for the named methods, or for all of them."""
    if names == ["yunet"]:
        names, os.environ["VVAD_FACE_MODEL"] = ["lips", "lips-kelm"], str(YUNET)
    sets, thesis = labelled_sets(scratch), names == ["thesis"]
    if not names:
        time_a_comparison(scratch / "GRID")
    methods = published() if thesis else {name: create(name) for name in names or SEEING}
    methods |= {} if names else {"dt-svm, Farnebäck": with_farneback()}
    cells: dict[str, list[str]] = defaultdict(lambda: ["–"] * (len(sets) + 1))
    with Workers() as workers:
        work = Work(workers, on_problem=print)
        for column, (title, (folder, level)) in enumerate(list(sets.items())[: 1 if thesis else None]):
            project, peer = Project(scratch / title), {}
            add(project, work, [folder])
            if column:  # The peer's scores are for the clips as they are.
                import_files(project, work, [DATA / "lr-asd-scores.csv"])
                peer = {"lr-asd-scores": "lr-asd-scores"}
            comparison = Comparison(project, evaluate(project, work, methods | peer), level)
            print(title, comparison.protocol, file=sys.stderr)
            for name, row in (
                comparison.leaderboard()
                .set_axis(list(comparison.results))
                .loc[[run.method for run in comparison.runs]]
                .iterrows()
            ):
                cells[name][column] = f"{row['ROC AUC']} / {row['Balanced accuracy'][:5]}"
                cells[name][-1] = cells[name][-1] if column else row["Frames a second"]
    header = ["AUC (95% interval) / balanced accuracy", *sets, "frames a second"]
    print_table(header, ([name, *method_cells] for name, method_cells in cells.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
