"""From a video to who speaks when, in one call."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vvad.errors import BadArgumentError
from vvad.faces.detector_loading import face_model
from vvad.faces.embedder_loading import person_model
from vvad.formats import scores_csv
from vvad.methods import registry
from vvad.methods.decisions import segments_from_scores
from vvad.methods.method import Method
from vvad.people.grouping import group_tracks
from vvad.timeline import Label
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve
from vvad.video.fingerprint import KnownFile
from vvad.video.from_frames import write_frames
from vvad.wording import many

_SEGMENT_TYPES = {"person": int, "face": int, "start": float, "end": float, "label": str}


@dataclass(frozen=True, eq=False, repr=False)
class Detection:
    """What a method made of one video.

    Attributes
    ----------
    frames : DataFrame
        A row for each face in each frame, with the columns of the score table that `vvad detect` writes.
    segments : DataFrame
        A row for each speaking or silent segment, in order of time: `person`, `face`, `start` and `end` in seconds,
        and `label`. Pauses under 0.25 s are closed, and then bursts under 0.15 s are dropped.
    """

    frames: pd.DataFrame
    segments: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self._summary()}\n{self.segments!r}"

    def _repr_html_(self) -> str:
        return f"<p>{self._summary()}</p>{self.segments.to_html(max_rows=20)}"

    def _summary(self) -> str:
        speech = self.segments[self.segments["label"] == Label.SPEAKING]
        seconds = (speech["end"] - speech["start"]).sum()
        return f"Detection of {many(self.segments['face'].nunique(), 'face')}, speaking for {seconds:.1f} s in all"


def detect(
    source: str | PathLike[str] | Iterable[ArrayLike],
    method: str | Method = registry.DEFAULT_METHOD,
    *,
    fps: float | None = None,
) -> Detection:
    """Find the faces in a video, group them into people, and say when each is speaking.

    Parameters
    ----------
    source : path, array or iterable of arrays
        A video file, or uint8 RGB frames that are each shaped (height, width, 3).
    method : str or Method, default "lips"
        The name of a method that needs no labels, or any method that is ready to score: one of your own, or one
        from `train` or `load_model`.
    fps : float, optional
        The frames' rate. A file has its own times, and takes none.

    Returns
    -------
    Detection
        Its `frames` and `segments` are DataFrames. Both are empty if no face is found.
    """
    detector = registry.resolve(method)
    if isinstance(method, str) and detector.needs_labels:
        raise BadArgumentError(f"{method} learns from labels. Pass what `train` or `load_model` returns.")
    if isinstance(source, str | PathLike):
        if fps is not None:
            raise BadArgumentError("A video file has its own times, so fps goes with frames only.")
        path = Path(source).expanduser()
        return _detect_in(path, path.name, detector)
    if not isinstance(source, Iterable):
        raise BadArgumentError(f"The source must be a path or RGB frames, and not {type(source).__name__}.")
    with TemporaryDirectory(prefix="vvad-") as scratch:
        write_frames(source, fps, path := Path(scratch, "frames.nut"))
        return _detect_in(path, "frames", detector)


def _detect_in(path: Path, name: str, method: Method) -> Detection:
    file, model = KnownFile.read(path), face_model()
    tracked = TrackedVideo.track(path, model, person_model=person_model(model))
    curves, people = tracked.score(method), group_tracks(tracked.tracks, tracked.portrayals).people
    file.check()
    return Detection(_frames(name, tracked, curves, people), _segments(tracked, curves, people))


def _frames(
    name: str, tracked: TrackedVideo, curves: dict[int, Curve], people: dict[int, int]
) -> pd.DataFrame:
    parts = [
        scores_csv.columns(
            face, people[face], tracked.video.clock, span, curves[face].between(span.start, span.stop)
        )
        for face, spans in tracked.tracks.items()
        for span in spans
    ]
    columns = {
        title: np.concatenate([p[title] for p in parts] or [np.zeros(0)]) for title in scores_csv.COLUMNS[1:]
    }
    return pd.DataFrame({"video": name} | columns)


def _segments(tracked: TrackedVideo, curves: dict[int, Curve], people: dict[int, int]) -> pd.DataFrame:
    edges = tracked.video.clock.edges.round(6)
    rows = [
        (people[face], face, edges[segment.start], edges[segment.stop], str(segment.label))
        for face, curve in curves.items()
        for segment in segments_from_scores(curve, tracked.video.clock)
    ]
    table = pd.DataFrame(rows, columns=list(_SEGMENT_TYPES)).astype(_SEGMENT_TYPES)
    return table.sort_values(["start", "face"], ignore_index=True)
