"""What the viewer draws under and over a video. `web/viewer/viewer.js` describes the same shapes."""

from collections.abc import Iterable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from dashboard import colours
from vvad.timeline import Label, runs


class Row(TypedDict):
    """A row under the picture."""

    title: str
    bands: list[tuple[int, int, str, str]]
    """Each has a start, a stop, a colour and a word."""
    curve: list[float | None]
    """It runs from 0 to 1, with a value for each frame."""
    line: float | None
    """A threshold, on the curve's scale."""


class Mouth(TypedDict):
    """The part of the face's box that a method looks at, and the grey level under which it counts a pixel as dark."""

    top: float
    bottom: float
    size: tuple[int, int]
    darkness: float


class Overlays(TypedDict):
    """What is drawn over the picture."""

    marks: dict[str, list[Any]] | None
    """The arrays of a `VideoMarks`, by their names."""
    mouth: Mouth | None


def labels_row(title: str, labels: Iterable[tuple[int, int, Label]]) -> Row:
    """Make a row with a band for each start, stop and label."""
    bands = [(start, stop, colours.LABELS[label], str(label)) for start, stop, label in labels]
    return {"title": title, "bands": bands, "curve": [], "line": None}


def curve_row(
    title: str, start: int, values: NDArray[np.floating], threshold: float | None, top: float = 1
) -> Row:
    """Make a row for values from frame `start` on, drawn from 0 to `top` and coloured by side of the threshold."""
    sides = (
        {} if threshold is None else {Label.SPEAKING: values >= threshold, Label.SILENT: values < threshold}
    )
    row = labels_row(
        title, ((start + a, start + b, label) for label, side in sides.items() for a, b in runs(side))
    )
    scaled = np.clip(values / top, 0, 1).astype(np.float64).round(3).tolist()
    row["curve"] = [None if np.isnan(value) else value for value in scaled]
    row["line"] = None if threshold is None else threshold / top
    return row
