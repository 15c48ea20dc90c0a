"""The frame rate below which video no longer shows the movements of speech."""

import numpy as np

from vvad.timeline import FrameClock

LEAST_FRAME_RATE = 10
"""Syllables come about five times a second, and it takes two frames to see each."""


def has_low_rate(clock: FrameClock) -> bool:
    """Say whether most frames last too long. A pause in a variable-rate recording does not make it so."""
    return round(1 / float(np.median(np.diff(clock.edges)))) < LEAST_FRAME_RATE


def low_rate_notice(videos: str) -> str:
    """Return what to tell whoever reads scores for these videos, given by name or by number."""
    return (
        f"{videos}: under {LEAST_FRAME_RATE} frames a second, which is too few to follow the lips, "
        "so more of the speech is missed."
    )
