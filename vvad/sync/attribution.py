"""Giving the voice to one of the faces in view, to several, or to none."""

from collections.abc import Sequence

import numpy as np

from vvad.sync.matching import OFFSETS, Match, Values, places_of
from vvad.sync.offsets import offset_chances

_USUAL_STEPS = 1.5
"""Most videos are about this far out of step, at most."""
_USUAL_OFFSETS = np.exp(-0.5 * (OFFSETS / _USUAL_STEPS) ** 2) + np.where(abs(OFFSETS) <= 13, 0.03, 0.003)
_TOGETHER = 0.02
"""Two faces are heard at once this much more rarely than if each spoke regardless of the other.

It also takes clear evidence, since faint evidence is often met by chance.
"""


def shares_of_sound(matches: Sequence[Match]) -> tuple[list[Values], Values]:
    """Weigh the faces of one part of a video against each other, with one offset for them all.

    Returns for each the chance that the sound is its own, shaped (steps, offsets), and the chance of each offset.
    Those add up to the chance that the sound is in step with any face.
    """
    places = places_of(matches)
    total = np.zeros((max(place.stop for place in places), len(OFFSETS)))
    for match, place in zip(matches, places, strict=True):
        total[place] += match.odds
    shares = []
    for match, place in zip(matches, places, strict=True):
        rivals = np.maximum(total[place] - match.odds, 0)
        odds = (match.odds + _TOGETHER * match.clear_odds * rivals) / (1 + rivals)
        shares.append(odds / (1 + odds))
    return shares, offset_chances(
        np.sum([match.log_likelihoods for match in matches], axis=0), _USUAL_OFFSETS
    )


def heard_chances(matches: Sequence[Match]) -> list[Values]:
    """Return for each face, at each step, the chance that it is speaking and heard."""
    shares, offsets = shares_of_sound(matches)
    return [((own * match.speech) @ offsets).clip(0, 1) for own, match in zip(shares, matches, strict=True)]
