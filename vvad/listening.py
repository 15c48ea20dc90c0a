"""All that a video's sound says of its faces: who is heard, who is not, who speaks unseen, and the offset."""

from dataclasses import dataclass
from itertools import batched, repeat, starmap

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from vvad.features.clips import check_sound
from vvad.features.feature_set import SAMPLES_A_STEP, SOUND_RATE, STEP_RATE
from vvad.methods.decisions import decide
from vvad.methods.lips_and_sound import LipsAndSound
from vvad.networks.spectrum import mel_power
from vvad.networks.voice import voice_chances
from vvad.samples import LabelledStretch, VideoTracks, by_piece, measured_samples
from vvad.sync.attribution import heard_chances
from vvad.sync.offsets import SyncTally
from vvad.sync.verdict import Sync
from vvad.tasks import Report, Runner
from vvad.tracks import Curve
from vvad.video.indexed import IndexedVideo
from vvad.video.sound import read_sound

_SLACK_SECONDS = 0.4
"""Lips start before their voice and come to rest after it. Within this of heard speech, neither is on its own."""
_BLOCK_SECONDS = 60


@dataclass(frozen=True)
class Listening:
    """What `lips+sound` made of a video."""

    curves: dict[int, Curve]
    """By track, the chance of speaking and being heard, with that of speaking unheard."""
    sync: Sync


def listen(tracked: VideoTracks, run: Runner = starmap, report: Report = lambda share: None) -> Listening:
    """Match the video's sound to its faces, on the processes of `run`. A video without sound is an error."""
    method = LipsAndSound()
    check_sound(tracked.video, method.feature_sets)
    curves = {
        face: Curve(spans[0].start, *np.full((2, spans[-1].stop - spans[0].start), np.nan, np.float32))
        for face, spans in tracked.tracks.items()
    }
    pieces, total = by_piece(tracked.stretches()), SyncTally.of([])
    for done, (piece, (rows, tally)) in enumerate(
        zip(pieces, run(_listen_to, zip(pieces, repeat(method))), strict=True), 1
    ):
        for stretch, (heard, inaudible) in zip(piece, rows, strict=True):
            curve = curves[stretch.track]
            frames = slice(stretch.start - curve.start, stretch.stop - curve.start)
            assert curve.inaudible is not None
            curve.values[frames], curve.inaudible[frames] = heard, inaudible
        total += tally
        report(done / len(pieces))
    return Listening(curves, total.verdict())


def off_screen(video: IndexedVideo, curves: list[Curve]) -> Curve:
    """Return the chance of a voice that is none of these faces', wherever that is likely. Elsewhere it is NaN."""
    clock, claimed = video.clock, np.zeros(len(video.clock), np.float32)
    for curve in curves:
        claimed[curve.start : curve.stop] = np.fmax(claimed[curve.start : curve.stop], curve.values)
    voice = _voice_by_step(video)
    by_frame = np.interp(clock.middles, (np.arange(len(voice)) + 0.5) / STEP_RATE, voice)
    unseen = _apart_from(by_frame, claimed, len(clock) / clock.duration)
    return Curve(0, np.where(decide(unseen, clock.edges), np.maximum(unseen, 0.5), np.nan).astype(np.float32))


def _listen_to(
    piece: list[LabelledStretch], method: LipsAndSound
) -> tuple[list[list[NDArray[np.float32]]], SyncTally]:
    ((sample, *_),) = measured_samples(piece, [method])
    matches = method.matches(sample)
    rows = [
        [stretch.to_frames(heard), stretch.to_frames(_apart_from(expit(match.lips), heard, STEP_RATE))]
        for stretch, match, heard in zip(piece, matches, heard_chances(matches), strict=True)
    ]
    return rows, SyncTally.of(matches)


def _apart_from(
    chances: NDArray[np.floating], heard: NDArray[np.floating], rate: float
) -> NDArray[np.floating]:
    """The chances, less that of heard speech nearby. Both have `rate` values a second."""
    return chances * (1 - maximum_filter1d(heard, 2 * round(_SLACK_SECONDS * rate) + 1))


def _voice_by_step(video: IndexedVideo) -> NDArray[np.float32]:
    minutes = map(np.concatenate, batched(read_sound(video, SOUND_RATE), _BLOCK_SECONDS, strict=False))
    whole_steps = (np.pad(samples, (0, -len(samples) % SAMPLES_A_STEP)) for samples in minutes)
    return np.concatenate([voice_chances(mel_power(samples)) for samples in whole_steps])
