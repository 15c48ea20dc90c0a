"""Steady face or mouth clips in `SPLIT/speaking/` and `SPLIT/silent/`, with manifests and a dataset card."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vvad.faces.crops import framing
from vvad.formats.card import dataset_card
from vvad.formats.cuts import SOUND_RATE, Cut, Sink, write_cuts
from vvad.formats.records import FaceRecord, Target, VideoRecord
from vvad.formats.splits import split_videos
from vvad.formats.text import inert
from vvad.timeline import UNSCORED, Label, Segment, crop, intersect, length, paint
from vvad.tracks import Span, rasterise
from vvad.video.indexed import IndexedVideo

REGIONS = {"face": (-0.15, 1.15, (195, 315)), "mouth": (0.55, 1.05, (128, 96))}
"""Top and bottom in face heights below the hairline, and the usual size."""
COLUMNS = (
    *("file_name", "label", "split", "source_video", "face", "speaker", "dataset"),
    *("start", "end", "start_frame", "end_frame", "origin", "inaudible"),
)

_TIME_BASE = Fraction(1, 90_000)


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    labelled = [video for video in videos if video.labelled]
    splits, options = split_videos(labelled, target.options.seed), target.options
    top, bottom, usual = REGIONS[options.region]
    size = options.size or usual
    rows, jobs = [], []
    for video in labelled:
        cuts = []
        for face in video.faces:
            pieces = list(_pieces(video, face, options.window))
            target.left_out["a clip needs a box, a label other than ignore, and a whole window"] += length(
                face.segments
            ) - length(pieces)
            boxes = rasterise(face.spans, first := pieces[0].start, pieces[-1].stop) if pieces else None
            for piece, within in zip(pieces, _sources(face, pieces), strict=True):
                assert boxes is not None
                rows.append(_row(video, face, piece, within, splits[video.name]))
                own = boxes[piece.start - first : piece.stop - first]
                regions = np.array([framing(box, size, top=top, bottom=bottom) for box in own])
                cuts.append(Cut(Span(piece.start, regions), (target.path(rows[-1]["file_name"]),)))
        jobs += [(video.indexed, cuts)] if cuts else []
    write_cuts(jobs, partial(_write_clip, size), target)
    _write_manifests(rows, target)
    with target.open("README.md") as card:
        card.write(dataset_card(rows, labelled, f"{options.region} clips of {size[0]}×{size[1]} pixels"))


def _pieces(video: VideoRecord, face: FaceRecord, window: float | None) -> Iterator[Segment]:
    """Unbroken speech or silence, whoever labelled its parts. Lips that speak unheard count as speaking."""
    plain = [
        Segment(s.start, s.stop, Label.SPEAKING if s.label.truth else Label.SILENT)
        for s in face.segments
        if s.label.truth != UNSCORED
    ]
    for run in intersect(paint([], plain), face.present):
        step = (
            max(round(window * len(video.clock) / video.clock.duration), 1)
            if window
            else run.stop - run.start
        )
        yield from (run.over(start, start + step) for start in range(run.start, run.stop - step + 1, step))


def _sources(face: FaceRecord, pieces: list[Segment]) -> Iterator[list[Segment]]:
    """For each piece, the stored segments that it is made of."""
    ends = np.array([(s.start, s.stop) for s in face.segments]).reshape(-1, 2).T.copy()
    for piece in pieces:
        near = slice(np.searchsorted(ends[1], piece.start), np.searchsorted(ends[0], piece.stop))
        yield crop(face.segments[near], piece.start, piece.stop)


def _row(
    video: VideoRecord, face: FaceRecord, piece: Segment, within: list[Segment], split: str
) -> dict[str, Any]:
    name = (
        f"{split}/{piece.label}/{video.identifier[-150:].lstrip('.-')}_face{face.number}_{piece.start:06}.mp4"
    )
    start, end = video.clock.edges[[piece.start, piece.stop]].round(6).tolist()
    origins = sorted({f"{s.origin} from {s.method}" if s.method else str(s.origin) for s in within})
    values = (
        *(name, str(piece.label), split, video.name, face.number, face.speaker or "", video.dataset),
        *(
            start,
            end,
            piece.start,
            piece.stop,
            "; ".join(origins),
            any(s.label == Label.INAUDIBLE for s in within),
        ),
    )
    return dict(zip(COLUMNS, values, strict=True))


def _write_manifests(rows: list[dict[str, Any]], target: Target) -> None:
    """One for all, and in each split the one that Hugging Face's loader looks for, with paths from there."""
    tables = defaultdict(list, {"manifest.csv": rows})
    for row in rows:
        tables[f"{row['split']}/metadata.csv"].append(row | {"file_name": row["file_name"].partition("/")[2]})
    for name, own in tables.items():
        with target.open(name) as file:
            table = csv.writer(file)
            table.writerow(COLUMNS)
            table.writerows([inert(v) if isinstance(v, str) else v for v in row.values()] for row in own)


def _write_clip(size: tuple[int, int], video: IndexedVideo, cut: Cut, sound: NDArray[np.int16]) -> Sink:
    """The source's own frames at their own times. H.264 can have an odd side only with full-size colour."""
    edges = video.clock.edges[cut.regions.start : cut.regions.stop + 1]
    ticks = np.round((edges - edges[0]) / float(_TIME_BASE)).astype(int).tolist()
    rate = Fraction(len(video.clock) / video.clock.duration).limit_denominator(1001)
    with cut.paths[0].open("xb") as file, av.open(file, "w", format="mp4") as output:
        stream = output.add_stream(
            "libx264", rate, {"preset": "veryfast", "crf": "18", "tune": "zerolatency"}
        )
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = *size, 1
        stream.cctx.pix_fmt = "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
        stream.time_base = stream.cctx.time_base = _TIME_BASE
        audio = output.add_stream("aac", SOUND_RATE, layout="mono") if video.source.has_sound else None
        for index, tick in enumerate(ticks[:-1]):
            picture, region = yield
            planes = np.ascontiguousarray(picture.yuv_patch(region, size).transpose(2, 0, 1))
            frame = av.VideoFrame.from_ndarray(planes, format="yuv444p")
            frame.pts, frame.time_base = tick, _TIME_BASE
            if not index:
                stream.cctx.colorspace = picture.frame.colorspace
            for packet in stream.encode(frame):  # At zero latency, the packet is this frame's.
                packet.duration = ticks[index + 1] - tick
                output.mux(packet)
        output.mux(stream.encode())
        if audio is not None and len(sound):
            samples = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
            samples.sample_rate, samples.pts = SOUND_RATE, 0
            output.mux([*audio.encode(samples), *audio.encode()])
