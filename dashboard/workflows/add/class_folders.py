"""Telling folders that sort clips into speaking and silent from folders that only happen to have such a name."""

import re
from collections.abc import Collection
from pathlib import Path

from dashboard.workflows.video_files import is_searched
from vvad.timeline import Label
from vvad.video.container import SUFFIXES

CLASSES = {
    "speaking": Label.SPEAKING,
    "silent": Label.SILENT,
    "notspeaking": Label.SILENT,
    "nonspeaking": Label.SILENT,
}


def folder_word(folder: Path) -> str:
    """Return the folder's name without capitals, spaces, hyphens and underscores."""
    return re.sub(r"[-_ ]", "", folder.name.casefold())


def named_for_a_class(path: Path, root: Path) -> Path | None:
    """Return the nearest folder that has a class's name, from the video's own up to its dataset's."""
    for folder in path.parents:
        if folder_word(folder) in CLASSES:
            return folder
        if folder == root or not folder.is_relative_to(root):
            break
    return None


class ClassFolders:
    """Tells the label that a folder gives its clips, and looks at each folder's neighbours only once.

    `named_paths` are the paths that the user named.
    """

    def __init__(self, named_paths: Collection[Path] = ()) -> None:
        self._named_paths = named_paths
        self._beside: dict[Path, set[Label | None]] = {}

    def label(self, path: Path, root: Path) -> Label | None:
        """Return the label that its folder gives to a video, in a dataset with this root.

        Folders for both classes must lie side by side. One class is enough only if nothing else lies beside it,
        and the whole folder was added.
        """
        if (folder := named_for_a_class(path, root)) is None:
            return None
        if folder.parent not in self._beside:
            self._beside[folder.parent] = _classes_in(folder.parent)
        label, beside = CLASSES[folder_word(folder)], self._beside[folder.parent]
        added_whole = folder != root or folder in self._named_paths
        return (
            label if beside >= {Label.SPEAKING, Label.SILENT} or (beside == {label} and added_whole) else None
        )


def _classes_in(parent: Path) -> set[Label | None]:
    """Return the labels that the subfolders are named for.

    None stands for any other folder, and for a video that lies loose.
    """
    try:
        entries = [entry for entry in parent.iterdir() if not entry.name.startswith(".")]
        folders = {
            CLASSES.get(folder_word(entry)) for entry in entries if entry.is_dir() and is_searched(entry)
        }
    except OSError:
        return {None}
    return folders | {None for entry in entries if entry.suffix.lower() in SUFFIXES}
