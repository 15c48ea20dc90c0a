"""An evaluation that a project has stored, with the way from its figures back to the videos."""

import pandas as pd

from dashboard.workflows.evaluate.counted_frames import CountedFrames
from dashboard.workflows.project import Project
from db.models import Run
from db.queries import runs as stored
from vvad.evaluation.tables import Evaluation
from vvad.results import Level


class Comparison(Evaluation):
    """The runs that were made together, counted at one level."""

    def __init__(self, project: Project, runs: list[Run], level: Level) -> None:
        super().__init__({run.method: run.results for run in runs}, runs[0].protocol, level)
        self.project, self.runs = project, runs
        self._frames: dict[str, CountedFrames | None] = {}

    @classmethod
    def load(cls, project: Project, key: str, level: Level) -> Comparison:
        """Read the runs that share this key."""
        with project.store.read() as session:
            return cls(project, stored.runs_of(session, key), level)

    def stretches_in(self, method: str, truth: int, called: int, threshold: float) -> pd.DataFrame:
        """Return the stretches behind one cell of a method's confusion matrix, longest first.

        `truth` and `called` are 1 for speaking and 0 for silent.
        """
        if method not in self._frames:
            with self.project.store.read() as session:
                self._frames[method] = CountedFrames.of(session, self.run_of(method).id, self.level)
        frames = self._frames[method]
        return frames.stretches(truth, called, threshold) if frames else pd.DataFrame()

    def faces(self) -> dict[tuple[int, int], tuple[str, int]]:
        """Return the video's name and the face's number for each scored face, by video id and track id."""
        with self.project.store.read() as session:
            return stored.faces(session, self.runs[0].id)

    def run_of(self, method: str) -> Run:
        """Return the stored run of the method with this name."""
        return next(run for run in self.runs if run.method == method)
