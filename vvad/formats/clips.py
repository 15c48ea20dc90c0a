"""Steady face, mouth or lips clips in `SPLIT/speaking/` and `SPLIT/silent/`, with manifests and a dataset card."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby

import numpy as np

from vvad.faces.crops import framing
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing.clip_files import write_clip, write_lips_clip
from vvad.formats.writing.clip_plan import PlannedClip, plan_clips
from vvad.formats.writing.cuts import Cut, aimed_at_lips, write_cuts
from vvad.formats.writing.dataset_card import dataset_card
from vvad.formats.writing.manifests import ManifestRow, write_manifests
from vvad.formats.writing.splits import split_videos
from vvad.timeline import Label
from vvad.tracks import Boxes, Span, rasterise

_EDGES = {"face": (-0.15, 1.15), "mouth": (0.55, 1.05)}
"""A region's top and bottom, in face heights below the hairline. Lips are aligned instead."""
_ALIGNING_SHARE = 0.5


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Cut the clips, and describe those that could be cut."""
    labelled, options = [video for video in videos if video.labelled], target.options
    splits = split_videos(labelled, options.seed)
    planned = {
        _file_name(clip, splits[video.name]): clip
        for video in labelled
        for clip in plan_clips(video, options, target.left_out)
    }
    rows = [_row(name, clip, splits[clip.video.name]) for name, clip in cut_clips(planned, target).items()]
    write_manifests(rows, target)
    width, height = options.clip_size
    with target.open("README.md") as card:
        card.write(
            dataset_card(rows, labelled, f"{options.region} clips of {width}×{height} pixels", options)
        )


def cut_clips(clips: dict[str, PlannedClip], target: Target) -> dict[str, PlannedClip]:
    """Write each clip under its name, and return those that were written: lips cannot be found in every face."""
    size, jobs = target.options.clip_size, []
    for _, group in groupby(clips.items(), lambda item: item[1].video.name):
        named = list(group)
        cuts = [Cut(Span(clip.start, _boxes(clip)), (target.path(name),)) for name, clip in named]
        video = named[0][1].video
        jobs.append((video.indexed.with_sound_earlier(video.sound_offset), cuts))
    if edges := _EDGES.get(target.options.region):
        jobs = [(video, [_framed(cut, size, *edges) for cut in cuts]) for video, cuts in jobs]
        write_cuts(jobs, partial(write_clip, size), target)
    else:
        jobs = aimed_at_lips(jobs, size, target, share=_ALIGNING_SHARE)
        write_cuts(jobs, partial(write_lips_clip, size), target, done_before=_ALIGNING_SHARE)
    paths = {cut.paths[0] for _, cuts in jobs for cut in cuts}
    target.left_out["the lips could not be found in most of their clip"] += sum(
        clip.core.stop - clip.core.start for name, clip in clips.items() if target.folder / name not in paths
    )
    return {name: clip for name, clip in clips.items() if target.folder / name in paths}


def _boxes(clip: PlannedClip) -> Boxes:
    return rasterise(clip.face.spans, clip.start, clip.stop)


def _framed(cut: Cut, size: tuple[int, int], top: float, bottom: float) -> Cut:
    regions = np.array([framing(box, size, top=top, bottom=bottom) for box in cut.regions.boxes])
    return Cut(Span(cut.regions.start, regions), cut.paths)


def _file_name(clip: PlannedClip, split: str) -> str:
    video = clip.video.identifier[-150:].lstrip(".-")
    return f"{split}/{clip.core.label}/{video}_face{clip.face.number}_{clip.core.start:06}.mp4"


def _row(name: str, clip: PlannedClip, split: str) -> ManifestRow:
    frames = [clip.start, clip.core.start, clip.core.stop, clip.stop]
    start, labelled_start, labelled_end, end = clip.video.clock.edges[frames].round(6).tolist()
    origins = {f"{s.origin} from {s.method}" if s.method else str(s.origin) for s in clip.sources}
    return ManifestRow(
        file_name=name,
        label=str(clip.core.label),
        split=split,
        source_video=clip.video.name,
        face=clip.face.number,
        speaker=clip.face.speaker or "",
        dataset=clip.video.dataset,
        start=start,
        end=end,
        start_frame=clip.start,
        end_frame=clip.stop,
        origin="; ".join(sorted(origins)),
        inaudible=any(s.label == Label.INAUDIBLE for s in clip.sources),
        face_height=round(float(np.median(_boxes(clip)[:, 3]))),
        overlap=round(clip.overlap, 6),
        padding_before=round(labelled_start - start, 6),
        padding_after=round(end - labelled_end, 6),
        person=clip.face.person,
        sound_offset=clip.video.sound_offset,
    )
