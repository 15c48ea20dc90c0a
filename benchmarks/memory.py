"""Peak memory of training and scoring on one hour and on ten hours of labels.

A minute of GRID crops stands for every minute; each is read from the cache and processed as if it were new.
"""

import resource
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.descriptors import face_frames
from benchmarks.measuring import print_table, seconds
from vvad.features.cache import StoredFeatures
from vvad.methods.method import Sample
from vvad.methods.registry import create


def main(folder: Path) -> None:
    """Print the time and the peak memory for one hour of labels and for ten."""
    method = create("stip+dt-kelm")
    mouths = np.array(
        [
            cv2.resize(cv2.cvtColor(image[170:284, 21:173], cv2.COLOR_BGR2GRAY), (64, 48))
            for image in face_frames()
        ]
        * 2
    )
    for kind in method.feature_sets:
        np.savez(folder / f"{kind.name}.npz", **kind.extract(mouths))
    features = StoredFeatures({kind.name: folder / f"{kind.name}.npz" for kind in method.feature_sets})
    truth = (abs(np.arange(len(mouths)) % 75 - 37) < 20).astype(np.int8)

    def row(hours: int) -> list[object]:
        samples = [
            Sample(features, np.zeros(len(truth)), truth.copy(), minute) for minute in range(60 * hours)
        ]
        took = seconds(lambda: method.fit(samples)) + seconds(
            lambda: [method.score(s) for s in samples[::10]]
        )
        return [hours, f"{took:.0f} s", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"]

    print_table(
        ["hours of labels", "`stip+dt-kelm`: fit, and score a tenth", "peak memory"], map(row, (1, 10))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
