"""Every method on GRID, rolled GRID and the VVAD-LRS3 sample. With `thesis`, the published parameters instead.

GRID's speech is always mid-clip. In rolled GRID each clip and its labels are rotated in time by a seeded offset.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from benchmarks.measuring import DATA, print_table, seconds
from dashboard.workflows.add import add
from dashboard.workflows.editing import apply_edits
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.project import Project
from dashboard.workflows.results import Comparison
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.clips import steady, write_clip
from tests.support.running import query, vvad
from vvad.formats.grid import read_alignment
from vvad.methods.method import Method
from vvad.methods.registry import DETECTORS, create
from vvad.scanning import index_video
from vvad.timeline import truth_of
from vvad.video.source import probe


def roll(path: Path, folder: Path, offset: int) -> None:
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    clock = index_video(probe(path), [np.array([frame.pts for frame in frames], float)]).clock
    truth = np.roll(
        truth_of(read_alignment(path.parent / "align" / f"{path.stem}.align", clock), 0, len(clock)), offset
    )
    images = (frames[n - offset].to_ndarray(format="bgr24") for n in range(len(frames)))
    target = folder / path.parent.name / f"{path.stem}.mp4"
    write_clip(target, images, steady(len(frames)), options={"crf": "12", "preset": "ultrafast"})
    target.with_suffix(".align").write_text(
        "".join(f"{1000 * n} {1000 * n + 1000} {'word' if said else 'sil'}\n" for n, said in enumerate(truth))
    )


def published() -> dict[str, Method]:
    methods = {name: create(name, "thesis") for name in ("luminance", "stip-kelm", "dt-svm")}
    trajectories = methods["dt-svm"].trajectories
    fast = replace(trajectories, settings=replace(trajectories.settings, flow="fast"))
    return methods | {"dt-svm, fast flow": replace(methods["dt-svm"], trajectories=fast)}


def with_farneback() -> Method:
    trajectories = create("dt-svm").trajectories
    return replace(
        create("dt-svm"),
        trajectories=replace(trajectories, settings=replace(trajectories.settings, flow="farneback")),
    )


def time_a_comparison(folder: Path) -> None:
    methods = [word for name in ("luminance", "dt-svm", "stip-kelm") for word in ("--method", name)]
    adding = seconds(lambda: vvad("add", DATA / "grid", "--project", folder).check_returncode())
    first = seconds(lambda: vvad("evaluate", *methods, "--project", folder).check_returncode())
    ((video, track),) = query(folder, "SELECT video_id, id FROM tracks LIMIT 1")
    project, edit = (
        Project(folder),
        {"type": "paint", "key": "k", "video": video, "track": track, "strokes": [(0, 1, "ignore")]},
    )
    apply_edits(project, [edit])
    again = seconds(lambda: vvad("evaluate", *methods, "--project", folder).check_returncode())
    apply_edits(project, [{"type": "undo", "key": "u", "video": video}])
    print(
        f"GRID: add {adding:.0f} s, first comparison {first:.0f} s, after one label changes {again:.0f} s "
        f"({again / first:.2f}×)\n"
    )


def main(scratch: Path, thesis: bool) -> None:
    clips = sorted(path for path in DATA.glob("grid/*/*") if path.is_file())
    offsets = np.random.default_rng(0).integers(0, 75, len(clips)).tolist()
    sets = {"rolled GRID": (scratch / "rolled", "frame")}
    if not thesis:
        time_a_comparison(scratch / "GRID")
        sets |= {"GRID": (DATA / "grid", "frame"), "VVAD-LRS3": (DATA / "vvad-lrs3", "clip")}
    methods = (
        published()
        if thesis
        else {name: create(name) for name in DETECTORS} | {"dt-svm, Farnebäck": with_farneback()}
    )
    columns = []
    with Workers() as workers:
        work = Work(workers, on_problem=print)
        list(
            work.map(
                roll,
                [(path, scratch / "rolled", offset) for path, offset in zip(clips, offsets, strict=True)],
            )
        )
        for name, (folder, level) in sets.items():
            project = Project(scratch / name)
            add(project, work, [folder])
            comparison = Comparison(project, evaluate(project, work, methods), level)
            print(name, comparison.protocol, file=sys.stderr)
            columns.append(comparison.leaderboard().set_axis(list(comparison.results)))
    names = [run.method for run in comparison.runs]
    cells = (
        [
            name,
            *(f"{c['ROC AUC'][name]} / {c['Balanced accuracy'][name][:5]}" for c in columns),
            columns[0]["Frames a second"][name],
        ]
        for name in names
    )
    print_table(["AUC (95% interval) / balanced accuracy", *sets, "frames a second"], cells)


if __name__ == "__main__":
    from benchmarks import accuracy  # So that the workers can find `roll` by name.

    with tempfile.TemporaryDirectory() as folder:
        accuracy.main(Path(folder), sys.argv[1:] == ["thesis"])
