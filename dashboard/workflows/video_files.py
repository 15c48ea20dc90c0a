"""The video files under the paths that a user gives, and their names."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dashboard.workflows.work import Work
from vvad.errors import BadFileError, printable
from vvad.formats import grid, registry
from vvad.video.container import looks_like_video
from vvad.wording import many

DATABASE = "workbench.sqlite"
DATABASE_URL = "database.url"
"""Either of these files makes a folder a project."""

_COMPANIONS = {
    grid.SUFFIX,
    *registry.SUFFIXES,
    ".md",
    ".uem",
    ".pdf",
    ".wav",
    ".mp3",
    ".flac",
    ".jpg",
    ".jpeg",
    ".png",
}
"""The endings of files that often lie among videos, and that nobody takes for one."""
_MOST_ENDINGS = 8


@dataclass(frozen=True)
class VideoLocation:
    """Where a video file lies, and the folder under which it was come upon."""

    root: Path
    """The folder that was given, or the one that holds the file that was."""
    path: Path

    @property
    def within_root(self) -> Path:
        """Return the file's path relative to the root."""
        return self.path.relative_to(self.root)

    def names(self) -> Iterator[str]:
        """Yield the names that the video may take: its path under the root, and then ever longer ones."""
        for above in (self.root, *self.root.parents):
            yield printable(self.path.relative_to(above).as_posix())

    def unique_name(self, taken: set[str]) -> str:
        """Return the first of its names that is not taken, and add it to `taken`."""
        name = next((name for name in self.names() if name not in taken), printable(self.path.as_posix()))
        taken.add(name)
        return name


def is_project(folder: Path) -> bool:
    """Say whether the folder holds a project's database, or the address of one."""
    return (folder / DATABASE).exists() or (folder / DATABASE_URL).exists()


def is_searched(folder: Path) -> bool:
    """Say whether a search for videos goes into this subfolder. A project's cache is full of playback copies."""
    cache = folder.name == "cache" and is_project(folder.parent)
    return not (folder.name.startswith(".") or folder.name == "__MACOSX" or cache or is_project(folder))


def find_videos(paths: Iterable[Path], work: Work) -> list[VideoLocation]:
    """Return the video files under the paths, each once and in order of name within a folder.

    A path that yields nothing is reported to `work`.
    """
    by_path: dict[Path, VideoLocation] = {}
    for named in paths:
        path = named.expanduser()
        if path.is_dir():
            root = path.resolve()
            files = [VideoLocation(root, file) for file in _walk(root, work)]
            if not files:
                work.problem(str(BadFileError(named, "no video files in this folder")))
        elif path.is_file():
            root = path.absolute().parent.resolve()
            files = [VideoLocation(root, root / path.name)]
        else:
            files = []
            work.problem(str(BadFileError(named, "no such file or folder")))
        for file in files:
            by_path.setdefault(file.path, file)
    return list(by_path.values())


def _walk(root: Path, work: Work) -> list[Path]:
    files, skipped = [], Counter[str]()
    visited = {root}
    for folder, folders, names in os.walk(
        root,
        onerror=lambda error: work.problem(str(BadFileError(error.filename, "cannot read this folder"))),
        followlinks=True,
    ):
        work.check()
        entered = []
        for name in sorted(folders):
            real = Path(folder, name).resolve()
            if real not in visited and is_searched(Path(folder, name)):  # A link may lead in a circle.
                visited.add(real)
                entered.append(name)
        folders[:] = entered
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if looks_like_video(path):
                files.append(path)
            elif path.suffix.lower() not in _COMPANIONS:
                skipped[printable(path.suffix.lower()) or "none"] += 1
    if skipped:
        endings = ", ".join(ending for ending, _ in skipped.most_common(_MOST_ENDINGS))
        work.note(
            f"{printable(root.name)}: {many(skipped.total(), 'file')} skipped as not video "
            f"(endings: {endings}{', …' * (len(skipped) > _MOST_ENDINGS)}). To take such a file, give its own path."
        )
    return sorted(files)
