"""Cutting many pieces out of videos, each video decoded about once and on all cores."""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from vvad.faces.alignment import align_lips
from vvad.formats.records import Target
from vvad.tracks import Span
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display, Picture
from vvad.video.sound import read_sound

SOUND_RATE = 16_000

_MOST_PIXELS = 3840 * 2160

Sink = Generator[None, tuple[Picture, NDArray[np.float32]]]
"""Is sent each picture of a cut with the region to take from it, and finishes its files on the last."""
Writer = Callable[[IndexedVideo, "Cut", NDArray[np.int16]], Sink]


@dataclass(frozen=True, eq=False)
class Cut:
    """The region to take from each of some consecutive frames, and the paths that its writer fills."""

    regions: Span
    """In the source's pixels."""
    paths: tuple[Path, ...]
    turns: NDArray[np.float64] | None = None
    """The radians by which each region is turned clockwise about its centre, if they are turned."""


VideoCuts = tuple[IndexedVideo, list[Cut]]


def aimed_at_lips(
    jobs: Sequence[VideoCuts], size: tuple[int, int], target: Target, *, share: float
) -> list[VideoCuts]:
    """Turn cuts of face boxes into cuts of their aligned lips, less those in which the lips cannot be found.

    This reports as the first `share` of the export's progress.
    """
    groups = [(n, group) for n, (video, cuts) in enumerate(jobs) for group in _by_chunk(video, cuts)]
    calls = ((jobs[n][0], [cut.regions for cut in group], size[0] / size[1]) for n, group in groups)
    aimed: list[VideoCuts] = [(video, []) for video, _ in jobs]
    for done, ((n, group), aligned) in enumerate(zip(groups, target.run(align_lips, calls), strict=True), 1):
        aimed[n][1].extend(
            Cut(Span(cut.regions.start, lips.boxes), cut.paths, lips.turns)
            for cut, lips in zip(group, aligned, strict=True)
            if lips
        )
        target.report(share * done / len(groups))
    return [(video, cuts) for video, cuts in aimed if cuts]


def write_cuts(jobs: Sequence[VideoCuts], writer: Writer, target: Target, *, done_before: float = 0) -> None:
    """Run a `writer` for each cut, on the target's workers. It gets the cut's sound, or silence if there is none.

    Progress runs on from `done_before`.
    """
    with TemporaryDirectory(dir=target.folder) as scratch:
        sounds = [Path(scratch, str(index)) for index in range(len(jobs))]
        for _ in target.run(
            _store_sound, ((video, path) for (video, _), path in zip(jobs, sounds, strict=True))
        ):
            pass
        calls = [
            (video, group, sound, writer)
            for (video, cuts), sound in zip(jobs, sounds, strict=True)
            for group in _by_chunk(video, cuts)
        ]
        for done, _ in enumerate(target.run(_write_group, calls), 1):
            target.report(done_before + (1 - done_before) * done / len(calls))


def _by_chunk(video: IndexedVideo, cuts: list[Cut]) -> Iterator[list[Cut]]:
    ordered = sorted(cuts, key=lambda cut: cut.regions.start)
    return (
        list(in_chunk)
        for _, in_chunk in groupby(ordered, lambda c: bisect_right(video.chunk_starts, c.regions.start))
    )


def _store_sound(video: IndexedVideo, path: Path) -> None:
    """Sound cannot be sought exactly, so it is decoded once, to a file that every group reads."""
    with path.open("wb") as file:
        for block in read_sound(video, SOUND_RATE):
            file.write((np.clip(np.nan_to_num(block), -1, 1) * 32767).astype("<i2").tobytes())


def _write_group(video: IndexedVideo, cuts: list[Cut], sound: Path, writer: Writer) -> None:
    display, sinks = Display(video.source, _MOST_PIXELS), {}
    with ExitStack() as stack:
        for number, frame in video.frames(cuts[0].regions.start, max(cut.regions.stop for cut in cuts)):
            picture = None
            for cut in (cut for cut in cuts if cut.regions.start <= number < cut.regions.stop):
                if number == cut.regions.start:
                    first, stop = np.round(video.clock.edges[[number, cut.regions.stop]] * SOUND_RATE).astype(
                        int
                    )
                    samples = np.fromfile(sound, "<i2", stop - first, offset=2 * first)
                    sinks[cut] = stack.enter_context(closing(writer(video, cut, samples)))
                    next(sinks[cut])
                picture = picture or display(frame)
                try:
                    sinks[cut].send((picture, cut.regions.boxes[number - cut.regions.start] * display.scale))
                except StopIteration:
                    del sinks[cut]
