"""From the agreement of one face's lips with the sound, to the odds that the sound is that face's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit, logsumexp

REACH = 25
"""The sound is compared with the lips when it is up to this many steps early or late."""
OFFSETS = np.arange(-REACH, REACH + 1)
WINDOW = 5
"""The steps over which agreement is averaged, in training too."""

Values = NDArray[np.floating]

OWN_ODDS = 2.8
"""Before any evidence, the odds that the sound is a face's own."""
_EVIDENCE_WEIGHT = 0.13
"""Neighbouring windows overlap, so each step's evidence counts for only this much."""
_EVIDENCE_SHIFT = -0.12
_SWITCH_IN_SPEECH, _SWITCH_IN_PAUSE = 0.0025, 0.03
"""The chance, at each step, that it is drawn afresh whose the sound is."""
_LIPS_WEIGHT = 0.08
_LIPS_SAY, _LEAST_VOICE = 0.6, 0.08
_TALKING_UNHEARD = 0.3
"""The chance that lips are talking while the voice is another's."""


@dataclass(frozen=True, eq=False)
class Match:
    """What the networks made of one stretch of a face and its sound."""

    start: int
    """Its first step, counted from the start of the video."""
    lips: Values
    """The logit of speaking at each step, by the lips alone."""
    voice: Values
    """The chance of a voice at each step, and at `REACH` more on either side."""
    agreement: Values
    """Shape (steps, offsets). It is NaN where the sound at that offset is missing or muted."""

    @property
    def voices(self) -> Values:
        """Return the chance of a voice, shaped (steps, offsets)."""
        return sliding_window_view(self.voice, len(OFFSETS))

    @cached_property
    def speech(self) -> Values:
        """Return the chance of speech if the sound is this face's own, shaped (steps, offsets).

        The lips then settle a doubt about the voice, such as a shout raises.
        """
        logits = logit(self.voices.clip(_LEAST_VOICE)) + _LIPS_SAY * self.lips.clip(-5, 5)[:, None]
        return np.where(np.isnan(self.agreement), 0, expit(logits))

    @property
    def odds(self) -> Values:
        """Return the odds that the sound is this face's own, shaped (steps, offsets)."""
        return self._chain[0]

    @property
    def log_likelihoods(self) -> Values:
        """Return how well each offset explains the stretch."""
        return self._chain[1]

    @cached_property
    def _chain(self) -> tuple[Values, Values]:
        talking = np.exp(self.lips.clip(-8, 8))[:, None]
        seen = np.log(talking / (_TALKING_UNHEARD * talking + 1 - _TALKING_UNHEARD))
        logs = _EVIDENCE_WEIGHT * evidence(self.agreement)
        logs += np.maximum(self.voices, self.speech) * (_LIPS_WEIGHT * seen + _EVIDENCE_SHIFT)
        switches = _SWITCH_IN_PAUSE + (_SWITCH_IN_SPEECH - _SWITCH_IN_PAUSE) * self.voices
        return forward_backward(np.exp(logs), (switches[1:] + switches[:-1]) / 2, OWN_ODDS)


def places_of(matches: Sequence[Match]) -> list[slice]:
    """Return the steps of each face counted from the first step of any of them."""
    first = min((match.start for match in matches), default=0)
    return [slice(match.start - first, match.start - first + len(match.lips)) for match in matches]


def evidence(agreement: Values) -> Values:
    """Return the log of how much better each offset fits than the usual one, and 0 where there is no sound.

    The sound's other offsets are the yardstick, so the look of a face or the kind of a voice counts for nothing.
    """
    known = ~np.isnan(agreement)
    usual = np.nansum(agreement, axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    windows = uniform_filter1d(np.where(known, agreement - usual, 0), WINDOW, axis=0)
    return known * (windows - logsumexp(windows, axis=1, keepdims=True) + np.log(len(OFFSETS)))


def forward_backward(ratios: Values, switches: Values, prior: float) -> tuple[Values, Values]:
    """Run a two-state Markov chain down each column, and return the odds of its second state at each step.

    `ratios` has the likelihood ratios of the steps. Between two steps the state is drawn afresh, at the `prior` odds,
    with the chance in `switches`. The second result is the log likelihood of each column, against the first state.
    """
    # Such a chain is the same in reverse, so one loop runs it in both directions.
    both = np.stack([ratios, ratios[::-1]], axis=1).astype(np.float64)
    off = np.stack([switches, switches[::-1]], axis=1) / (1 + prior)
    on, expected = off * prior, np.full_like(both, prior)
    for step, (ratio, up, stay_up, down, stay_down) in enumerate(
        zip(both, on, 1 - off, off, 1 - on, strict=False), 1
    ):
        odds = expected[step - 1] * ratio
        expected[step] = (stay_up * odds + up) / (down * odds + stay_down)
    before, after = expected[:, 0], expected[::-1, 1]
    return before * ratios * after / prior, np.log((1 + before * ratios) / (1 + before)).sum(axis=0)
