"""Giving the videos of an export the offsets by which their sound is to be corrected."""

from collections.abc import Iterable
from dataclasses import replace

from dashboard.workflows.project import Project
from dashboard.workflows.project.checked_sound import check_sound_of
from dashboard.workflows.work import Work
from db.queries.catalogue import video_files
from db.queries.sound_tracks import SOUND_UNCHECKED, stored_syncs
from db.store import Session
from vvad.formats.records import VideoRecord
from vvad.wording import many


def with_offsets(
    project: Project, work: Work, session: Session, videos: Iterable[VideoRecord], notes: list[str]
) -> list[VideoRecord]:
    """Return the labelled videos with their offsets. Those that have not been checked are checked first."""
    records, stage = {record.name: record for record in videos if record.labelled}, work.stage
    unchecked = [video for video in video_files(session, SOUND_UNCHECKED) if video.name in records]
    found = zip(unchecked, check_sound_of(project, work, unchecked), strict=True)
    syncs = stored_syncs(session) | {video.name: sync for video, sync in found if sync}
    work.stage = stage
    offsets = {name: sync.offset for name, sync in syncs.items() if sync.offset is not None}
    if untold := [name for name, r in records.items() if r.indexed.source.has_sound and name not in offsets]:
        notes.append(
            f"No offset could be told for {many(len(untold), 'video')}, such as {untold[0]}. "
            "That sound is left as it is."
        )
    return [replace(record, sound_offset=offsets.get(name, 0.0)) for name, record in records.items()]
