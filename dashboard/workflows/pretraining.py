"""Training the encoders of `lips` afresh, from videos with labels beside them and a teacher's scores for the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from dashboard.workflows.add import add
from dashboard.workflows.corpus import Item, groups_of, items_where, samples_of, with_features
from dashboard.workflows.given import given_for
from dashboard.workflows.importing import import_files
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.project import Project
from dashboard.workflows.work import Stage, Work
from vvad.errors import BadFileError
from vvad.extras import require_torch
from vvad.faces.choice import face_model
from vvad.formats.document import Document
from vvad.formats.tables import candidate_headers
from vvad.lips.examples import Example, RoomyCrops
from vvad.video.pictures import Image

MOST_STEPS = 300_000
"""Over three hours of faces, which take 3 GB in each worker."""

_Seen = tuple[Item, Image, NDArray[np.int8], NDArray[np.float32]]


def pretrain(
    work: Work, paths: Sequence[str | Path], teacher: Path | None, out: Path, *, batches: int, seed: int = 0
) -> int:
    """Faces are tracked by both detectors if YuNet is at hand. Returns the number of videos trained on."""
    require_torch("Pretraining")
    from vvad.lips import fitting

    columns, seen = _score_columns(teacher) if teacher else [], list[_Seen]()
    with TemporaryDirectory(prefix="vvad-") as scratch:
        for cascades in (True, False) if face_model() else (True,):
            project = Project(Path(scratch, str(cascades)))
            add(project, work, paths, cascades=cascades)
            for column in columns:
                import_files(project, work, [str(teacher)], Choices(name=column, score_column=column))
            seen += _faces(project, work, columns)
            project.store.close()
    seen = [own for own in seen if (own[2] >= 0).any() or np.isfinite(own[3]).any()]
    prints = [item.video.fingerprint for item, *_ in seen]
    groups = groups_of([item for item, *_ in seen]).tolist() if seen else []
    examples = [Example.of(*own[1:], group) for own, group in zip(seen, groups, strict=True)]
    videos, stage = dict(zip(prints, groups, strict=True)), Stage("Training the encoders")
    work.stage = stage
    fitting.pretrain(examples, videos, out, batches=batches, seed=seed, run=work.map, report=stage.report)
    return len(videos)


def _score_columns(teacher: Path) -> list[str]:
    headers = (
        [t.strip().lower() for t in header.titles] for header in candidate_headers(Document(teacher, 1024))
    )
    if found := next(
        (own for titles in headers if (own := [t for t in titles if t.startswith("score")])), None
    ):
        return found
    raise BadFileError(teacher, "it has no column whose name starts with “score”")


def _faces(project: Project, work: Work, teachers: list[str]) -> Iterator[_Seen]:
    kind = RoomyCrops()
    with project.store.read() as session:
        items = items_where(project, session)
        if sum(len(item.stretch.step_times) for item in items) > MOST_STEPS:
            raise BadFileError(
                items[0].video.dataset.name,
                f"pretraining takes at most {MOST_STEPS // 1500} minutes of faces",
            )
        items = with_features(project, work, items, [kind])
        taught = [list(given_for(session, name, items)) for name in teachers]
    for index, (item, sample) in enumerate(zip(items, samples_of(project, items, [kind]), strict=True)):
        stretch = item.stretch
        own = (stretch.step_frames >= stretch.start) & (stretch.step_frames < stretch.stop)
        scores = [rows[index][stretch.step_frames[own] - stretch.start] for rows in taught]
        yield (
            item,
            sample.features[kind.name]["pictures"][own],
            sample.truth[own],
            np.array(scores or [np.full(own.sum(), np.nan)]),
        )
