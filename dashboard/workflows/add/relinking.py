"""Deciding which video each file is, when files have been moved, copied, swapped or replaced."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from dashboard.workflows.video_files import VideoLocation
from db.models import VideoState
from db.queries.catalogue import VideoFile
from vvad.video.fingerprint import KnownFile


@dataclass(frozen=True, eq=False)
class Sighting:
    """A file that is being added."""

    location: VideoLocation
    file: KnownFile
    stored_path: Path


@dataclass(frozen=True)
class Links:
    """What is to become of the files that are being added, and of the videos that they bear on."""

    unchanged: list[VideoFile]
    moved: list[tuple[VideoFile, Sighting]]
    new: list[Sighting]
    displaced: list[VideoFile]
    """Videos at whose path another file now lies. Some may be among the moved."""
    stand_ins: list[VideoFile]
    """Copies on which nobody has worked, and whose files go to the videos that they were copied from."""
    stranded: list[tuple[VideoFile, VideoFile]]
    """Videos that have lost their file, each with a copy that cannot give way, since both have been worked on."""


def link(
    sightings: Sequence[Sighting],
    videos: Sequence[VideoFile],
    is_lost: Callable[[VideoFile], bool],
    worked_on: Collection[int],
) -> Links:
    """Decide which of the project's videos each file is, if any. `worked_on` has the ids of those that hold work.

    The same content is the same video if that video has lost its file, and otherwise a copy of it.
    """
    at_path = {video.path: video for video in videos if video.state != VideoState.REPLACED}
    occupants = {seen: at_path[seen.stored_path] for seen in sightings if seen.stored_path in at_path}
    holders = {seen: video for seen, video in occupants.items() if video.fingerprint == seen.file.fingerprint}
    settled, contents = (
        {video.id for video in holders.values()},
        {seen.file.fingerprint for seen in sightings},
    )
    lost = [
        video
        for video in videos
        if video.fingerprint in contents
        and video.id not in settled
        and (video.state == VideoState.REPLACED or is_lost(video))
    ]
    lost_contents = {video.fingerprint for video in lost}
    twins = [seen for seen in sightings if seen.file.fingerprint in lost_contents]
    moves = _pair(lost, [seen for seen in twins if seen not in holders or holders[seen].id not in worked_on])
    moved = {video.id for video in moves.values()}
    copies = {video.fingerprint: video for video in holders.values() if video.id in worked_on}
    return Links(
        unchanged=[video for seen, video in holders.items() if seen not in moves],
        moved=[(video, seen) for seen, video in moves.items()],
        new=[seen for seen in sightings if seen not in holders and seen not in moves],
        displaced=[video for seen, video in occupants.items() if seen not in holders],
        stand_ins=[holders[seen] for seen in moves if seen in holders],
        stranded=[
            (video, copies[video.fingerprint])
            for video in lost
            if video.id in worked_on and video.id not in moved and video.fingerprint in copies
        ],
    )


def _pair(lost: list[VideoFile], free: list[Sighting]) -> dict[Sighting, VideoFile]:
    """Among files of one content, those whose paths end alike for longest are paired first."""
    pairs: dict[Sighting, VideoFile] = {}
    for depth in range(max((len(video.path.parts) for video in lost), default=0), -1, -1):
        waiting = defaultdict[tuple[str, ...], deque[VideoFile]](deque)
        for video in lost:
            waiting[video.fingerprint, *video.path.parts[::-1][:depth]].append(video)
        for seen in free:
            if alike := waiting.get((seen.file.fingerprint, *seen.stored_path.parts[::-1][:depth])):
                pairs[seen] = alike.popleft()
        lost = [video for alike in waiting.values() for video in alike]
        free = [seen for seen in free if seen not in pairs]
    return pairs
