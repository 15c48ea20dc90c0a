"""A video's portrayals in its cache, in one file for each embedder, so that two models' vectors never meet."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vvad.atomic import replacing
from vvad.faces.embedder_loading import COLOURS
from vvad.faces.portrayal import Portrayal
from vvad.npz_files import UNREADABLE

Presence = Mapping[int, list[tuple[int, int]]]
"""By track, the ranges of frames in which it is in view."""


def portrayal_file(folder: Path, tag: str) -> Path:
    """Return the file in a video's cache for the embedder with this tag."""
    return folder / "portrayals" / f"{tag}.npz"


def latest_embedder(folder: Path) -> str | None:
    """Return the tag of the embedder that last portrayed the faces in a video's cache, or None if none has."""
    files = [file for file in folder.glob("portrayals/[!.]*.npz") if file.stem != COLOURS]
    return max(files, key=lambda file: file.stat().st_mtime_ns).stem if files else None


def save_portrayals(path: Path, tracks: Presence, portrayals: Mapping[int, Portrayal]) -> None:
    """Write the portrayals of these tracks. A track without one is noted too, so that it is not tried again."""
    portrayed = [track for track in tracks if track in portrayals]
    with replacing(path) as draft:
        np.savez(
            draft,
            extents=np.array([_extent(track, present) for track, present in tracks.items()], np.int64),
            tracks=np.array(portrayed, np.int64),
            portraits=np.array([portrayals[track].portraits for track in portrayed], np.int64),
            palettes=np.array([portrayals[track].palette for track in portrayed], np.float32),
            clarities=np.array([portrayals[track].clarity for track in portrayed], np.float64),
            embeddings=np.array([portrayals[track].embedding for track in portrayed], np.float32),
        )


def load_portrayals(path: Path, tracks: Presence) -> dict[int, Portrayal | None]:
    """Return what the file has on these tracks, with None for one that could not be portrayed.

    A track that has since been split or merged is left out, and a missing or damaged file has nothing.
    """
    try:
        with path.open("rb") as file, np.load(file) as saved:
            extents = set(map(tuple, saved["extents"].tolist()))
            portraits, clarities = saved["portraits"].tolist(), saved["clarities"].tolist()
            rows = map(Portrayal, portraits, saved["palettes"], saved["embeddings"], clarities, strict=True)
            portrayals = dict(zip(saved["tracks"].tolist(), rows, strict=True))
    except UNREADABLE:
        return {}
    return {t: portrayals.get(t) for t, present in tracks.items() if _extent(t, present) in extents}


def _extent(track: int, present: list[tuple[int, int]]) -> tuple[int, int, int, int]:
    starts, stops = [start for start, _ in present], [stop for _, stop in present]
    return track, min(starts, default=0), max(stops, default=0), sum(stops) - sum(starts)
