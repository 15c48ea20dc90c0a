"""The Export page's choices as the command that makes the same files."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Mapping
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection


def export_command(
    project: Project, name: str, selection: Selection, options: Mapping[str, Any]
) -> str | None:
    """Return a command that works from any folder, and writes into a new folder of the project's `exports`.

    It is None on Windows if a name has signs in it, since no quoting is safe in both of its shells.
    """
    settings: list[tuple[str, Any]] = [
        ("project", project.root),
        ("layer", project.for_annotator and project.layer_name),
        *((kind.removesuffix("s"), value) for kind, values in asdict(selection).items() for value in values),
        *((key, "{}x{}".format(*value) if key == "size" else value) for key, value in options.items()),
        ("out", _new_folder(project, name)),
    ]
    flags = [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in settings
        if value
    ]
    # The environment that runs this server need not be on the terminal's path.
    program = shutil.which("vvad", path=sysconfig.get_path("scripts")) or "vvad"
    words = [program, "export", "--format", name, *flags]
    if os.name != "nt":
        return shlex.join(words)
    return None if re.search(r"[^\w .:\\/=+-]", "".join(words)) else subprocess.list2cmdline(words)


def _new_folder(project: Project, name: str) -> Path:
    folders = (project.root / "exports" / (name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())
