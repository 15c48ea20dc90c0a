"""How much of GRID's speech `lips` finds once the clips are thinned to lower frame rates."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from benchmarks.measuring import DATA, print_table
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.clips import steady, write_clip
from vvad.evaluation.metrics import measure
from vvad.formats.grid import read_alignment
from vvad.methods.registry import create
from vvad.timeline import UNSCORED, truth_of
from vvad.tracked import TrackedVideo
from vvad.video.fingerprint import fingerprint

RATES = (25, 15, 12, 10, 8, 5)


def thinned_scores(path: Path, rate: int, folder: Path) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Thin the clip to this rate, and return the truth and score of each frame in which the face is tracked."""
    logging.getLogger("vvad").setLevel(logging.ERROR)  # The low rates are meant.
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    kept = [frames[int((n + 0.5) * 25 / rate)] for n in range(len(frames) * rate // 25)]
    copy = folder / f"{path.parent.name}-{path.stem}-{rate}.mp4"
    images, options = (
        (frame.to_ndarray(format="bgr24") for frame in kept),
        {"crf": "12", "preset": "ultrafast"},
    )
    write_clip(copy, images, steady(len(kept), rate), rate=rate, options=options)
    tracked = TrackedVideo.track(copy, None)
    # Under the original's fingerprint, the copy gets the encoder that never saw its speaker.
    tracked = replace(tracked, video=replace(tracked.video, fingerprint=fingerprint(path)))
    scores = np.full(len(kept), np.nan, np.float32)
    for curve in tracked.score(create("lips")).values():
        scores = np.fmax(scores, curve.over(0, len(kept)))
    words = read_alignment(path.parent / "align" / f"{path.stem}.align", tracked.video.clock)
    truth = truth_of(words, 0, len(kept))
    counted = (truth != UNSCORED) & ~np.isnan(scores)
    return truth[counted], scores[counted]


def main(scratch: Path) -> None:
    """Print the recall, false alarms and AUC at each rate."""
    clips, rows = sorted(path for path in DATA.glob("grid/*/*") if path.is_file()), []
    with Workers() as workers:
        for rate in RATES:
            scored = Work(workers).map(thinned_scores, [(clip, rate, scratch) for clip in clips])
            figures = measure(*map(np.concatenate, zip(*scored, strict=True)))
            rows.append(
                [str(rate), *(f"{figures[key]:.3f}" for key in ("recall", "false_alarm_rate", "roc_auc"))]
            )
    print_table(["frames a second", "speech found", "false alarms", "AUC"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
