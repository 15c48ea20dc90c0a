"""The Export page's choices as the command that makes the same files."""

import os
import re
import shlex
import subprocess
from dataclasses import asdict
from typing import Any

from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection


def export_command(project: Project, name: str, selection: Selection, options: dict[str, Any]) -> str | None:
    """None on Windows if a name has signs in it, since no quoting is safe in both of its shells."""
    given: list[tuple[str, Any]] = [
        ("project", project.root),
        ("layer", project.for_annotator and project.layer_name),
        *((kind.removesuffix("s"), value) for kind, values in asdict(selection).items() for value in values),
        *((key, "{}x{}".format(*value) if key == "size" else value) for key, value in options.items()),
    ]
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in given if value]
    words = ["vvad", "export", "--format", name, *flags, "--out", "dataset"]
    if os.name != "nt":
        return shlex.join(words)
    return None if re.search(r"[^\w .:\\/=+-]", "".join(words)) else subprocess.list2cmdline(words)
