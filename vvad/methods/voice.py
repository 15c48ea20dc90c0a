"""Suggestions from the sound: when a voice is heard, and whose it is."""

from itertools import pairwise

import numpy as np
import webrtcvad
from numpy.typing import NDArray

from vvad.methods.decisions import decide
from vvad.methods.method import DECISION
from vvad.timeline import FrameClock, runs
from vvad.tracks import Curve
from vvad.video.indexed import IndexedVideo
from vvad.video.sound import read_sound

_RATE = 16_000
_SLICE = 160
_STRICTNESS = 3
_TURN_SECONDS = 1.5
"""Longer speech is given out in pieces of about this length, since the speaker may change without a pause."""
_AGREEMENT = 0.35


def voice_activity(video: IndexedVideo) -> NDArray[np.float64]:
    """Return, for each frame, the share of the sound around it in which WebRTC's detector hears a voice."""
    detector = webrtcvad.Vad(_STRICTNESS)
    heard = []
    for block in read_sound(video, _RATE):
        samples = (np.clip(np.nan_to_num(block), -1, 1) * 32767).astype(np.int16)
        slices = np.pad(samples, (0, -len(samples) % _SLICE)).reshape(-1, _SLICE)
        heard += [detector.is_speech(part.tobytes(), _RATE) for part in slices]
    smooth = np.convolve(np.pad(heard or [False], 4, mode="edge"), np.full(9, 1 / 9), mode="valid")
    return np.interp(video.clock.middles, (np.arange(len(smooth)) + 0.5) * _SLICE / _RATE, smooth)


def attribute_voice(
    voice: NDArray[np.float64], lips: dict[int, Curve], clock: FrameClock
) -> tuple[dict[int, Curve], Curve]:
    """Give each turn of the voice to the face whose lips agree best, or else to nobody in view.

    Returns a curve for each face and one for off screen. Where a second face also seems to speak, the sound
    cannot tell whether it does, so its curve has no value there.
    """
    heard = decide(voice, clock.edges)
    voice = np.where(heard, np.maximum(voice, DECISION), np.minimum(voice, DECISION - 0.01))
    unheard = np.minimum(voice, 0.99 - voice).clip(0).astype(np.float32)
    faces = {
        face: Curve(c.start, np.where(np.isnan(c.values), np.nan, unheard[c.start : c.stop]))
        for face, c in lips.items()
    }
    off_screen = np.full(len(voice), np.nan, np.float32)
    for first, last in runs(heard):
        parts = max(round((clock.edges[last] - clock.edges[first]) / _TURN_SECONDS), 1)
        for start, stop in pairwise(np.unique(np.linspace(first, last, parts + 1).astype(int)).tolist()):
            seen = {
                face: c.between(start, stop) for face, c in lips.items() if c.start < stop and c.stop > start
            }
            agreement = {face: float(np.nansum(values)) / (stop - start) for face, values in seen.items()}
            best = max(agreement, key=agreement.__getitem__, default=None)
            if best is None or agreement[best] < _AGREEMENT:
                best, off_screen[start:stop] = None, voice[start:stop]
            for face, values in seen.items():
                face_scores = faces[face].between(start, stop)
                if face == best:
                    a = max(start, lips[face].start)
                    face_scores[:] = np.where(np.isnan(values), np.nan, voice[a : a + len(face_scores)])
                elif agreement[face] >= DECISION:
                    face_scores[:] = np.nan
    return faces, Curve(0, off_screen)
