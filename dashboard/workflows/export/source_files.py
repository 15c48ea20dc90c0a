"""Keeping labels out of an export when the file that they would be taken to describe is another one, or is gone."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.models import VideoState
from db.queries import imported_scores
from db.queries.catalogue import video_files
from db.store import Session
from vvad.errors import BadFileError
from vvad.formats.records import VideoRecord, WriteOptions
from vvad.formats.registry import FORMATS, Format
from vvad.video.fingerprint import CHANGED, GONE, KnownFile
from vvad.wording import many

_WITH_FINGERPRINTS = " or ".join(name for name, kind in FORMATS.items() if kind.fingerprints)
_MOST_NAMED = 3


class SourceFiles:
    """The files behind the videos of one export."""

    def __init__(
        self, project: Project, work: Work, session: Session, kind: Format, options: WriteOptions
    ) -> None:
        self._project = project
        self._work = work
        self._rows = {row.name: row for row in video_files(session)}
        self._keeps_replaced = kind.fingerprints
        self._reads_video = options.cut_video(kind) or options.scores not in {
            None,
            *imported_scores.methods(session),
        }
        self._replaced: list[str] = []
        self._read: list[KnownFile] = []

    def usable(self, videos: Iterable[VideoRecord]) -> Iterator[VideoRecord]:
        """Pass on the videos that can be exported. A file that is gone matters only if the format reads it."""
        for video in videos:
            row = self._rows[video.name]
            file = self._project.file_of(row)
            problem = CHANGED if row.state == VideoState.REPLACED else file.problem()
            if video.labelled and problem == CHANGED:
                self._replaced.append(video.name)
            if video.labelled and self._reads_video and problem == GONE:
                self._work.problem(str(BadFileError(file.path, f"left out, because {GONE}")))
            elif problem != CHANGED or self._keeps_replaced:
                if video.labelled and self._reads_video:
                    self._read.append(file)
                yield video

    def paths(self) -> set[Path]:
        """Return where all of the project's videos lie, exported or not."""
        return {self._project.file_of(row).path.resolve() for row in self._rows.values()}

    def check_those_read(self) -> None:
        """Raise `BadFileError` if a file changed while clips or crops were being cut from it."""
        for file in self._read:
            file.check()

    def notes(self) -> list[str]:
        """Say which labelled videos have been replaced, and what became of their labels."""
        if not self._replaced:
            return []
        names = ", ".join(self._replaced[:_MOST_NAMED]) + ", …" * (len(self._replaced) > _MOST_NAMED)
        outcome = (
            "They are written with the fingerprint of the file that they were made on."
            if self._keeps_replaced
            else f"They are left out; the format {_WITH_FINGERPRINTS} still has them."
        )
        videos = many(len(self._replaced), "video")
        return [f"The labels of {videos} are for a file that has since been replaced: {names}. {outcome}"]
