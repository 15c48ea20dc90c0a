"""Training an encoder for each fold, and calibrating each on what the others held out."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vvad.atomic import replacing
from vvad.errors import NotEnoughLabelsError
from vvad.networks import encoders
from vvad.networks.architecture import CONTEXT, Network
from vvad.networks.batches import batches_of
from vvad.networks.calibration import Logits, platt
from vvad.networks.encoders import HEARING_PARTS, SEEING_PARTS, Encoders, file_name
from vvad.networks.examples import Example, divide
from vvad.networks.motion import motion_pictures
from vvad.networks.muon import Muon
from vvad.networks.steadying import lower_face
from vvad.sync.matching import WINDOW
from vvad.tasks import Runner

FOLDS = 5

_RATE, _ADAPTING_RATE = 5e-3, 3e-4
_DECAY = 0.1
_MATCHING_WEIGHT = 0.5
_LEAST_HEARD_STEPS = 15_000
"""Ten minutes. From less, matching cannot be learned afresh."""


def pretrain(
    examples: Sequence[Example],
    videos: Mapping[str, int],
    folder: Path,
    *,
    batches: int,
    seed: int,
    start: Encoders | None = None,
    run: Runner,
    report: Callable[[float], None],
) -> None:
    """Write the encoders into the folder. `videos` gives the examples' groups by fingerprint.

    Each encoder may `start` from an earlier one, and still never sees a video that was held out of that.
    """
    if len({example.group for example in examples}) < (1 if start else FOLDS):
        who = "somebody" if start else f"at least {FOLDS} people or videos"
        raise NotEnoughLabelsError(
            f"Pretraining needs labels, a voice in step or a teacher's scores for {who}."
        )
    count, earlier = (start.count, start.fold_of) if start else (FOLDS, {})
    folds = divide(examples, count, seed, {group: earlier[v] for v, group in videos.items() if v in earlier})
    calls = (
        (examples, folds == k, batches, seed + k, start.files_of(k) if start else {}) for k in range(count)
    )
    networks, logits = list[Network](), dict[int, Logits]()
    for network, held_out in run(train_fold, calls):
        logits |= dict(zip(np.flatnonzero(folds == len(networks)).tolist(), held_out, strict=True))
        networks.append(network)
        report(len(networks) / count)
    files, parts = dict[str, bytes](), _trained_parts(examples, start)
    for fold, network in enumerate(networks):
        others = np.flatnonzero(folds != fold).tolist()
        network.calibrate(*platt([examples[n] for n in others], [logits[n] for n in others]))
        files |= {file_name(fold, part): data for part, data in network.to_onnx().items() if part in parts}
    fold_of = {example.group: fold for example, fold in zip(examples, folds.tolist(), strict=True)}
    manifest: encoders.Manifest = {
        "version": encoders.VERSION,
        "folds": count,
        "context": CONTEXT,
        "batches": batches,
        "seed": seed,
        "videos": dict(sorted({**earlier, **{video: fold_of[g] for video, g in videos.items()}}.items())),
    }
    for name, data in (files | {encoders.MANIFEST: json.dumps(manifest, indent=1).encode()}).items():
        with replacing(folder / name) as draft:
            draft.write_bytes(data)
    for stale in {path.name for path in folder.glob("fold-*.onnx")} - files.keys():
        (folder / stale).unlink()


def train_fold(
    examples: Sequence[Example],
    held_out: NDArray[np.bool_],
    batches: int,
    seed: int,
    start: Mapping[str, bytes],
) -> tuple[Network, list[Logits]]:
    """Return a network trained on the others, and its logits for those held out. It may `start` from ONNX files."""
    torch.manual_seed(seed)
    network = Network()
    network.start_from(start)
    network.to(memory_format=torch.channels_last)
    filters = [weights for weights in network.parameters() if weights.ndim > 1]
    others = [weights for weights in network.parameters() if weights.ndim == 1]
    optimisers = [Muon(filters, _DECAY), torch.optim.AdamW(others, weight_decay=0, fused=True)]
    rates = np.interp(range(batches), [-1, 0.05 * batches, 0.3 * batches, batches], [0, 1, 1, 0])
    rates *= _ADAPTING_RATE if start else _RATE
    drawn = batches_of(list(compress(examples, ~held_out)), np.random.default_rng(seed))
    for rate in () if held_out.all() else rates.tolist():
        pictures, targets, sounds, own = map(torch.from_numpy, next(drawn))
        logits, mouths = network(pictures)
        known = targets.isfinite()
        loss = functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
        if (heard := own.any(dim=1)).any():
            voices = network.sound(sounds[heard])[:, :, 0]
            loss = loss + _MATCHING_WEIGHT * matching_loss(mouths[heard], voices, own[heard])
        network.zero_grad()
        (loss / targets.numel()).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
    network.eval()
    with torch.no_grad():
        clips = (
            np.pad(lower_face(e.pictures), ((1, 0), (0, 0), (0, 0)), "reflect")
            for e in compress(examples, held_out)
        )
        return network, [
            network(torch.from_numpy(motion_pictures(clip))[None])[0][0].numpy() for clip in clips
        ]


def matching_loss(mouths: Tensor, voices: Tensor, own: Tensor) -> Tensor:
    """Return the summed loss of picking, for each window of the lips, its own sound among the clip's other windows.

    The rivals have the same voice and room, so nothing can be learned from who a person is.
    """
    products = mouths.transpose(1, 2) @ voices / mouths.shape[1] ** 0.5
    windows = products.shape[1] - WINDOW + 1
    agreement = sum(products[:, n : n + windows, n : n + windows] for n in range(WINDOW)) / WINDOW
    counted = own.unfold(1, WINDOW, 1).all(dim=2)
    return -functional.log_softmax(agreement, dim=2).diagonal(dim1=1, dim2=2)[counted].sum()


def _trained_parts(examples: Sequence[Example], start: Encoders | None) -> tuple[str, ...]:
    """The parts that hear are left out unless they had sound enough to learn from, or to keep up with the rest."""
    heard = sum(int(example.hearing.own.sum()) for example in examples if example.hearing)
    if start and heard:
        return start.parts
    return SEEING_PARTS + HEARING_PARTS * (heard >= _LEAST_HEARD_STEPS)
