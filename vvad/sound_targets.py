"""Targets for training, taken from the sound wherever a face is in step with it. They are model-labelled."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from vvad.features.feature_set import SAMPLES_A_STEP, SOUND_RATE, STEP_RATE
from vvad.methods.lips_and_sound import LipsAndSound
from vvad.networks.examples import Hearing
from vvad.networks.spectrum import mel_power
from vvad.samples import LabelledStretch, measured_samples
from vvad.sync.attribution import shares_of_sound
from vvad.sync.matching import OFFSETS, Match, Values, places_of
from vvad.sync.offsets import SyncTally
from vvad.video.sound import sound_between

_SURE = 0.8
_NEAR_STEPS = 50
"""Moving lips without a voice are called silent only this near to heard speech. Elsewhere they may be muted."""


def hearings_of(piece: list[LabelledStretch], method: LipsAndSound) -> list[Hearing | None]:
    """Return what the sound teaches of each stretch in a whole piece, or None if no face there is in step with it."""
    if not piece[0].video.source.has_sound:
        return [None] * len(piece)
    ((sample, *_),) = measured_samples(piece, [method])
    matches = method.matches(sample)
    shares, chances = shares_of_sound(matches)
    best, sync = int(chances.argmax()), SyncTally.of(matches).verdict()
    taught = targets_from_sound(matches, [own[:, best] for own in shares], best)
    if chances.sum() < _SURE or not any(np.any(targets > 0.5) for targets in taught):
        return [None] * len(piece)
    offset = OFFSETS[best] / STEP_RATE
    if sync.offset is not None and abs(sync.offset - offset) < 1 / STEP_RATE:
        offset = sync.offset  # It is finer than a step.
    return [
        Hearing(_power(stretch, offset)[inner], targets[inner], own[inner, best] > _SURE)
        for stretch, targets, own in zip(piece, taught, shares, strict=True)
        for inner in [stretch.inner_steps]
    ]


def targets_from_sound(matches: list[Match], shares: list[Values], offset: int) -> list[NDArray[np.float32]]:
    """Return each face's chance of speaking by the sound at this place in `OFFSETS`, and NaN where it cannot tell.

    A face speaks while the voice is surely its own. It is silent while that is surely another's, or there is none.
    """
    places, voices = places_of(matches), [match.voices[:, offset] for match in matches]
    claimed = np.zeros(max(place.stop for place in places), bool)
    for place, own, voice in zip(places, shares, voices, strict=True):
        claimed[place] |= (own > _SURE) & (voice > 0.5)
    near = maximum_filter1d(claimed, 2 * _NEAR_STEPS + 1)
    targets = []
    for match, place, own, voice in zip(matches, places, shares, voices, strict=True):
        quiet = (np.maximum(voice, match.speech[:, offset]) <= 0.5) & (near[place] | (match.lips < 0))
        known = [quiet | ((own > _SURE) & (voice > 0.5)), claimed[place] & (own < 1 - _SURE)]
        muted = np.isnan(match.agreement[:, offset])
        targets.append(np.where(muted, np.nan, np.select(known, [voice, 0], np.nan)).astype(np.float32))
    return targets


def _power(stretch: LabelledStretch, offset: float) -> NDArray[np.float32]:
    steps, start = len(stretch.step_times), float(stretch.step_times[0]) - 0.5 / STEP_RATE + offset
    samples = sound_between(stretch.video, SOUND_RATE, start, start + (steps + 1) / STEP_RATE)
    return mel_power(samples[: steps * SAMPLES_A_STEP])
