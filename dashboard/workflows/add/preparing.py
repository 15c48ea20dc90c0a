"""Preparing one video: its clock, tracks and playback copy, a chunk at a time, resuming where it stopped."""

import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from dashboard.workflows.project import Project, store_index
from dashboard.workflows.work import Work, WorkerLostError
from db.history.operations import SetBoxes, add_track
from db.models import TrackKind, Video, VideoState
from db.queries.catalogue import CUT_SHORT
from db.queries.rows import get_video
from db.store import Session
from vvad.errors import BadFileError
from vvad.faces.linking import Linker
from vvad.faces.scanning import ChunkScan, index_video, scan_into
from vvad.tasks import Report
from vvad.video.indexed import IndexedVideo
from vvad.video.playback import assemble
from vvad.video.source import Source, probe


def prepare(project: Project, video_id: int, face_model: Path | None, work: Work, report: Report) -> None:
    """Give a video its clock, tracks and playback copy, or record why it cannot be read and raise `BadFileError`.

    A playback copy that is deleted or damaged is made again. Tracks that are stored stay as they are. Without a
    `face_model`, the cascades find the faces.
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
                video = _build(project, video, source, face_model, work, lambda _: None)
                source = replace(work.run(probe, path), stretches=source.stretches)
            _build(project, video, source, face_model, work, report)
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
    project: Project, video: Video, source: Source, face_model: Path | None, work: Work, report: Report
) -> Video:
    """Scan the source chunk by chunk, publishing as it goes, and return the video's row as it then stands."""
    chunks = range(len(source.entries) - (not source.whole))
    parts = [project.video_cache(video) / "chunks" / f"{chunk}.mp4" for chunk in chunks]
    scans: list[ChunkScan] = []
    file = project.file_of(video)
    calls = ((file, source, chunk, face_model, part) for chunk, part in enumerate(parts))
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
        with project.store.write() as session:
            video = get_video(session, video.id)
            _publish(session, video, indexed, scans)
        for old in playback.parent.glob("playback-*"):
            if old.stem != playback.stem:
                with suppress(OSError):  # Windows will not delete a file that a browser is reading.
                    old.unlink()
    if video.frame_count != sum(len(scan.stamps) for scan in scans):
        raise BadFileError(source.path, "it now decodes to other frames than those that were labelled")
    return video


def _publish(session: Session, video: Video, indexed: IndexedVideo, scans: list[ChunkScan]) -> None:
    linked = len((video.layout or {}).get("chunk_starts", ()))
    complete = len(scans) == len(indexed.source.entries)
    if linked < len(scans):
        linker = Linker.from_json(video.tracking["linker"]) if video.tracking else Linker()
        tracks: list[int] = list(video.tracking["tracks"]) if video.tracking else []
        for scan, first_frame in zip(scans[linked:], indexed.chunk_starts[linked:], strict=True):
            for person, span in linker.link(scan.faces, first_frame, indexed.clock):
                if person == len(tracks):
                    tracks.append(
                        add_track(session, video.id, TrackKind.FACE, scan.detector, removed=False).id
                    )
                SetBoxes(tracks[person], span.start, span.boxes).apply(session)
        video.tracking = None if complete else {"linker": linker.to_json(), "tracks": tracks}
        store_index(video, indexed)
    elif len(indexed.clock) != video.frame_count:
        return
    if video.state != VideoState.REPLACED:
        video.state, video.problem = VideoState.READY if complete else VideoState.PREPARING, None
    video.revision += 1
