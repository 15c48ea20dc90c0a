"""How late a video's sound is, and whether it belongs to the lips at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from vvad.sync.matching import OFFSETS, REACH, Match, Values, places_of
from vvad.sync.verdict import Sync

_STEP_SECONDS = 0.04
_LEAST_CONFIDENCE = 0.5
_USUAL_SCATTER = 1.0
"""In a short clip, the log likelihoods of wrong offsets differ by about this much. In a long one they differ more."""
_NO_OFFSET_FITS = np.array([[4.5], [2.0]])
"""The log likelihood, over that of a usual wrong offset, at which some offset is as likely as none.

Faint evidence is often met by chance, so it takes more of it than of clear evidence.
"""
_DUBBED_SECONDS, _DUBBED_SHARE = 4.0, 0.3
"""Sound is dubbed if lips talk this long while a voice is heard, and it is theirs for less than this share of that."""


def offset_chances(log_likelihoods: Values, weights: Values) -> Values:
    """Return the chance of each offset, given their prior weights. What is missing from 1 is the chance of none."""
    above = log_likelihoods - np.median(log_likelihoods, axis=1, keepdims=True)
    scatter = np.maximum(np.median(abs(above), axis=1, keepdims=True) / _USUAL_SCATTER, 1)
    logs = logsumexp(above / scatter - _NO_OFFSET_FITS, axis=0) + np.log(weights / weights.sum())
    return softmax(np.append(logs, 0))[:-1]


@dataclass(frozen=True, eq=False)
class SyncTally:
    """Sums over some pieces of a video. Each has a value for every offset."""

    log_likelihoods: Values
    talking: Values
    """The seconds in which some lips talk while a voice is heard."""
    matched: Values
    """Of those, the seconds in which it is their voice."""

    @classmethod
    def of(cls, matches: Sequence[Match]) -> SyncTally:
        """Sum up the faces in one piece of a video, which may be none."""
        places = places_of(matches)
        talking, matched = np.zeros((2, max((place.stop for place in places), default=0), len(OFFSETS)))
        for match, place in zip(matches, places, strict=True):
            both = expit(match.lips)[:, None] * match.voices
            talking[place] = np.maximum(talking[place], both)
            matched[place] = np.maximum(matched[place], both * match.odds / (1 + match.odds))
        likelihoods = sum((match.log_likelihoods for match in matches), np.zeros((2, len(OFFSETS))))
        return cls(likelihoods, talking.sum(axis=0) * _STEP_SECONDS, matched.sum(axis=0) * _STEP_SECONDS)

    def __add__(self, other: SyncTally) -> SyncTally:
        return SyncTally(
            self.log_likelihoods + other.log_likelihoods,
            self.talking + other.talking,
            self.matched + other.matched,
        )

    def verdict(self) -> Sync:
        """Return the likeliest offset. Its confidence is the chance that the true one is within a step of it."""
        chances = offset_chances(self.log_likelihoods, np.ones(len(OFFSETS)))
        best = int(chances.argmax())
        confidence = round(float(chances[max(best - 1, 0) : best + 2].sum()), 3)
        # A best fit at the edge of the search may be only the flank of a better one beyond it.
        if confidence < _LEAST_CONFIDENCE or best in (0, len(OFFSETS) - 1):
            talking, matched = self.talking[REACH], self.matched[REACH]
            dubbed = talking >= _DUBBED_SECONDS and matched < _DUBBED_SHARE * talking
            return Sync(None, min(confidence, _LEAST_CONFIDENCE), bool(dubbed))
        before, peak, after = np.log(chances[best - 1 : best + 2] + 1e-300)
        steps = OFFSETS[best] + (after - before) / (2 * (2 * peak - before - after))
        return Sync(round(float(steps) * _STEP_SECONDS, 2) + 0.0, confidence, dubbed=False)
