"""The likeness of each named speaker in each video, gathered in one file so that no page opens thousands."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.project import Project
from db.history.changes import version_marks
from db.queries.catalogue import video_files
from db.queries.filters import among_videos
from db.queries.rosters import HAS_NAMED_FACES, named_faces
from db.store import Session
from vvad.atomic import replacing
from vvad.faces.portrayal_files import load_portrayals, portrayal_file
from vvad.npz_files import UNREADABLE
from vvad.people.recognising import Likeness, likeness_of

_BATCH = 500


@dataclass(frozen=True, eq=False)
class Gallery:
    """The arrays have a row for each speaker in each video."""

    videos: NDArray[np.int64]
    speakers: NDArray[np.int64]
    likenesses: NDArray[np.float32]


def gallery_folder(project: Project) -> Path:
    """Return the folder in the cache that has a gallery for each embedder."""
    return project.cache / "galleries"


def gallery_of(project: Project, session: Session, tag: str) -> Gallery:
    """Return the speakers as the embedder with this tag saw them. Only videos that have changed are read again."""
    path = gallery_folder(project) / f"{tag}.npz"
    marks = {video: f"{video} {mark}".encode() for video, mark in version_marks(session, HAS_NAMED_FACES)}
    gallery, read = _load(path)
    if read == set(marks.values()):
        return gallery
    kept = np.isin(gallery.videos, [video for video, mark in marks.items() if mark in read])
    rows = [
        *zip(gallery.videos[kept], gallery.speakers[kept], gallery.likenesses[kept], strict=True),
        *_read(project, session, tag, [video for video, mark in marks.items() if mark not in read]),
    ]
    gallery = Gallery(*(np.array([row[column] for row in rows]) for column in range(3)))
    with suppress(OSError), replacing(path) as draft:
        np.savez(draft, gallery.videos, gallery.speakers, gallery.likenesses, list(marks.values()))
    return gallery


def _load(path: Path) -> tuple[Gallery, set[bytes]]:
    """Return the stored gallery, and the marks of the videos that were read for it."""
    try:
        with path.open("rb") as file, np.load(file) as saved:
            videos, speakers, likenesses, marks = saved.values()
    except UNREADABLE:
        return Gallery(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32)), set()
    return Gallery(videos, speakers, likenesses), set(marks.tolist())


def _read(
    project: Project, session: Session, tag: str, videos: list[int]
) -> Iterator[tuple[int, int, Likeness]]:
    for batch in batched(videos, _BATCH, strict=False):
        faces = named_faces(session, batch)
        for video in video_files(session, among_videos(batch)):
            present = {track: within for track, _, within in faces[video.id]}
            portrayals = load_portrayals(portrayal_file(project.video_cache(video), tag), present)
            by_speaker = defaultdict(list)
            for track, speaker, _ in faces[video.id]:
                by_speaker[speaker].append(portrayals.get(track))
            for speaker, theirs in by_speaker.items():
                if (likeness := likeness_of(theirs)) is not None:
                    yield video.id, speaker, likeness
