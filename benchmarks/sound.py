"""The accuracy of `lips+sound` and of `vvad sync`, and how often `lips` takes an expression for speech.

Each clip is tracked once, and faces and sounds are then paired in memory. Every case is scored by the one encoder that
saw none of its people. Say `yunet` to use that face detector. The truth for `voiced` needs `onnxruntime`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benchmarks.measuring import DATA, YUNET, print_table
from benchmarks.voice_activity import words_in
from benchmarks.voice_peers import pyannote
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from vvad.evaluation.intervals import bootstrap, interval
from vvad.evaluation.metrics import measure
from vvad.features.clips import cut_clips
from vvad.features.feature_set import STEP_RATE
from vvad.features.lips import LipsWithSound
from vvad.methods.decisions import decide
from vvad.methods.lips_and_sound import LipsAndSound
from vvad.methods.method import Company, Sample
from vvad.methods.registry import create
from vvad.sync.attribution import heard_chances
from vvad.sync.matching import REACH, Match
from vvad.sync.offsets import SyncTally
from vvad.tracked import TrackedVideo
from vvad.video.pictures import Image

_SHORT, _LONGEST = 3 * STEP_RATE, 10 * STEP_RATE


@dataclass(frozen=True, eq=False)
class Talker:
    """One face with its own sound, both by step."""

    person: str
    fingerprint: str
    pictures: Image
    sound: NDArray[np.float32]
    truth: NDArray[np.bool_]

    def first(self, steps: int, *, rolled: int = 0) -> Talker:
        """Return the first steps, rotated in time."""
        parts = {
            name: np.roll(getattr(self, name)[:steps], rolled, 0) for name in ("pictures", "sound", "truth")
        }
        return replace(self, **parts)


def talker_in(path: Path, model: Path | None) -> Talker | None:
    """Return the clip's face, unless it has several, or lasts under two seconds."""
    tracked = TrackedVideo.track(path, model)
    stretches = tracked.stretches()
    if len(stretches) != 1 or len(stretches[0].step_times) < 2 * STEP_RATE:
        return None
    ((pictures, sound),) = cut_clips(tracked.video, [(stretches[0], LipsWithSound())])
    sound, in_grid = sound[REACH:-REACH], path.is_relative_to(DATA / "grid")
    truth = words_in(path, len(sound)) if in_grid else _decided(pyannote(sound.ravel()))
    talker = Talker(
        path.parent.name if in_grid else path.name, tracked.video.fingerprint, pictures, sound, truth
    )
    return talker.first(_LONGEST)


def matches_of(faces: list[Talker], sound: NDArray[np.float32], late: int = 0) -> list[Match]:
    """Return what the held-out encoder makes of faces side by side, with this sound so many steps late."""
    kind, padded = LipsWithSound(), np.zeros((len(sound) + 2 * REACH, sound.shape[1]), np.float32)
    padded[REACH:-REACH] = np.roll(np.pad(sound, ((REACH, REACH), (0, 0))), late, 0)[REACH:-REACH]
    company = Company([0] * len(faces), [{kind.name: kind.extract(face.pictures, padded)} for face in faces])
    return LipsAndSound().matches(
        Sample({}, np.zeros(0), np.zeros(0, np.int8), 0, faces[0].fingerprint, company)
    )


def trial(one: Talker, other: Talker, rolls: tuple[int, int], late: int) -> dict[str, object]:
    """Return the outcomes for one face and its sound, with another person's face as the rival."""
    steps = min(len(one.truth), len(other.truth))
    heard, unheard = one.first(steps, rolled=rolls[0]), other.first(steps, rolled=rolls[1])
    both = matches_of([heard, unheard], heard.sound)
    truth = np.concatenate([heard.truth, np.zeros(steps, bool)])
    outcomes = {
        "two faces": (truth, np.concatenate(heard_chances(both))),
        "two faces, `lips` alone": (truth, expit(np.concatenate([match.lips for match in both]))),
        "own voice: speech found": _decided(heard_chances(both[:1])[0])[heard.truth].mean(),
        "another's voice: called heard": _decided(heard_chances(both[1:])[0]).mean(),
        "another's voice: given an offset": SyncTally.of(both[1:]).verdict().offset is not None,
    }
    if len(one.truth) >= _SHORT - 1:
        short, own = one.first(_SHORT), SyncTally.of(matches_of([one], one.sound)).verdict().offset or 0
        shifted = matches_of([short], short.sound, late)
        found = SyncTally.of(shifted).verdict().offset
        for title, natural in (("of the shift", 0), ("of the shift plus the clip's own offset", own)):
            near = found is not None and abs(round((found - natural) * STEP_RATE) - late) <= 1
            outcomes[f"shifted: within a frame {title}"] = near
        outcomes["shifted: speech found"] = _decided(heard_chances(shifted)[0])[short.truth].mean()
    return outcomes


