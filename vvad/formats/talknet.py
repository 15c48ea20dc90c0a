"""The layout that TalkNet and LR-ASD train from: a folder of crops and a WAV file for each unbroken labelled track."""

import csv
import wave
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.formats import ava
from vvad.formats.cuts import SOUND_RATE, Cut, Sink, write_cuts
from vvad.formats.naming import short_id
from vvad.formats.records import Target, VideoRecord
from vvad.formats.splits import split_videos
from vvad.formats.text import inert
from vvad.timeline import Label, Segment
from vvad.tracks import Span, around, centres, rasterise
from vvad.video.indexed import IndexedVideo

_FOLDERS = {"train": "train", "validation": "val", "test": "test"}
_SIDE = 224


def write_layout(videos: Sequence[VideoRecord], target: Target) -> None:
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
            tables[split, "orig"].writerow([*ava.TITLES, "label_id", "instance_id"])
        for video in videos:
            split, video_id, cuts = _FOLDERS[splits[video.name]], short_id(video.name), []
            names.writerow((video_id, inert(video.name), split))
            for face in video.faces:
                for run in _unbroken(ava.writable(face)):
                    start, stop = run[0].start, run[-1].stop
                    entity = f"{video_id}_{start}_{stop}_{face.number}"
                    heard = [int(s.label == Label.SPEAKING) for s in run for _ in range(s.start, s.stop)]
                    rows = zip(ava.rows_of(video, face, run, video_id, entity), heard, strict=True)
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


def _unbroken(segments: list[Segment]) -> Iterator[list[Segment]]:
    breaks = [n for n in range(1, len(segments)) if segments[n].start > segments[n - 1].stop]
    return (segments[a:b] for a, b in zip([0, *breaks], [*breaks, len(segments)], strict=True) if a < b)


def _write_track(video: IndexedVideo, cut: Cut, sound: NDArray[np.int16]) -> Sink:
    sound_path, folder = cut.paths
    with sound_path.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, SOUND_RATE, 0, "NONE", ""))
        wav.writeframes(sound.tobytes())
    folder.mkdir()
    for time in ava.timestamps(video.clock, cut.regions.start, cut.regions.stop):
        picture, region = yield
        (folder / f"{time}.jpg").write_bytes(
            cv2.imencode(".jpg", picture.bgr_patch(region, (_SIDE, _SIDE)))[1].tobytes()
        )
