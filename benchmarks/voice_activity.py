"""Our voice network beside WebRTC's detector and pyannote's model: `python -m benchmarks.voice_activity FOLDER`.

The folder holds real recordings without speech, in `music/`, `applause/` and `laughter/`. Nothing trains on them.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from benchmarks.measuring import DATA, print_table, seconds
from benchmarks.voice_peers import Samples, pyannote, samples_of_file, webrtc
from vvad.features.feature_set import SAMPLES_A_STEP, STEP_RATE
from vvad.methods.decisions import decide
from vvad.networks.spectrum import RATE, mel_power
from vvad.networks.voice import voice_chances

KINDS = ("music", "applause", "laughter")
DETECTORS = {
    "WebRTC": webrtc,
    "pyannote": pyannote,
    "ours": lambda samples: voice_chances(mel_power(samples)),
}


def words_in(clip: Path, steps: int) -> NDArray[np.bool_]:
    """Return whether each step of a GRID clip lies in a word, by the corpus's alignment."""
    said, middles = np.zeros(steps, bool), np.arange(steps) * 1000 + 500
    for line in (clip.parent / "align" / f"{clip.stem}.align").read_text().splitlines():
        start, end, word = line.split()
        said |= (middles >= int(start)) & (middles < int(end)) & (word != "sil")
    return said


def over(speech: Samples, background: Samples, random: np.random.Generator) -> Samples:
    """Return the speech before a part of the background that is 5 dB quieter."""
    part = np.resize(np.roll(background, random.integers(len(background))), len(speech))
    return speech + part * np.float32(0.56 * speech.std() / part.std())


def rows(folder: Path) -> Iterator[list[str]]:
    """Yield each detector's figures, after the product's own closing of pauses."""
    clips = sorted(path for path in DATA.glob("grid/*/*") if path.is_file())
    speech, random = [samples_of_file(clip) for clip in clips], np.random.default_rng(0)
    truth = np.concatenate(
        [words_in(c, len(s) // SAMPLES_A_STEP) for c, s in zip(clips, speech, strict=True)]
    )
    others = {
        kind: [samples_of_file(p)[: 30 * RATE] for p in sorted((folder / kind).iterdir())] for kind in KINDS
    }
    mixes = [speech] + [
        [over(s, others[kind][n % len(others[kind])], random) for n, s in enumerate(speech)] for kind in KINDS
    ]
    long = np.concatenate(speech)
    for name, detector in DETECTORS.items():
        yield [
            name,
            *(f"{balanced_accuracy_score(truth, _heard(detector, mix)):.3f}" for mix in mixes),
            *(f"{_heard(detector, others[kind]).mean():.0%}" for kind in KINDS),
            f"{len(long) / RATE / seconds(partial(detector, long)):,.0f}×",
        ]


def _heard(detector: Callable[[Samples], NDArray[np.floating]], sounds: list[Samples]) -> NDArray[np.bool_]:
    return np.concatenate([decide(v, np.arange(len(v) + 1) / STEP_RATE) for v in map(detector, sounds)])


if __name__ == "__main__":
    threadpool_limits(1)
    header = ["detector", "GRID", *(f"over {k}" for k in KINDS), *(f"{k} alone" for k in KINDS), "real time"]
    if len(sys.argv) < 2:
        print("Name a folder with recordings of music, applause and laughter.")
    else:
        print_table(header, rows(Path(sys.argv[1])))
