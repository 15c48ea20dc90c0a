"""Cutting out what a feature set measures: a stretch's crops at the step rate, and its sound if that is wanted."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadFileError
from vvad.faces.crops import framing
from vvad.features.feature_set import SAMPLES_A_STEP, SOUND_RATE, STEP_RATE, Clip, FeatureSet
from vvad.features.stretches import Stretch
from vvad.tracks import Boxes
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display, Image
from vvad.video.sound import sound_between

_CROP_PIXELS = 1920 * 1088


def cut_clips(video: IndexedVideo, wanted: Sequence[tuple[Stretch, FeatureSet]]) -> Iterator[Clip]:
    """Yield a clip for each stretch and feature set, from one pass over the frames."""
    check_sound(video, [kind for _, kind in wanted])
    display = Display(video.source, _CROP_PIXELS)
    needed = [
        {*np.floor(s.step_positions).astype(int), *np.ceil(s.step_positions).astype(int)} for s, _ in wanted
    ]
    crops: list[dict[int, Image]] = [{} for _ in wanted]
    start, stop = min(s.seen.start for s, _ in wanted), max(s.seen.stop for s, _ in wanted)
    for number, frame in video.frames(start, stop):
        picture = None
        for (stretch, kind), indices, taken in zip(wanted, needed, crops, strict=True):
            if (index := number - stretch.seen.start) in indices:
                picture = picture or display(frame)
                box: Boxes = stretch.seen.boxes[index] * display.scale
                region = framing(box, kind.size, top=kind.top, bottom=kind.bottom)
                taken[index] = (
                    picture.bgr_patch(region, kind.size)[..., ::-1]
                    if kind.uses_colour
                    else picture.gray_patch(region, kind.size)
                )
    for (stretch, _), sound in zip(wanted, _sounds(video, wanted), strict=True):
        taken = crops.pop(0)
        pictures = np.array([_between(taken, place) for place in stretch.step_positions.tolist()])
        yield Clip(pictures, sound)


def check_sound(video: IndexedVideo, sets: Sequence[FeatureSet]) -> None:
    """Raise `BadFileError` if the video has no sound, and any of the feature sets uses it."""
    if not video.source.has_sound and any(kind.uses_sound for kind in sets):
        raise BadFileError(video.source.path, "it has no sound, which this method needs")


def _between(crops: dict[int, Image], place: float) -> Image:
    """Blending keeps motion even where the video's rate is not the step rate."""
    index, part = int(place), place % 1
    return (
        crops[index]
        if not part
        else np.round((1 - part) * crops[index] + part * crops[index + 1]).astype(np.uint8)
    )


def _sounds(
    video: IndexedVideo, wanted: Sequence[tuple[Stretch, FeatureSet]]
) -> list[NDArray[np.float32] | None]:
    """The sound of each clip that wants it, by step. It is decoded once for them all."""
    ranges = {}
    for n, (stretch, kind) in enumerate(wanted):
        if kind.uses_sound:
            first = round((stretch.step_times[0] - (kind.sound_margin + 0.5) / STEP_RATE) * SOUND_RATE)
            ranges[n] = (
                np.array([0, len(stretch.step_times) + 2 * kind.sound_margin]) * SAMPLES_A_STEP + first
            )
    if not ranges:
        return [None] * len(wanted)
    first, last = int(np.min([*ranges.values()])), int(np.max([*ranges.values()]))
    samples = sound_between(video, SOUND_RATE, first / SOUND_RATE, last / SOUND_RATE)
    return [
        samples[slice(*ranges[n] - first)].reshape(-1, SAMPLES_A_STEP).copy() if n in ranges else None
        for n in range(len(wanted))
    ]
