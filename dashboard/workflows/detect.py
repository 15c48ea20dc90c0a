"""Scoring every face in files or folders, with no project."""

import shutil
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import numpy as np

from dashboard import colours
from dashboard.workflows.video_files import find_videos
from dashboard.workflows.work import Work
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.faces.detector_loading import face_model
from vvad.faces.embedder_loading import person_model
from vvad.formats import scores_csv
from vvad.formats.naming import file_names, identifiers
from vvad.methods.decisions import decide, turns_of_people
from vvad.methods.method import Method
from vvad.people.grouping import group_tracks
from vvad.tasks import Report
from vvad.timeline import Label
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve, rasterise
from vvad.video.fingerprint import KnownFile
from vvad.video.playback import assemble
from vvad.video.rendering import STAMP, Overlay, is_rendering, render_part


def detect(
    work: Work,
    paths: Sequence[str | Path],
    method: Method,
    out: Path | None,
    render: Path | None = None,
    *,
    sound_track: int | None = None,
) -> dict[str, int]:
    """Write the results, the rendered video, or both. Returns the number of faces in each readable video.

    `out` is an RTTM file if it is named like one, and else a score table.
    `render` is an .mp4 file for one video, or a folder for any number.
    """
    files = find_videos(map(Path, paths), work)
    if not files:
        return {}
    taken: set[str] = set()
    names = [file.unique_name(taken) for file in files]
    renders = _render_paths(render, names, [file.path for file in files]) if render else None
    model = face_model()
    embedder = person_model(model) if out else None
    recordings = identifiers(names, dots=False)
    with TemporaryDirectory(prefix="vvad-") as scratch:

        def score_file(index: int, report: Report) -> int:
            whole, file = 0.5 if renders else 1, KnownFile.read(files[index].path)
            tracked = TrackedVideo.track(
                files[index].path,
                model,
                work.map,
                lambda s: report(whole * 0.7 * s),
                sound_track=sound_track,
                person_model=embedder,
            )
            scores = tracked.score(method, work.map, lambda s: report(whole * (0.7 + 0.3 * s)))
            file.check()
            if out:
                people = group_tracks(tracked.tracks, tracked.portrayals).people
                with Path(scratch, str(index)).open("w", encoding="utf-8", newline="") as rows:
                    if is_rttm(out):
                        _write_turns(rows, recordings[names[index]], tracked, scores, people)
                    else:
                        _write_scores(rows, names[index], tracked, scores, people)
            if renders:
                _render(work, tracked, scores, renders[index], lambda share: report(0.5 + share / 2))
            return len(tracked.tracks)

        sizes = [file.path.stat().st_size if file.path.exists() else 0 for file in files]
        faces = work.each(
            "Scoring videos", score_file, list(zip(range(len(files)), names, sizes, strict=True))
        )
        read = {index: count for index, count in enumerate(faces) if count is not None}
        if read and out:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as table:
                if not is_rttm(out):
                    scores_csv.write_header(table)
                for index in read:
                    with Path(scratch, str(index)).open(encoding="utf-8", newline="") as rows:
                        shutil.copyfileobj(rows, table)
    return {names[index]: count for index, count in read.items()}


def is_rttm(out: Path) -> bool:
    """Say whether a file of this name is to hold who speaks when."""
    return out.suffix.lower() == ".rttm"


def _write_scores(
    file: TextIO, name: str, tracked: TrackedVideo, scores: dict[int, Curve], people: dict[int, int]
) -> None:
    for face, spans in tracked.tracks.items():
        for span in spans:
            span_scores = scores[face].between(span.start, span.stop)
            scores_csv.write_rows(file, name, face, people[face], tracked.video.clock, span, span_scores)


def _write_turns(
    file: TextIO, name: str, tracked: TrackedVideo, scores: dict[int, Curve], people: dict[int, int]
) -> None:
    from vvad.formats import rttm  # With its reader's libraries, which a score table does without.

    rttm.write_people(file, name, tracked.video, turns_of_people(scores, people, tracked.video.clock))


def _render_paths(render: Path, names: list[str], inputs: list[Path]) -> list[Path]:
    one_file = render.suffix.lower() == ".mp4" and not render.is_dir()
    if one_file and len(names) > 1:
        raise BadFileError(render, f"there are {len(names)} videos to render; name a folder for them")
    if not one_file and not render.is_dir() and (render.suffix or render.exists()):
        raise BadFileError(render, "name an .mp4 file or a folder to render into")
    paths = [render] if one_file else [render / f"{stem}.mp4" for stem in file_names(names).values()]
    read = {path.resolve() for path in inputs}
    for path in paths:
        if path.resolve() in read or (path.exists() and not is_rendering(path)):
            raise BadFileError(
                path, "refusing to render over an input, or over a video that is no earlier rendering"
            )
    return paths


def _render(work: Work, tracked: TrackedVideo, scores: dict[int, Curve], path: Path, report: Report) -> None:
    video = tracked.video
    speaking = {
        face: Curve(c.start, decide(c.values, video.clock.edges[c.start :]).astype(np.float32))
        for face, c in scores.items()
    }

    def overlays(start: int, stop: int) -> list[Overlay]:
        return [
            Overlay(
                face,
                rasterise(tracked.tracks[face], start, stop),
                c.over(start, stop),
                speaking[face].over(start, stop) == 1,
            )
            for face, c in scores.items()
            if c.start < stop and c.stop > start
        ]

    inks = [colours.LABELS[label] for label in (Label.SILENT, Label.SPEAKING)]
    with replacing(path) as draft, TemporaryDirectory(prefix=".vvad-", dir=path.absolute().parent) as scratch:
        ranges = enumerate(pairwise([*video.chunk_starts, len(video.clock)]))
        parts = {Path(scratch, f"{chunk}.mp4"): (chunk, a, b) for chunk, (a, b) in ranges if a < b}
        calls = ((video.source, chunk, overlays(a, b), inks, part) for part, (chunk, a, b) in parts.items())
        for done, _ in enumerate(work.map(render_part, calls), 1):
            report(done / len(parts))
        work.run(assemble, video, list(parts), Path(scratch, "whole.mp4"), STAMP)
        shutil.move(Path(scratch, "whole.mp4"), draft)
