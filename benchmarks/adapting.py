"""`lips` on GRID, before and after it is adapted to GRID by the sound alone: `python -m benchmarks.adapting WEIGHTS`.

WEIGHTS is a folder that `vvad pretrain` wrote from the other data, so that GRID is a source that it never saw.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.measuring import DATA, YUNET, print_table, seconds
from benchmarks.people import STAND_IN
from benchmarks.sound import Talker, summary, talker_in
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.running import vvad_process
from vvad.features.lips import LipMotion
from vvad.networks.encoders import Encoders


def figures(talkers: list[Talker], folder: Path) -> str:
    """Return the AUC and balanced accuracy on the rolled clips, each scored by the encoders that never saw it."""
    encoders, rolls = Encoders.read(folder), np.random.default_rng(0).integers(75, size=len(talkers)).tolist()
    outcomes = []
    for talker, roll in zip(talkers, rolls, strict=True):
        rolled, folds = talker.first(75, rolled=roll), encoders.folds_for(talker.fingerprint)
        logits = LipMotion(encoders=encoders).extract(rolled.pictures)["logits"]
        outcomes.append((rolled.truth, expit(logits[:, folds].mean(axis=1))))
    return summary([talker.person for talker in talkers], outcomes)


def main(scratch: Path, start: Path) -> None:
    """Adapt the weights to GRID's clips, without their alignments or their speakers' names, and print the figures."""
    clips = sorted(path for path in DATA.glob("grid/*/*") if path.is_file())
    for number, clip in enumerate(clips):
        shutil.copy(clip, scratch / f"{number}{clip.suffix}")
    os.environ.update(VVAD_FACE_MODEL=str(YUNET), VVAD_PERSON_MODEL=str(STAND_IN), VVAD_LIPS_MODEL=str(start))
    command = ("pretrain", scratch, "--from", start, "--out", adapted := scratch / "adapted")
    took = seconds(lambda: vvad_process(*command, timeout=None).check_returncode())
    with Workers() as workers:
        talkers = [*filter(None, Work(workers).map(talker_in, ((clip, YUNET) for clip in clips)))]
    rows = [["before", figures(talkers, start)], [f"after {took / 60:.1f} min", figures(talkers, adapted)]]
    print_table(["rolled GRID", "AUC / balanced accuracy"], rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print("Name a folder of weights that were trained without GRID.")
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder), Path(sys.argv[1]))
