"""Train the bundled voice network again: `python -m benchmarks.fit_voice`. It needs PyTorch and `onnxruntime`.

Its teacher is pyannote's segmentation model. GRID is left out, so that it can be tested there.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import resample_poly
from torch import nn

from benchmarks import not_voices
from benchmarks.measuring import DATA
from benchmarks.voice_peers import Samples, pyannote, samples_of_file
from vvad.features.feature_set import SAMPLES_A_STEP
from vvad.networks import voice
from vvad.networks.architecture import AlongTime, layer
from vvad.networks.motion import Planes
from vvad.networks.onnx_files import half_precision_onnx
from vvad.networks.sound_augmentation import varied_sound
from vvad.networks.spectrum import BANDS, RATE, SLICES, mel_power, sound_planes
from vvad.synthetic import speech

_BATCHES, _CLIPS, _STEPS = 3500, 16, 100
_SPEEDS = (8, 9, 10, 11, 13, 15)
"""In tenths. Playing a recording faster raises its pitch, as excitement does."""
_VOICE_WEIGHT = 2.0
"""To miss a voice is worse than to hear one too many, since the lips must agree with it as well."""
_BACKGROUNDS = {"music": 700, "applause": 150, "laughter": 400}
_DEMO_VOICES = 8
_VALUES = 64


class Recording(NamedTuple):
    """A sound, with the chance of a voice at each of its steps."""

    samples: Samples
    targets: NDArray[np.float64]


def network() -> nn.Sequential:
    """Build the network from `sound_planes` to a logit for each step. Its first layers are the same at every pitch."""
    return nn.Sequential(
        *layer(1, 16, (4, 4), stride=(2, 2), padding=(1, 1)),
        *layer(16, 24, (4, 4), stride=(2, 2), padding=(1, 1)),
        *layer(24, _VALUES, (BANDS // 4, 1)),
        AlongTime(_VALUES, (1, 2, 4, 8, 1)),
        nn.Conv2d(_VALUES, 1, 1),
    )


def fit(recordings: Sequence[Recording], batches: int = _BATCHES) -> bytes:
    """Return the ONNX file of a network trained on the recordings, and on sounds that are no voice."""
    torch.manual_seed(0)
    random, model = np.random.default_rng(0), network().to(memory_format=torch.channels_last)
    backgrounds = _backgrounds(recordings, random)
    recordings = [*recordings, *(_demo_voice(random) for _ in range(_DEMO_VOICES))]
    heard = [_at_speed(recording, speed) for recording in recordings for speed in _SPEEDS]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, batches, pct_start=0.15)
    for _ in range(batches):
        drawn = [_scene(heard, backgrounds, random) for _ in range(_CLIPS)]
        planes, targets = (torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True))
        optimiser.zero_grad()
        logits, weight = model(planes)[:, 0, 0], torch.tensor(_VOICE_WEIGHT)
        nn.functional.binary_cross_entropy_with_logits(logits, targets, pos_weight=weight).backward()
        optimiser.step()
        schedule.step()
    return half_precision_onnx(model.eval(), torch.zeros(1, 1, BANDS, 8 * SLICES), 3)


def _at_speed(recording: Recording, speed: int) -> tuple[Planes, NDArray[np.float64]]:
    samples, targets = resample_poly(recording.samples, 10, speed), recording.targets
    steps = len(samples) // SAMPLES_A_STEP
    power = mel_power(samples[: steps * SAMPLES_A_STEP].astype(np.float32))
    places = (np.arange(steps) + 0.5) * speed / 10 - 0.5
    return power / max(power.mean(), 1e-9), np.interp(places, np.arange(len(targets)), targets)


def _demo_voice(random: Generator) -> Recording:
    """The demo's drawn people speak in bare vowels, which must count as a voice."""
    turns = np.cumsum(random.uniform(0.5, 2, 6)).reshape(-1, 2)
    said = speech.syllables(turns.tolist(), random)
    samples = speech.voice(said, random.uniform(95, 230), 12, RATE)
    middles = np.arange(SAMPLES_A_STEP / 2, len(samples), SAMPLES_A_STEP) / RATE
    return Recording(samples.astype(np.float32), np.searchsorted(turns.ravel(), middles) % 2.0)


def _backgrounds(recordings: Sequence[Recording], random: Generator) -> list[Planes]:
    vowels = []
    for samples, targets in recordings:
        loudness = samples.reshape(-1, SAMPLES_A_STEP).std(axis=1) * targets
        if targets.mean() > 0.5:
            vowels.append(samples[loudness.argmax() * SAMPLES_A_STEP :][: 2 * SAMPLES_A_STEP])
    waves = [
        *(not_voices.music(random) for _ in range(_BACKGROUNDS["music"])),
        *(not_voices.applause(random) for _ in range(_BACKGROUNDS["applause"])),
        *(not_voices.laughter(vowels, random) for _ in range(_BACKGROUNDS["laughter"])),
    ]
    return [power / max(power.mean(), 1e-9) for power in (mel_power(w.astype(np.float32)) for w in waves)]


def _scene(
    heard: Sequence[tuple[Planes, NDArray[np.float64]]], backgrounds: Sequence[Planes], random: Generator
) -> tuple[Planes, Planes]:
    """Parts of up to three recordings at once, each at a pace of its own, perhaps before a background."""
    power, targets = np.zeros((_STEPS, SLICES, BANDS), np.float32), np.zeros(_STEPS, np.float32)
    for count in range(spoken := random.choice(4, p=[0.25, 0.57, 0.13, 0.05])):
        whole, said = heard[random.integers(len(heard))]
        first = random.integers(-_STEPS // 2, max(len(whole) - _STEPS // 2, 1)) * SLICES
        places = (first + np.arange(_STEPS * SLICES) * random.uniform(0.55, 1.1)).astype(int)
        inside = (places >= 0) & (places < len(whole) * SLICES)
        gain = inside * random.uniform(0.2, 1) ** count
        power += (whole.reshape(-1, BANDS).take(places, axis=0, mode="clip") * gain[:, None]).reshape(
            power.shape
        )
        targets[:] = np.maximum(
            targets, (said.take(places // SLICES, mode="clip") * inside)[SLICES // 2 :: SLICES]
        )
    background = None
    if random.random() < (0.5 if spoken else 0.97):
        whole = backgrounds[random.integers(len(backgrounds))]
        background = whole[random.integers(len(whole) - _STEPS) :][:_STEPS] * 10 ** random.uniform(-2.2, 0.1)
        if random.random() < 0.3:  # As an audience answers a line.
            background = background * (3.1 - 3 * targets[:, None, None]) ** 2
    return sound_planes(varied_sound(power, background, random)), targets


def recordings_in(paths: Sequence[Path]) -> list[Recording]:
    """Return those of the files that have sound, with the teacher's targets."""
    return [Recording(samples, pyannote(samples)) for samples in map(samples_of_file, paths) if samples.any()]


if __name__ == "__main__":
    voice.WEIGHTS.write_bytes(
        fit(recordings_in(sorted([*DATA.glob("voiced/*"), *DATA.glob("unlabelled/*/*")])))
    )
