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
    if not video.source.has_sound and any(kind.uses_sound for _, kind in wanted):
        raise BadFileError(video.source.path, "it has no sound, which this method needs")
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
    for stretch, kind in wanted:
        taken = crops.pop(0)
        pictures = np.array([_between(taken, place) for place in stretch.step_positions.tolist()])
        yield Clip(pictures, _sound_by_step(video, stretch) if kind.uses_sound else None)


def _between(crops: dict[int, Image], place: float) -> Image:
    """Blending keeps motion even where the video's rate is not the step rate."""
    index, part = int(place), place % 1
    return (
        crops[index]
        if not part
        else np.round((1 - part) * crops[index] + part * crops[index + 1]).astype(np.uint8)
    )


def _sound_by_step(video: IndexedVideo, stretch: Stretch) -> NDArray[np.float32]:
    steps, start = len(stretch.step_times), float(stretch.step_times[0]) - 0.5 / STEP_RATE
    samples = sound_between(video, SOUND_RATE, start, start + (steps + 1) / STEP_RATE)
    return samples[: steps * SAMPLES_A_STEP].reshape(steps, SAMPLES_A_STEP)
