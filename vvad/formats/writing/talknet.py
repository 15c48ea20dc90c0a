"""The layout that TalkNet and LR-ASD train from: a folder of crops and a WAV file for each entity.

An entity is an unbroken labelled run of one track, of ten seconds at most.
"""

import csv
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.formats.naming import short_id
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing import ava_rows
from vvad.formats.writing.clip_files import write_wav
from vvad.formats.writing.cuts import Cut, Sink, write_cuts
from vvad.formats.writing.splits import split_videos
from vvad.timeline import FrameClock, Label, Segment, crop
from vvad.tracks import Span, around, centres, rasterise
from vvad.video.indexed import IndexedVideo

_FOLDERS = {"train": "train", "validation": "val", "test": "test"}
_SIDE = 224
_MOST_SECONDS = 10
_MOST_FRAMES = 600
"""The loaders fill a batch with up to 2,000 frames, and crash unless it holds two entities."""


def write_layout(videos: Sequence[VideoRecord], target: Target) -> None:
    """Write the tables, crops and sound of each split, as TalkNet's loaders expect them."""
    splits, jobs = split_videos(videos, target.options.seed), []
    with ExitStack() as files:
        tables = {
            (split, kind): csv.writer(
                files.enter_context(target.open(f"csv/{split}_{kind}.csv")),
                delimiter=mark,
                lineterminator="\n",
            )
            for split in _FOLDERS.values()
            for kind, mark in (("orig", ","), ("loader", "\t"))
        }
        names = csv.writer(files.enter_context(target.open("csv/videos.csv")))
        names.writerow(("video_id", "video", "split"))
        counts = dict.fromkeys(_FOLDERS.values(), 0)
        for split in counts:
            tables[split, "orig"].writerow([*ava_rows.TITLES, "label_id", "instance_id"])
        for video in videos:
            split, video_id, cuts = _FOLDERS[splits[video.name]], short_id(video.name), []
            names.writerow((video_id, spreadsheet_safe(video.name), split))
            for face in video.faces:
                for run in _entities(ava_rows.writable(face), video.clock):
                    start, stop = run[0].start, run[-1].stop
                    entity = f"{video_id}_{start}_{stop}_{face.number}"
                    heard = [int(s.label == Label.SPEAKING) for s in run for _ in range(s.start, s.stop)]
                    rows = zip(ava_rows.rows_of(video, face, run, video_id, entity), heard, strict=True)
                    tables[split, "orig"].writerows((*row, said, entity) for row, said in rows)
                    rate = (stop - start) / np.ptp(video.clock.edges[[start, stop]])
                    tables[split, "loader"].writerow(
                        (entity, stop - start, f"{rate:.2f}", heard, counts[split])
                    )
                    counts[split] += 1
                    boxes = rasterise(face.spans, start, stop)
                    squares = around(
                        centres(boxes), boxes[:, 2:].max(axis=1, keepdims=True).repeat(2, axis=1)
                    )
                    sound = target.path(f"clips_audios/{split}/{video_id}/{entity}.wav")
                    folder = target.path(f"clips_videos/{split}/{video_id}/{entity}")
                    cuts.append(Cut(Span(start, squares), (sound, folder)))
            jobs += [(video.indexed, cuts)] if cuts else []
    write_cuts(jobs, _write_track, target)


def _entities(segments: list[Segment], clock: FrameClock) -> Iterator[list[Segment]]:
    """Long runs are cut into equal parts. A short remainder would shorten its whole batch in training."""
    breaks = [n for n in range(1, len(segments)) if segments[n].start > segments[n - 1].stop]
    for a, b in pairwise([0, *breaks, len(segments)] if segments else []):
        start, stop = segments[a].start, segments[b - 1].stop
        seconds = round(clock.edges[stop] - clock.edges[start], 3)
        parts = max(math.ceil(seconds / _MOST_SECONDS), math.ceil((stop - start) / _MOST_FRAMES), 1)
        cuts = np.unique(np.linspace(start, stop, parts + 1).round().astype(int)).tolist()
        stops = [s.stop for s in segments[a:b]]
        for first, last in pairwise(cuts):
            near = segments[a + bisect_right(stops, first) : a + bisect_left(stops, last) + 1]
            yield crop(near, first, last)


def _write_track(video: IndexedVideo, cut: Cut, sound: NDArray[np.int16]) -> Sink:
    sound_path, folder = cut.paths
    write_wav(sound_path, sound)
    folder.mkdir()
    for time in ava_rows.timestamps(video.clock, cut.regions.start, cut.regions.stop):
        picture, region = yield
        (folder / f"{time}.jpg").write_bytes(
            cv2.imencode(".jpg", picture.bgr_patch(region, (_SIDE, _SIDE)))[1].tobytes()
        )
