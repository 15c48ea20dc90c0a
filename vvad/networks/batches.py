"""Endless batches of varied examples, as the networks are shown them."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from vvad.networks.augmentation import Variation, variation
from vvad.networks.examples import Example, drawing_chances
from vvad.networks.motion import STREAMS, Planes, motion_pictures
from vvad.networks.sound_augmentation import varied_sound
from vvad.networks.spectrum import sound_planes

_CLIPS, _STEPS = 9, 56
"""The shape of a batch."""
_FRESH, _KEPT = 4, 300
"""A variation costs nearly as much to make as to learn from. So a batch adds a few, and draws from the latest."""
_WITHOUT_PICTURE = np.array([1, 1, 1, 0, 1], np.float32)[:, None, None]
_MIRRORING = np.array([-1, 1, 1, 1, 1], np.float32)[:, None, None]
_MASKS = [np.ones_like(_WITHOUT_PICTURE), _WITHOUT_PICTURE, *STREAMS.values()]
_MASK_CHANCES = [0.44, 0.42, 0.07, 0.07]


def batches_of(examples: Sequence[Example], random: Generator) -> Iterator[list[Planes]]:
    """Yield the pictures, targets and sounds of a batch, and the steps at which a sound is the face's own."""
    chances, latest = drawing_chances(examples), deque[Variation](maxlen=_KEPT)
    while True:
        for index in random.choice(len(examples), _FRESH if latest else _KEPT // 10, p=chances):
            varied = variation(examples[index], _STEPS, random)
            latest.append(varied._replace(pictures=motion_pictures(varied.pictures)))
        pairs = random.integers(len(latest), size=(_CLIPS, 2))
        shown = [_shown(latest[one], latest[other], random) for one, other in pairs]
        yield [np.stack(part) for part in zip(*shown, strict=True)]


def _shown(varied: Variation, other: Variation, random: Generator) -> tuple[Planes, ...]:
    """Perhaps mirrored or with streams hidden, and perhaps with the other's voice in the background."""
    pictures = varied.pictures[..., ::-1] * _MIRRORING if random.random() < 0.5 else varied.pictures
    loudness = varied.power.mean() / max(other.power.mean(), 1e-9) * 10 ** random.uniform(-2, -0.3)
    power = varied_sound(varied.power, other.power * loudness if random.random() < 0.25 else None, random)
    mask = _MASKS[random.choice(len(_MASKS), p=_MASK_CHANCES)]
    return pictures * mask, varied.targets, sound_planes(power), varied.own
