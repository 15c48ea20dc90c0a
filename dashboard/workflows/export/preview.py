"""What an export of clips would hold: their counts, and the first seconds of a few of them."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, ValidationError

from dashboard.workflows.export import left_out_notes
from dashboard.workflows.export.source_files import SourceFiles
from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import keep_newest
from dashboard.workflows.selection import Selection, records
from dashboard.workflows.work import Work
from vvad.atomic import replacing
from vvad.formats.clips import cut_clips
from vvad.formats.records import Target, WriteOptions
from vvad.formats.registry import FORMATS
from vvad.formats.writing.clip_plan import PlannedClip, plan_clips
from vvad.formats.writing.splits import SHARES, split_videos
from vvad.tasks import Stage
from vvad.timeline import Label

_SAMPLES = 3
_SAMPLE_SECONDS = 3
_KEPT = 12


class SplitCounts(BaseModel):
    """The clips of one split. `overlapped` counts the speaking ones in which someone else is heard."""

    split: str
    speaking: int
    silent: int
    overlapped: int
    seconds: float


class SampleClip(BaseModel):
    """The opening of one clip, in a file of the preview's folder."""

    file: str
    label: str
    video: str
    seconds: float


class Preview(BaseModel):
    """The counts and samples of an export of clips. `notes` say what it would leave out."""

    counts: list[SplitCounts]
    samples: list[SampleClip]
    notes: list[str]


def preview_folder(project: Project, key: str) -> Path:
    """Return the folder of the preview that has this key."""
    return project.cache / "previews" / key


def stored_preview(project: Project, key: str) -> Preview | None:
    """Return the preview if all of it is in the cache."""
    folder = preview_folder(project, key)
    try:
        preview = Preview.model_validate_json((folder / "preview.json").read_bytes())
    except OSError, ValidationError:
        return None
    return preview if all((folder / sample.file).exists() for sample in preview.samples) else None


def make_preview(project: Project, work: Work, key: str, selection: Selection, options: WriteOptions) -> None:
    """Plan the export as `export` would, and leave the result for `stored_preview`."""
    home = preview_folder(project, key)
    keep_newest(home.parent, _KEPT)
    home.mkdir(parents=True, exist_ok=True)
    stage, left_out = Stage("Planning clips"), Counter[str]()
    work.stage = stage
    with project.store.read() as session:
        kind = FORMATS["clips"]
        files = SourceFiles(project, work, session, kind, options)
        unboxed = records(project, session, selection, replace(kind, needs_boxes=False))
        videos = [video for video in files.usable(unboxed) if video.labelled]
        clips = [clip for video in videos for clip in plan_clips(video, options, left_out)]
        shown = _spread(clips)
        names = {clip.video.name for clip in shown}
        boxed = list(records(project, session, selection, kind, only=names)) if names else []
        if options.correct_sync:
            from dashboard.workflows.export.corrected_sound import (
                with_offsets,  # With the networks' libraries.
            )

            boxed = with_offsets(project, work, session, boxed, [])
    sources = {video.name: video for video in boxed}
    faces = {(video.name, face.number): face for video in boxed for face in video.faces}
    openings = {
        f"{n}.mp4": replace(_opening(clip), video=sources[name], face=faces[name, clip.face.number])
        for n, clip in enumerate(shown)
        for name in [clip.video.name]
    }
    # Not every browser plays a video with an odd side.
    width, height = (side + side % 2 for side in options.clip_size)
    with TemporaryDirectory(dir=home) as scratch:
        target = Target(Path(scratch), replace(options, size=(width, height)), None, work.map, stage.report)
        made = cut_clips(openings, target)
        for name in made:
            Path(scratch, name).replace(home / name)
    samples = [
        SampleClip(file=name, label=clip.core.label, video=clip.video.name, seconds=clip.seconds)
        for name, clip in zip(openings, shown, strict=True)
        if name in made
    ]
    splits = split_videos(videos, options.seed)
    counts = [
        _counts(split, [clip for clip in clips if splits[clip.video.name] == split]) for split in SHARES
    ]
    preview = Preview(counts=counts, samples=samples, notes=files.notes() + left_out_notes(left_out))
    with replacing(home / "preview.json") as draft:
        draft.write_text(preview.model_dump_json(), encoding="utf-8")


def _spread(clips: list[PlannedClip]) -> list[PlannedClip]:
    """Pick a few from all over the list: speaking ones, and then a silent one."""
    speaking = [clip for clip in clips if clip.core.label == Label.SPEAKING]
    silent = [clip for clip in clips if clip.core.label == Label.SILENT]
    talking = min(len(speaking), _SAMPLES - bool(silent))
    wanted = ((speaking, talking), (silent, min(len(silent), _SAMPLES - talking)))
    return [pool[(2 * n + 1) * len(pool) // (2 * count)] for pool, count in wanted for n in range(count)]


def _opening(clip: PlannedClip) -> PlannedClip:
    clock = clip.video.clock
    (last,) = clock.frames_at(clock.edges[[clip.start]] + _SAMPLE_SECONDS).tolist()
    return replace(clip, stop=min(clip.stop, last + 1))


def _counts(split: str, clips: list[PlannedClip]) -> SplitCounts:
    speaking = [clip for clip in clips if clip.core.label == Label.SPEAKING]
    return SplitCounts(
        split=split,
        speaking=len(speaking),
        silent=len(clips) - len(speaking),
        overlapped=sum(clip.overlap > 0 for clip in speaking),
        seconds=sum(clip.seconds for clip in clips),
    )
