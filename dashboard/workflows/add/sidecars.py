"""Labels and speakers that a folder's layout gives: GRID alignments, and `speaking/` and `silent/` folders."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from uuid import uuid4

from dashboard.workflows.add.class_folders import CLASSES, ClassFolders, folder_word, named_for_a_class
from dashboard.workflows.project import Project
from db.history import changes, edits, people_edits
from db.history.operations import Operation
from db.models import Video, VideoState
from db.queries.filters import TRACK_IN_SIGHT, is_video
from db.queries.lanes import lanes, spans
from db.queries.rows import get_track, get_video
from db.queries.user_work import IMPORTER
from db.store import Session
from vvad.errors import BadFileError, printable
from vvad.faces.matching import dominant_tracks
from vvad.formats import grid
from vvad.timeline import Label, Origin, Segment, crop
from vvad.video.indexed import Zero
from vvad.wording import many

_FOLDER_AUTHOR = "folder name"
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
    *CLASSES,
}


class Sidecars:
    """Reads the labels and speakers that lie beside videos, and lists each folder once however many ask about it.

    `named_paths` are the paths that the user named.
    """

    def __init__(self, project: Project, named_paths: Collection[Path] = ()) -> None:
        self._project = project
        self._listings: dict[Path, dict[str, Path]] = {}
        self._classes = ClassFolders(named_paths)
        self._labelled: list[Label] = []
        self._relabelled: list[str] = []
        self._passed_over: list[Path] = []

    def have_labels(self, path: Path, root: Path) -> bool:
        """Say whether labels lie beside a video, without a look at the database.

        The paths are the video's and its dataset's, as stored.
        """
        path = self._project.root / path
        return bool(self._alignment(path) or self._classes.label(path, self._project.root / root))

    def adopt(self, video_id: int) -> None:
        """Import what lies beside a prepared video, once, and only onto frames that have no label."""
        with self._project.store.read() as session:
            video = get_video(session, video_id)
            if video.labels_imported or video.state != VideoState.READY:
                return
            path, root = self._project.root / video.path, self._project.root / video.dataset.root
            untouched = not changes.has_changes(session, video_id)
            alignment = self._alignment(path)
            indexed = self._project.indexed(video)
        lead = indexed.first_frame_after(Zero.SOUND)
        labels = grid.read_alignment(alignment, indexed.clock, lead) if alignment else []
        of_folder = None if alignment else self._classes.label(path, root)
        if of_folder:
            labels = [Segment(0, video.frame_count, of_folder, _FOLDER_AUTHOR, Origin.IMPORTED)]
        elif not alignment and (folder := named_for_a_class(path, root)):
            self._passed_over.append(folder)
        speaker = self._speaker(path, root)
        if not labels and not (speaker and untouched):
            return
        with self._project.store.write() as session:
            video = get_video(session, video_id)
            _commit(
                session,
                video,
                _painting(session, video, labels, speaker, alignment or path, self._project.layer),
            )
            video.labels_imported = bool(labels)
        if of_folder:
            self._labelled.append(of_folder)

    def follow(self, session: Session, video: Video, old_path: Path) -> None:
        """Let the label and the speaker that a video had from its old folder give way to those of its new one."""
        path, root = self._project.root / video.path, self._project.root / video.dataset.root
        label, old_speaker = self._classes.label(path, root), printable(old_path.parent.name)
        speaker = self._speaker(path, root) if path.parent.name != old_path.parent.name else ""
        faces = lanes(session, is_video(video.id), layer=self._project.layer) if label or speaker else []
        strokes = {
            face.id: [
                replace(s, label=label)
                for s in face.segments
                if s.author == _FOLDER_AUTHOR and s.label != label
            ]
            for face in faces
            if label
        }
        misnamed = [face.id for face in faces if speaker and face.speaker == old_speaker]
        if any(strokes.values()) or misnamed:
            painting = (
                step
                for face in strokes
                for step in edits.paint(session, face, strokes[face], layer=self._project.layer)
            )
            naming = people_edits.name_tracks(session, misnamed, speaker) if misnamed else ()
            _commit(session, video, chain(painting, naming))
            self._relabelled.append(video.name)

    def notes(self) -> Iterator[str]:
        """Say what folders' names have done so far, and what they have not."""
        if self._labelled:
            counts = ", ".join(
                f"{count:,} {label}" for label, count in sorted(Counter(self._labelled).items())
            )
            yield f"Folder names labelled {many(len(self._labelled), 'video')} from start to end: {counts}."
        if self._relabelled:
            yield (
                f"{many(len(self._relabelled), 'video')} took the label or speaker of a new folder in place of the "
                f"old folder's, such as {self._relabelled[0]}."
            )
        if self._passed_over:
            yield (
                f"The folder name “{printable(min(self._passed_over).name)}” was not taken as a label for "
                f"{many(len(self._passed_over), 'video')}. For that, put speaking/ and silent/ side by side."
            )

    def _speaker(self, path: Path, root: Path) -> str:
        folder = path.parent
        is_theirs = self._alignment(path) and folder != root and folder_word(folder) not in _NOT_SPEAKERS
        return printable(folder.name) if is_theirs or _GRID_SPEAKER.fullmatch(folder.name) else ""

    def _alignment(self, video: Path) -> Path | None:
        for folder in grid.alignment_folders(video):
            if folder not in self._listings:
                files = sorted(folder.glob("*.[aA][lL][iI][gG][nN]"))
                self._listings[folder] = {file.stem.casefold(): file for file in files} | {
                    file.stem: file for file in files
                }
            if alignment := self._listings[folder].get(video.stem) or self._listings[folder].get(
                video.stem.casefold()
            ):
                return alignment
        return None


def _commit(session: Session, video: Video, operations: Iterable[Operation]) -> None:
    changes.commit(session, video, operations, key=uuid4().hex, author=IMPORTER, summary="Import labels")


def _painting(
    session: Session, video: Video, labels: list[Segment], speaker: str, source: Path, layer: int
) -> Iterator[Operation]:
    """Yield the operations that put a file's labels and speaker on its subject.

    The file's subject may be several tracks in turn; between them they take all of its labels.
    """
    parts = dominant_tracks(spans(session, is_video(video.id), TRACK_IN_SIGHT), video.frame_count)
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
        yield from edits.paint(session, track, crop(labels, start, stop), layer=layer, keep=True)
        if speaker and get_track(session, track).speaker_id is None:
            yield from people_edits.name_tracks(session, [track], speaker)
