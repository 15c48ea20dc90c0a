"""The pretrained detector that also listens: is this face speaking, and is it the voice that is heard?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from vvad.features.lips import LipsWithSound
from vvad.methods.lips import Lips
from vvad.methods.method import Sample, Scene, Scores
from vvad.networks.encoders import Encoders, hearing_encoders
from vvad.sync.attribution import heard_chances
from vvad.sync.matching import Match


@dataclass
class LipsAndSound(Lips):
    """The chance that a face is speaking and heard. The faces of a scene share one voice and one offset."""

    kind, hears = LipsWithSound, True

    @cached_property
    def encoders(self) -> Encoders:
        """Return encoders that were trained with sound, unless `restore` has put a model file's in their place."""
        return hearing_encoders()

    def score(self, sample: Sample) -> Scores:
        """Return each step's probability, by the encoders that never saw the video."""
        return _heard(*self._scene_of(sample))[sample.place]

    def matches(self, sample: Sample) -> list[Match]:
        """Return what those encoders make of each face in the sample's scene."""
        return _matches(*self._scene_of(sample))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield each step's agreement with the sound, at every offset."""
        return (np.nan_to_num(s.features[self.kind.name]["agreement"]).mean(axis=1) for s in samples)

    def _scene_of(self, sample: Sample) -> tuple[Scene, tuple[int, ...]]:
        return sample.scene or Scene([0], [sample.features]), tuple(
            self.encoders.folds_for(sample.fingerprint)
        )


def _matches(scene: Scene, folds: tuple[int, ...]) -> list[Match]:
    return [
        Match(
            start,
            features["logits"][:, folds].mean(axis=1),
            features["voice"],
            features["agreement"][:, folds].mean(axis=1, dtype=np.float32),
        )
        for start, by_set in zip(scene.starts, scene.features, strict=True)
        for features in [by_set[LipsWithSound.name]]
    ]


@lru_cache(1)
def _heard(scene: Scene, folds: tuple[int, ...]) -> list[Scores]:
    """A scene's samples are scored one after another, so it is worked out only once."""
    return heard_chances(_matches(scene, folds))
