"""Labels and speakers that a folder's layout gives: GRID alignments, and `speaking/` and `silent/` folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from dashboard.workflows.project import Project, clock_of
from db import changes, edits
from db.lanes import spans
from db.models import Change, Track, Video, VideoState
from db.operations import Operation
from vvad.errors import BadFileError, printable
from vvad.faces.matching import subjects
from vvad.formats import grid
from vvad.timeline import Label, Origin, Segment, crop

IMPORTER = "import"
"""The author of the changes made here, which no person's undo reaches."""

_FOLDER_LABELS = {
    "speaking": Label.SPEAKING,
    "silent": Label.SILENT,
    "notspeaking": Label.SILENT,
    "nonspeaking": Label.SILENT,
}
_GRID_SPEAKER = re.compile(r"s\d+(_processed)?", re.IGNORECASE)
_NOT_SPEAKERS = {
    "video",
    "videos",
    "clips",
    "data",
    "train",
    "training",
    "val",
    "validation",
    "test",
    *_FOLDER_LABELS,
}


class Sidecars:
    """Lists each folder once, however many videos ask about it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._listings: dict[Path, dict[str, Path]] = {}

    def have_labels(self, path: Path, root: Path) -> bool:
        """Without a look at the database. The paths are a video's and its dataset's, as stored."""
        path = self._project.root / path
        return bool(self._alignment(path) or _folder_label(path, self._project.root / root))

    def adopt(self, video_id: int) -> None:
        """Import what lies beside a prepared video, once, and only onto frames that have no label."""
        with self._project.store.read() as session:
            video = session.get_one(Video, video_id)
            if video.labels_imported or video.state != VideoState.READY:
                return
            path, root = self._project.root / video.path, self._project.root / video.dataset.root
            untouched = session.scalar(select(Change.id).where(Change.video_id == video_id).limit(1)) is None
            alignment = self._alignment(path)
            labels = (
                grid.read_alignment(alignment, clock_of(video))
                if alignment
                else _folder_labels(path, root, video)
            )
        folder = path.parent
        own_folder = alignment and folder != root and _word(folder) not in _NOT_SPEAKERS
        speaker = printable(folder.name) if own_folder or _GRID_SPEAKER.fullmatch(folder.name) else ""
        if not labels and not (speaker and untouched):
            return
        with self._project.store.write() as session:
            video = session.get_one(Video, video_id)
            operations = _lay(session, video, labels, speaker, alignment or path)
            changes.commit(
                session, video, operations, key=uuid4().hex, author=IMPORTER, summary="Import labels"
            )
            video.labels_imported = bool(labels)

    def _alignment(self, video: Path) -> Path | None:
        for folder in grid.alignment_places(video):
            if folder not in self._listings:
                files = sorted(folder.glob("*.[aA][lL][iI][gG][nN]"))
                self._listings[folder] = {file.stem.casefold(): file for file in files} | {
                    file.stem: file for file in files
                }
            if found := self._listings[folder].get(video.stem) or self._listings[folder].get(
                video.stem.casefold()
            ):
                return found
        return None


def _word(folder: Path) -> str:
    return re.sub(r"[-_ ]", "", folder.name.casefold())


def _folder_labels(path: Path, root: Path, video: Video) -> list[Segment]:
    label = _folder_label(path, root)
    return [Segment(0, video.frame_count, label, "folder name", Origin.IMPORTED)] if label else []


def _folder_label(path: Path, root: Path) -> Label | None:
    for folder in path.parents:
        if label := _FOLDER_LABELS.get(_word(folder)):
            return label
        if folder == root or not folder.is_relative_to(root):
            break
    return None


def _lay(
    session: Session, video: Video, labels: list[Segment], speaker: str, source: Path
) -> Iterator[Operation]:
    """The file's subject may be several tracks in turn; between them they take all of its labels."""
    parts = subjects(spans(session, Video.id == video.id, ~Track.removed), video.frame_count)
    if parts is None and labels:
        raise BadFileError(
            source,
            "labels not imported, because several faces are in view and nothing says whose they are; "
            "remove the other faces on the Label page and add the folder again",
        )
    if not parts:
        if not labels:
            return
        track, appearing = edits.whole_frame_track(session, video)
        yield from appearing
        parts = [(0, video.frame_count, track)]
    for start, stop, track in parts:
        yield from edits.paint(session, track, crop(labels, start, stop), keep=True)
        if speaker and session.get_one(Track, track).speaker_id is None:
            yield from edits.name_speaker(session, track, speaker)
