"""Training an encoder for each fold, and calibrating each on what the others held out."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.networks import encoders
from vvad.networks.architecture import CONTEXT, Network
from vvad.networks.augmentation import variation
from vvad.networks.examples import Example, divide, drawing_chances
from vvad.networks.motion import STREAMS, Planes, motion_pictures
from vvad.networks.steadying import lower_face
from vvad.tasks import Runner

FOLDS = 5

_CLIPS, _STEPS = 9, 56
"""The shape of a batch."""
_WITHOUT_PICTURE = np.array([1, 1, 1, 0, 1], np.float32)[:, None, None]
_MASKS = [np.ones_like(_WITHOUT_PICTURE), _WITHOUT_PICTURE, *STREAMS.values()]
_MASK_CHANCES = [0.44, 0.42, 0.07, 0.07]

Logits = NDArray[np.float32]


def pretrain(
    examples: Sequence[Example],
    videos: Mapping[str, int],
    folder: Path,
    *,
    batches: int,
    seed: int,
    run: Runner,
    report: Callable[[float], None],
) -> None:
    """Write the encoders into the folder. `videos` gives the examples' groups by fingerprint."""
    if len({example.group for example in examples}) < FOLDS:
        raise NotEnoughLabelsError(
            f"Pretraining needs labels or a teacher's scores for at least {FOLDS} people or videos."
        )
    folds = divide(examples, FOLDS, seed)
    networks, logits = list[Network](), dict[int, Logits]()
    for network, held_out in run(
        train_fold, ((examples, folds == k, batches, seed + k) for k in range(FOLDS))
    ):
        logits |= dict(zip(np.flatnonzero(folds == len(networks)).tolist(), held_out, strict=True))
        networks.append(network)
        report(len(networks) / FOLDS)
    files: dict[str, bytes] = {}
    for fold, network in enumerate(networks):
        others = np.flatnonzero(folds != fold).tolist()
        network.calibrate(*platt([examples[n] for n in others], [logits[n] for n in others]))
        files |= {encoders.file_name(fold, part): data for part, data in network.to_onnx().items()}
    fold_of = {example.group: fold for example, fold in zip(examples, folds.tolist(), strict=True)}
    manifest: encoders.Manifest = {
        "version": encoders.VERSION,
        "folds": FOLDS,
        "context": CONTEXT,
        "batches": batches,
        "seed": seed,
        "videos": {video: fold_of[group] for video, group in sorted(videos.items())},
    }
    for name, data in (files | {encoders.MANIFEST: json.dumps(manifest, indent=1).encode()}).items():
        with replacing(folder / name) as draft:
            draft.write_bytes(data)


def train_fold(
    examples: Sequence[Example], held_out: NDArray[np.bool_], batches: int, seed: int
) -> tuple[Network, list[Logits]]:
    """Return a network trained on the others, and its logits for those held out."""
    torch.manual_seed(seed)
    random, training = np.random.default_rng(seed), list(compress(examples, ~held_out))
    weights = drawing_chances(training)
    network = Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, batches, pct_start=0.15)
    for _ in range(batches):
        drawn = [_shown(training[index], random) for index in random.choice(len(training), _CLIPS, p=weights)]
        pictures, targets = (torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True))
        known = targets.isfinite()
        if known.any():
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(
                network(pictures)[known], targets[known]
            ).backward()
            optimiser.step()
            schedule.step()
    network.eval()
    with torch.no_grad():
        clips = (
            np.pad(lower_face(e.pictures), ((1, 0), (0, 0), (0, 0)), "reflect")
            for e in compress(examples, held_out)
        )
        return network, [network(torch.from_numpy(motion_pictures(clip))[None])[0].numpy() for clip in clips]


def platt(examples: Sequence[Example], logits: Sequence[Logits]) -> tuple[float, float]:
    """Return the slope and shift that make logits true odds where speech and silence are equally common."""
    weights = np.concatenate(
        [
            np.full(len(e.targets), chance / len(e.targets))
            for e, chance in zip(examples, drawing_chances(examples), strict=True)
        ]
    )
    targets, x = np.concatenate([example.targets for example in examples]), np.concatenate(logits)
    known = np.isfinite(targets)
    # A soft target is a silent and a speaking case, each with its share of the weight.
    shares = np.array([1 - targets[known], targets[known]]) * weights[known]
    shares *= known.sum() / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
    fitted = LogisticRegression().fit(
        np.tile(x[known], 2)[:, None], np.repeat([0, 1], known.sum()), shares.ravel()
    )
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])


def _shown(example: Example, random: Generator) -> tuple[Planes, NDArray[np.float32]]:
    clip, targets = variation(example, _STEPS, random)
    return motion_pictures(clip) * _MASKS[random.choice(len(_MASKS), p=_MASK_CHANCES)], targets
