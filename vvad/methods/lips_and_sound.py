"""The pretrained detector that also listens: is this face speaking, and is it the voice that is heard?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from vvad.features.lips import LipsWithSound
from vvad.methods.lips import Lips
from vvad.methods.method import Company, Sample, Scores
from vvad.networks.encoders import Encoders, hearing_encoders
from vvad.sync.attribution import heard_chances
from vvad.sync.matching import Match


@dataclass
class LipsAndSound(Lips):
    """The chance that a face is speaking and heard. The faces in a minute of video share one voice and one offset."""

    kind, hears = LipsWithSound, True

    @cached_property
    def encoders(self) -> Encoders:
        """Return encoders that were trained with sound, unless `restore` has put a model file's in their place."""
        return hearing_encoders()

    def score(self, sample: Sample) -> Scores:
        """Return each step's probability, by the encoders that never saw the video."""
        return _heard(*self._company_of(sample))[sample.place]

    def matches(self, sample: Sample) -> list[Match]:
        """Return what those encoders make of each face in the sample's company."""
        return _matches(*self._company_of(sample))

    def embed(self, samples: Sequence[Sample], *, seed: int = 0) -> Iterator[NDArray[np.floating]]:
        """Yield each step's agreement with the sound, at every offset."""
        return (np.nan_to_num(s.features[self.kind.name]["agreement"]).mean(axis=1) for s in samples)

    def _company_of(self, sample: Sample) -> tuple[Company, tuple[int, ...]]:
        return sample.company or Company([0], [sample.features]), tuple(
            self.encoders.folds_for(sample.fingerprint)
        )


def _matches(company: Company, folds: tuple[int, ...]) -> list[Match]:
    return [
        Match(
            start,
            features["logits"][:, folds].mean(axis=1),
            features["voice"],
            features["agreement"][:, folds].mean(axis=1, dtype=np.float32),
        )
        for start, by_set in zip(company.starts, company.features, strict=True)
        for features in [by_set[LipsWithSound.name]]
    ]


@lru_cache(1)
def _heard(company: Company, folds: tuple[int, ...]) -> list[Scores]:
    """The samples of a piece are scored one after another, so their company is worked out only once."""
    return heard_chances(_matches(company, folds))
