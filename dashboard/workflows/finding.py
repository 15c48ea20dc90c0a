"""The video files under the paths that a user gives, and their names."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dashboard.workflows.work import Work
from vvad.errors import BadFileError, printable
from vvad.video.container import SUFFIXES

DATABASE = "workbench.sqlite"
DATABASE_URL = "database.url"
"""Either of these files makes a folder a project."""


@dataclass(frozen=True)
class Found:
    root: Path
    """The folder that was given, or the one that holds the file that was."""
    path: Path

    def names(self) -> Iterator[str]:
        """The path under the root, and then longer ones to use if that name is taken."""
        for above in (self.root, *self.root.parents):
            yield printable(self.path.relative_to(above).as_posix())

    def unique_name(self, taken: set[str]) -> str:
        name = next((name for name in self.names() if name not in taken), printable(self.path.as_posix()))
        taken.add(name)
        return name


def is_project(folder: Path) -> bool:
    return (folder / DATABASE).exists() or (folder / DATABASE_URL).exists()


def find_videos(paths: Iterable[Path], work: Work) -> list[Found]:
    """In order of name, each once. A path that yields nothing is reported."""
    found: dict[Path, Found] = {}
    for given in paths:
        path = given.expanduser()
        if path.is_dir():
            root = path.resolve()
            files = [Found(root, file) for file in _walk(root, work)]
            if not files:
                work.problem(str(BadFileError(given, "no video files in this folder")))
        elif path.is_file():
            root = path.absolute().parent.resolve()
            files = [Found(root, root / path.name)]
        else:
            files = []
            work.problem(str(BadFileError(given, "no such file or folder")))
        for file in files:
            found.setdefault(file.path, file)
    return list(found.values())


def _walk(root: Path, work: Work) -> list[Path]:
    files = []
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
            # A project's cache is full of playback copies, and a link may lead in a circle.
            cache = name == "cache" and not {DATABASE, DATABASE_URL}.isdisjoint(names)
            if not (
                name.startswith(".") or name == "__MACOSX" or cache or real in visited or is_project(real)
            ):
                visited.add(real)
                entered.append(name)
        folders[:] = entered
        files += [
            Path(folder, name)
            for name in names
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES
        ]
    return sorted(files)
