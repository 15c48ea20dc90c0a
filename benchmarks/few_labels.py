"""Learning curves of the few-label methods beside their plain counterparts, and the cost of one fit.

Name methods to measure only those.
"""

import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.datasets import labelled_sets
from benchmarks.measuring import print_table, seconds
from dashboard.workflows.add import add
from dashboard.workflows.evaluate.learning_curve import learning_curve
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from vvad.methods.registry import COUNTERPARTS, create
from vvad.samples import groups_of, samples_of, stretches_of

PAIRS = [name for plain in COUNTERPARTS for name in (plain.removesuffix("-plain"), plain)]
SIZES = [1, 5, 10, 20, 50]


def lapco_on_much_unlabelled(folder: Path) -> float:
    """Fit `lapco` with 100,000 unlabelled steps, and return this process's peak megabytes.

    The clips stand for unlabelled video too, each read from the cache as if it were new.
    """
    project, method = Project(folder), create("lapco")
    with project.store.read() as session:
        stretches = stretches_of(tracked_videos(project, session))
    samples = samples_of(stretches, method.feature_sets, groups_of(stretches))
    copies = -(-100_000 // sum(map(len, samples)))
    method.fit(samples + [sample.unlabelled() for sample in samples * copies])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(scratch: Path, names: list[str]) -> None:
    """Print the learning curves and the cost of one fit, for the named methods or for all few-label ones."""
    sets, names = labelled_sets(scratch), names or ["lips", "lips-kelm", *PAIRS]
    with Workers() as workers:
        work = Work(workers, on_problem=print)
        for title in ("rolled GRID", "VVAD-LRS3"):
            project, (folder, level) = Project(scratch / title), sets[title]
            add(project, work, [folder])
            curve = learning_curve(project, work, names, sizes=SIZES, level=level)
            rows = (
                [name, *(f"{mean:.3f} ±{mean - low:.3f}" for mean, low, _ in method_curves["roc_auc"])]
                for name, method_curves in curve["methods"].items()
            )
            print_table([title, *map(str, curve["sizes"])], rows)
            print()
        project = Project(scratch / "rolled GRID")
        fits = {
            name: seconds(partial(train, project, work, create(name)))
            for name in names
            if name not in COUNTERPARTS
        }
    print_table(["one fit on the 70 clips", "seconds"], fits.items())
    if "lapco" in names:
        with Workers(1) as workers:
            peak = Work(workers).run(lapco_on_much_unlabelled, project.root)
        print(f"\n`lapco` with 100,000 unlabelled steps peaks at {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
