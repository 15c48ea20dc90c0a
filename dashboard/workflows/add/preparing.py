"""Preparing one video: its clock, tracks and playback copy, a chunk at a time, resuming where it stopped."""

import shutil
from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dashboard.workflows.add.grouping import Grouper, Models
from dashboard.workflows.project import Project, store_index
from dashboard.workflows.work import Work, WorkerLostError
from db.history.found_faces import add_faces
from db.history.namings import extend_namings
from db.history.operations import SetBoxes
from db.models import Video, VideoState
from db.queries.catalogue import CUT_SHORT
from db.queries.rosters import store_placings
from db.queries.rows import get_video
from vvad.errors import BadFileError
from vvad.faces.linking import Linker
from vvad.faces.scanning import ChunkScan, index_video, scan_into
from vvad.tasks import Report
from vvad.video.indexed import IndexedVideo
from vvad.video.playback import assemble
from vvad.video.source import Source, probe


def prepare(project: Project, video_id: int, models: Models, work: Work, report: Report) -> None:
    """Give a video its clock, tracks and playback copy, or record why it cannot be read and raise `BadFileError`.

    A playback copy that is deleted or damaged is made again. Tracks that are stored stay as they are.
    """
    folder = project.cache_of(video_id)
    # A command and the server may come to the same video; the second waits, and finds it done.
    with work.holding(folder):
        with project.store.read() as session:
            video = get_video(session, video_id)
            source = project.indexed(video).source if video.frame_count else None
            if video.state == VideoState.READY and project.playable(video):
                return
        try:
            path = project.check_source(video)
            source = source or work.run(partial(probe, opening=True), path)
            if not source.whole:
                video = _build(project, video, source, models, work, lambda _: None)
                source = replace(work.run(probe, path), stretches=source.stretches)
            _build(project, video, source, models, work, report)
            shutil.rmtree(folder / "chunks", ignore_errors=True)
            if source.cut_short and video.state != VideoState.READY:
                work.note(f"{video.name}: {CUT_SHORT}.")
        except (BadFileError, WorkerLostError) as error:
            # A file that changes while it is read also makes the decoder fail, in any of several ways.
            reason = project.file_of(video).problem() or (
                error.reason if isinstance(error, BadFileError) else str(error)
            )
            with project.store.write() as session:
                video = get_video(session, video_id)
                video.problem = reason
                video.state = video.state if video.frame_count else VideoState.FAILED
            raise BadFileError(project.root / video.path, reason) from error


def _build(
    project: Project, video: Video, source: Source, models: Models, work: Work, report: Report
) -> Video:
    """Scan the source chunk by chunk, publishing as it goes, and return the video's row as it then stands."""
    chunks = range(len(source.entries) - (not source.whole))
    parts = [project.video_cache(video) / "chunks" / f"{chunk}.mp4" for chunk in chunks]
    scans: list[ChunkScan] = []
    file = project.file_of(video)
    calls = ((file, source, chunk, models.face, part, models.person) for chunk, part in enumerate(parts))
    for scan in work.map(scan_into, calls):
        scans.append(scan)
        report(0.95 * len(scans) / len(parts))
        # Publishing after 1, 2, 4, 8… chunks lets labelling start at once, for at most twice the joining.
        if len(scans) < len(parts) and (len(scans).bit_count() > 1 or not any(len(s.stamps) for s in scans)):
            continue
        indexed = index_video(source, [scan.stamps for scan in scans])
        if len(indexed.clock) < video.frame_count:
            continue
        playback = project.playback(video, len(indexed.clock))
        filled = [part for part, scan in zip(parts, scans, strict=False) if len(scan.stamps)]
        work.run(assemble, indexed, filled, playback)
        if problem := file.problem():  # The copy's sound may be the other file's.
            playback.unlink()
            raise BadFileError(file.path, problem)
        _publish(project, video.id, Grouper(project, work, video.id, models), indexed, scans)
        with project.store.read() as session:
            video = get_video(session, video.id)
        for old in playback.parent.glob("playback-*"):
            if old.stem != playback.stem:
                with suppress(OSError):  # Windows will not delete a file that a browser is reading.
                    old.unlink()
    if video.frame_count != sum(len(scan.stamps) for scan in scans):
        raise BadFileError(source.path, "it now decodes to other frames than those that were labelled")
    return video


def _publish(
    project: Project, video_id: int, grouper: Grouper, indexed: IndexedVideo, scans: list[ChunkScan]
) -> None:
    """Store the new chunks' frames, tracks and people in one transaction."""
    with project.store.read() as session:
        video = get_video(session, video_id)
        linked, tracking = len((video.layout or {}).get("chunk_starts", ())), video.tracking
    complete = len(scans) == len(indexed.source.entries)
    if linked >= len(scans):
        with project.store.write() as session:
            video = get_video(session, video_id)
            if len(indexed.clock) == video.frame_count:
                _announce(video, complete=complete)
        return
    linker = Linker.from_json(tracking["linker"]) if tracking else Linker()
    tracks = tracking["tracks"] if tracking else []
    chunks = zip((scan.faces for scan in scans[linked:]), indexed.chunk_starts[linked:], strict=True)
    arrivals = linker.link_chunks(chunks, indexed.clock).renumbered(
        lambda track: tracks[track] if track < len(tracks) else -track - 1
    )
    new = {
        track: (scans[bisect_right(indexed.chunk_starts, spans[0].start) - 1].detector, spans)
        for track, spans in arrivals.spans.items()
        if track < 0
    }
    with grouper.placing(arrivals) as (session, placings, ids):
        video = get_video(session, video_id)
        for track in sorted(arrivals.spans.keys() - new.keys()):
            for span in arrivals.spans[track]:
                SetBoxes(track, span.start, span.boxes).apply(session)
        ids |= zip(new, add_faces(session, video, list(new.values())), strict=True)
        placed = {ids.get(track, track): to for track, to in placings.items()}
        store_placings(session, video_id, placed)
        extend_namings(session, video_id, placed)
        video.tracking = (
            None if complete else {"linker": linker.to_json(), "tracks": [*tracks, *ids.values()]}
        )
        store_index(video, indexed)
        _announce(video, complete=complete)


def _announce(video: Video, *, complete: bool) -> None:
    if video.state != VideoState.REPLACED:
        video.state, video.problem = VideoState.READY if complete else VideoState.PREPARING, None
    video.revision += 1
