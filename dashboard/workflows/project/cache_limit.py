"""Keeping the cache within its limit, by deleting what was used longest ago. All of it can be made again."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from dashboard.workflows.project import Project

DEFAULT_GIGABYTES = 50.0

_IN_USE_SECONDS = 1800


def cache_limit(project: Project) -> float:
    """Return the size to which the cache is trimmed, in gigabytes."""
    return project.setting("cache_gigabytes") or DEFAULT_GIGABYTES


def cache_use(project: Project) -> float | None:
    """Return the cache's size in gigabytes when it was last trimmed, or None if it never was."""
    try:
        return float((project.cache / "use").read_text())
    except OSError, ValueError:
        return None


def trim_cache(project: Project, *, in_use_seconds: float = _IN_USE_SECONDS) -> float:
    """Delete what was used longest ago until the cache is within its limit, and return the gigabytes that are left.

    What was used in the last `in_use_seconds` stays, even if that is over the limit.
    """
    units = []
    for unit in project.cache.glob("*/*"):
        with suppress(FileNotFoundError):
            units.append((unit.stat().st_mtime, _size(unit) / 1e9, unit))
    total, limit = sum(size for _, size, _ in units), cache_limit(project)
    for _, size, unit in sorted(units):
        with suppress(OSError):
            # Chunks belong to a video that is still being prepared.
            if (
                total > limit
                and time.time() - unit.stat().st_mtime >= in_use_seconds
                and not (unit / "chunks").exists()
            ):
                shutil.rmtree(unit) if unit.is_dir() else unit.unlink()
                total -= size
    with suppress(FileNotFoundError):
        (project.cache / "use").write_text(f"{max(total, 0):.6f}")
    return total


def keep_newest(parent: Path, count: int) -> None:
    """Delete all of a cache folder's subfolders but the `count` that were changed last."""
    for folder in sorted(parent.glob("*"), key=lambda folder: folder.stat().st_mtime)[:-count]:
        shutil.rmtree(folder, ignore_errors=True)


def _size(path: Path | os.DirEntry[str]) -> int:
    if not path.is_dir():
        return path.stat().st_size
    with os.scandir(os.fspath(path)) as entries:
        return sum(map(_size, entries))