def column(work: Work, folder: str, model: Path | None) -> dict[str, str]:
    """Return the figures for one folder of talking faces, by title."""
    paths = sorted(path for path in DATA.glob(folder) if path.is_file())
    talkers, random = (
        [*filter(None, work.map(talker_in, ((p, model) for p in paths)))],
        np.random.default_rng(0),
    )
    fold_of, calls = LipsAndSound().encoders.fold_of, []
    talkers = [talker for talker in talkers if talker.fingerprint in fold_of]
    for one in talkers:
        fold = fold_of[one.fingerprint]
        same_fold = [t for t in talkers if fold_of[t.fingerprint] == fold and t is not one]
        # A speaker who has a fold to themselves is paired with another sentence of their own.
        rivals = [t for t in same_fold if t.person != one.person] or same_fold
        rolls = random.integers(75, size=2) * folder.startswith("grid")
        calls.append(
            (one, rivals[random.integers(len(rivals))], rolls.tolist(), int(random.integers(-10, 11)))
        )
    outcomes = defaultdict(list)
    for talker, of_trial in zip(talkers, work.map(trial, calls), strict=True):
        for title, outcome in of_trial.items():
            outcomes[title].append((talker.person, outcome))
    return {"clips": str(len(talkers))} | {
        title: summary(*zip(*rows, strict=True)) for title, rows in outcomes.items()
    }


def expression_in(path: Path, model: Path | None) -> NDArray[np.bool_]:
    """Return whether `lips` calls each tracked frame of a silent clip speaking."""
    curves = TrackedVideo.track(path, model).score(create("lips")).values()
    return np.concatenate([np.zeros(0, bool), *(c.values[~np.isnan(c.values)] >= 0.5 for c in curves)])


def _decided(chances: NDArray[np.floating]) -> NDArray[np.bool_]:
    return decide(chances, np.arange(len(chances) + 1) / STEP_RATE)


def summary(people: Sequence[str], outcomes: Sequence[object]) -> str:
    """Return AUC and balanced accuracy for scores, and else the mean, each with its 95% interval over people."""
    groups = np.unique(people, return_inverse=True)[1]
    if not isinstance(outcomes[0], tuple):
        values = np.array(outcomes, float)
        known = ~np.isnan(values)
        return _share(np.bincount(groups[known], values[known]), np.bincount(groups[known]))
    truth, scores = map(np.concatenate, zip(*outcomes, strict=True))
    figures = measure(truth.astype(np.int8), scores)
    resampled = bootstrap(truth.astype(np.int8), scores, np.repeat(groups, [len(t) for t, _ in outcomes]), 0)
    return " / ".join(
        "{:.3f} ({:.3f} to {:.3f})".format(figures[name], *interval(resampled[name]))
        for name in ("roc_auc", "balanced_accuracy")
    )


def _share(sums: NDArray[np.number], counts: NDArray[np.number]) -> str:
    draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return f"{sums.sum() / counts.sum():.1%} ({low:.1%} to {high:.1%})"


def rows(work: Work, model: Path | None) -> Iterator[list[str]]:
    """Yield the table's rows, and last the one for `expressions`."""
    grid, voiced = (column(work, folder, model) for folder in ("grid/*/*", "voiced/*"))
    yield from ([title, grid[title], voiced[title]] for title in grid)
    called = list(work.map(expression_in, ((path, model) for path in sorted(DATA.glob("expressions/*/*")))))
    of_frames = _share(np.array([c.sum() for c in called]), np.array([len(c) for c in called]))
    clips = sum(c.mean() >= 0.5 for c in called if len(c))
    yield [
        "`expressions` called speaking by `lips`",
        f"frames: {of_frames}",
        f"clips: {clips} of {len(called)}",
    ]


if __name__ == "__main__":
    with Workers() as workers:
        print_table(
            ["", "rolled GRID", "voiced"], rows(Work(workers), YUNET if "yunet" in sys.argv else None)
        )
