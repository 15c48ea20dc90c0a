"""Training the encoders of `lips` afresh, from videos with labels beside them and a teacher's scores for the rest."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.add import add
from dashboard.workflows.importing import import_files
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.project import Project
from dashboard.workflows.project.imported_scores import scores_for_stretches
from dashboard.workflows.project.tracked_videos import tracked_videos
from dashboard.workflows.work import Work
from vvad.errors import BadFileError
from vvad.extras import require_torch
from vvad.faces.detector_loading import face_model
from vvad.features.steady import RoomyCrops
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.tables import candidate_headers
from vvad.networks.examples import Example
from vvad.samples import LabelledStretch, groups_of, samples_of, stretches_of, with_features
from vvad.video.pictures import Image

MOST_STEPS = 300_000
"""Over three hours of faces, which take 3 GB in each worker."""


class _Lesson(NamedTuple):
    """A stretch without its context: the crops, the labels, and a row of scores for each teacher."""

    stretch: LabelledStretch
    pictures: Image
    truth: NDArray[np.int8]
    teachers: NDArray[np.float32]


def pretrain(
    work: Work, paths: Sequence[str | Path], teacher: Path | None, out: Path, *, batches: int, seed: int = 0
) -> int:
    """Train the encoders into the folder `out`, and return the number of videos that they were trained on.

    `teacher` is a score table for the videos without labels. Faces are tracked by both detectors if YuNet is at hand.
    """
    require_torch("Pretraining")
    from vvad.networks import training

    columns, lessons = _score_columns(teacher) if teacher else [], list[_Lesson]()
    with TemporaryDirectory(prefix="vvad-") as scratch:
        for cascades in (True, False) if face_model() else (True,):
            project = Project(Path(scratch, str(cascades)))
            add(project, work, paths, cascades=cascades)
            for column in columns:
                import_files(project, work, [str(teacher)], Choices(name=column, score_column=column))
            lessons += _lessons(project, work, columns)
            project.store.close()
    lessons = [
        lesson for lesson in lessons if (lesson.truth >= 0).any() or np.isfinite(lesson.teachers).any()
    ]
    grouped = list(zip(lessons, groups_of([lesson.stretch for lesson in lessons]).tolist(), strict=True))
    examples = [
        Example.of(lesson.pictures, lesson.truth, lesson.teachers, group) for lesson, group in grouped
    ]
    videos = {lesson.stretch.video.fingerprint: group for lesson, group in grouped}
    stage = work.begin("Training the encoders")
    training.pretrain(examples, videos, out, batches=batches, seed=seed, run=work.map, report=stage.report)
    return len(videos)


def _score_columns(teacher: Path) -> list[str]:
    """Return the titles of the teacher's columns that start with "score"."""
    headers = (
        [t.strip().lower() for t in header.titles] for header in candidate_headers(Document(teacher, 1024))
    )
    if columns := next(
        (
            score_titles
            for titles in headers
            if (score_titles := [t for t in titles if t.startswith("score")])
        ),
        None,
    ):
        return columns
    raise BadFileError(teacher, "it has no column whose name starts with “score”")


def _lessons(project: Project, work: Work, teachers: list[str]) -> Iterator[_Lesson]:
    kind = RoomyCrops()
    with project.store.read() as session:
        stretches = stretches_of(tracked_videos(project, session))
        if sum(len(stretch.step_times) for stretch in stretches) > MOST_STEPS:
            limit = f"pretraining takes at most {MOST_STEPS // 1500} minutes of faces"
            raise BadFileError(stretches[0].listing.dataset, limit)
        stretches = with_features(stretches, [kind], work)
        taught = [list(scores_for_stretches(session, name, stretches)) for name in teachers]
    for stretch, sample, *rows in zip(
        stretches, samples_of(stretches, [kind], repeat(0)), *taught, strict=True
    ):
        inner = stretch.inner_steps
        scores = [row[stretch.step_frames[inner] - stretch.start] for row in rows] or [
            np.full(inner.sum(), np.nan)
        ]
        yield _Lesson(
            stretch, sample.features[kind.name]["pictures"][inner], sample.truth[inner], np.array(scores)
        )
