"""The frames behind the cells of a stored run's confusion matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from db.queries.runs import scored
from db.store import Session
from vvad.evaluation.scoring import clips
from vvad.timeline import UNSCORED


@dataclass(frozen=True, eq=False)
class CountedFrames:
    """A run's parts, end to end. At the level of clips, each frame has its clip's score."""

    parts: pd.DataFrame
    """video_id, video, track, face, and the `shift` from a place in the arrays to a frame of the video."""
    part_of: NDArray[np.intp]
    truth: NDArray[np.int8]
    scores: NDArray[np.floating]

    @classmethod
    def of(cls, session: Session, run: int, level: str) -> Self | None:
        """Load the frames of the run with this id, or return None if all of its videos have left the project."""
        if not (rows := scored(session, run)):
            return None
        stored = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
        truth, scores, counted = (np.concatenate(stored[name]) for name in ("truth", "scores", "counted"))
        lengths = np.array(list(map(len, stored["truth"])))
        part_of = np.repeat(np.arange(len(rows)), lengths)
        if level == "frame":
            truth[~counted] = UNSCORED
        else:
            clip_of, means = clips(truth, scores, part_of, stored["video_id"])
            scores = scores.astype(means.dtype)
            scores[truth != UNSCORED] = means[clip_of]
        parts = pd.DataFrame({name: stored[name] for name in ("video_id", "video", "track", "face")})
        return cls(parts.assign(shift=stored["start"] - (lengths.cumsum() - lengths)), part_of, truth, scores)

    def stretches(self, truth: int, called: int, threshold: float) -> pd.DataFrame:
        """Return the stretches that are labelled `truth` and, at this threshold, `called` so, longest first.

        The columns are video_id, video, track, face, start and stop.
        """
        inside = (self.truth == truth) & ((self.scores >= threshold) == called)
        goes_on = inside[1:] & inside[:-1] & (self.part_of[1:] == self.part_of[:-1])
        starts = np.flatnonzero(inside & ~np.append(False, goes_on))
        stops = np.flatnonzero(inside & ~np.append(goes_on, False)) + 1
        order = np.argsort(starts - stops, kind="stable")
        table = self.parts.iloc[self.part_of[starts[order]]].reset_index(drop=True)
        shift = table.pop("shift")
        return table.assign(start=starts[order] + shift, stop=stops[order] + shift)
