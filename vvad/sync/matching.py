"""From the agreement of one face's lips with the sound, to the odds that the sound is that face's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit

REACH = 25
"""The sound is compared with the lips when it is up to this many steps early or late."""
OFFSETS = np.arange(-REACH, REACH + 1)
WINDOW = 5
"""The steps over which agreement is averaged, in training too."""

Values = NDArray[np.floating]

_OWN_ODDS = 2.0
"""Before any evidence, the odds that the sound is a face's own."""
_EVIDENCE_WEIGHTS, _EVEN_EVIDENCE = np.array([[0.15, 0.25], [0.4, 0.82]])[..., None, None]
"""Evidence is weighed twice: for a face that is small, turned or drowned in noise, and for a clear one.

Windows overlap, so a step counts for only so much. Evidence that is just even says nothing either way.
"""
_SPREAD_STEPS, _LEAST_SPREAD = 25, 1.0
_SWITCH_IN_SPEECH, _SWITCH_IN_PAUSE = 0.0025, 0.03
"""The chance, at each step, that it is drawn afresh whose the sound is."""
_STILL_LIPS_WEIGHT = 0.05
"""Lips that are still while a voice is heard count against its being theirs, by this much."""
_LIPS_SAY, _LEAST_VOICE = 0.75, 0.08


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
        return self._chains[0][0]

    @property
    def clear_odds(self) -> Values:
        """Return the same odds if only clear evidence counts."""
        return self._chains[1][0]

    @property
    def log_likelihoods(self) -> Values:
        """Return how well each offset explains the stretch, in a row for a faint face and one for a clear face."""
        return np.array([likelihoods for _, likelihoods in self._chains])

    @cached_property
    def _chains(self) -> list[tuple[Values, Values]]:
        # Only the evidence may differ between offsets, or a listener's silence would favour some of them.
        voice, talking = self.voices[:, [REACH]], expit(self.lips.clip(-8, 8))[:, None]
        fit = _EVIDENCE_WEIGHTS * (evidence(self.agreement) - _EVEN_EVIDENCE)
        logs = np.maximum(voice, talking) * fit + voice * _STILL_LIPS_WEIGHT * np.log(talking)
        switches = _SWITCH_IN_PAUSE + (_SWITCH_IN_SPEECH - _SWITCH_IN_PAUSE) * voice
        return [
            forward_backward(ratios, (switches[1:] + switches[:-1]) / 2, _OWN_ODDS) for ratios in np.exp(logs)
        ]


def places_of(matches: Sequence[Match]) -> list[slice]:
    """Return the steps of each face counted from the first step of any of them."""
    first = min((match.start for match in matches), default=0)
    return [slice(match.start - first, match.start - first + len(match.lips)) for match in matches]


def evidence(agreement: Values) -> Values:
    """Return by how many standard deviations each offset fits better than the usual one, and 0 without sound.

    The sound's other offsets are the yardstick. So the look of a face or the kind of a voice counts for nothing, and
    nor does how sure the networks are, which is too sure on footage unlike their own.
    """
    known = ~np.isnan(agreement)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    above = np.where(known, agreement - np.nansum(agreement, axis=1, keepdims=True) / counts, 0)
    windows = known * uniform_filter1d(above, WINDOW, axis=0)
    variance = uniform_filter1d(np.square(windows).sum(axis=1, keepdims=True) / counts, _SPREAD_STEPS, axis=0)
    return windows / np.sqrt(variance + _LEAST_SPREAD**2)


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
