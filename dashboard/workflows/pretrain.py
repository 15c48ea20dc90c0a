"""Training the encoders of `lips`, from videos' labels, from their sound, and from a teacher's scores."""

from collections.abc import Hashable, Iterator, Sequence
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
from db.queries.catalogue import video_files
from db.queries.filters import READY, tracks_in
from db.queries.lanes import presence
from db.store import Session
from vvad.errors import BadFileError
from vvad.extras import require_torch
from vvad.faces.detector_loading import face_model
from vvad.faces.embedder_loading import embedder_tag, person_model
from vvad.faces.portrayal_files import load_portrayals, portrayal_file
from vvad.features.steady import RoomyCrops
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.tables import candidate_headers
from vvad.groups import group_numbers
from vvad.methods.lips_and_sound import LipsAndSound
from vvad.networks.encoders import Encoders
from vvad.networks.examples import Example, Hearing
from vvad.people.recognising import Likeness, likeness_of, who_may_recur
from vvad.samples import LabelledStretch, by_piece, samples_of, stretches_of, with_features
from vvad.sound_targets import hearings_of
from vvad.video.pictures import Image

MOST_STEPS = 300_000
"""Over three hours of faces, which take 3 GB in each worker."""


class _Lesson(NamedTuple):
    """A stretch without its context: the crops, the labels, a row of scores for each teacher, and the sound."""

    stretch: LabelledStretch
    pictures: Image
    truth: NDArray[np.int8]
    teachers: NDArray[np.float32]
    hearing: Hearing | None
    likeness: Likeness | None


def pretrain(
    work: Work,
    paths: Sequence[str | Path],
    teacher: Path | None,
    out: Path,
    *,
    batches: int,
    seed: int = 0,
    start: Encoders | None = None,
) -> int:
    """Train the encoders into the folder `out`, and return the number of videos that they were trained on.

    `teacher` is a score table for what neither labels nor sound tell. To train afresh, faces are tracked by both
    detectors if YuNet is at hand. To adapt the encoders in `start`, they are tracked by the one in use.
    """
    require_torch("Pretraining")
    from vvad.networks import training

    columns, lessons, yunet = _score_columns(teacher) if teacher else [], list[_Lesson](), face_model()
    with TemporaryDirectory(prefix="vvad-") as scratch:
        for cascades in (False, True) if yunet and not start else (not yunet,):
            project = Project(Path(scratch, str(cascades)))
            add(project, work, paths, cascades=cascades)
            for column in columns:
                import_files(project, work, [str(teacher)], Choices(name=column, score_column=column))
            lessons += _lessons(project, work, columns, None if lessons else person_model(yunet))
            project.store.close()
    examples, videos = _examples(lessons)
    stage = work.begin("Training the encoders")
    training.pretrain(
        examples, videos, out, batches=batches, seed=seed, start=start, run=work.map, report=stage.report
    )
    return len(videos)


def _examples(lessons: list[_Lesson]) -> tuple[list[Example], dict[str, int]]:
    """Return the examples that have any target, and the group of each of their videos, by fingerprint."""
    examples, videos = [], {}
    for lesson, group in zip(lessons, _groups(lessons), strict=True):
        example = Example.of(lesson.pictures, lesson.truth, lesson.teachers, group, lesson.hearing)
        if np.isfinite(example.targets).any():
            examples.append(example)
            videos[lesson.stretch.video.fingerprint] = group
    return examples, videos


def _groups(lessons: list[_Lesson]) -> list[int]:
    """Give one number to the lessons that share a video, a speaker's name, or a face that may be one person's."""
    links: list[tuple[str, Hashable]] = [
        (lesson.stretch.video.fingerprint, lesson.stretch.speaker) for lesson in lessons
    ]
    if seen := [lesson for lesson in lessons if lesson.likeness is not None]:
        people = who_may_recur(np.array([lesson.likeness for lesson in seen])).tolist()
        links += [(lesson.stretch.video.fingerprint, n) for lesson, n in zip(seen, people, strict=True)]
    return group_numbers(*zip(*links, strict=True))[: len(lessons)].tolist() if links else []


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


def _lessons(project: Project, work: Work, teachers: list[str], embedder: Path | None) -> Iterator[_Lesson]:
    kind = RoomyCrops()
    with project.store.read() as session:
        stretches = stretches_of(tracked_videos(project, session))
        if sum(len(stretch.step_times) for stretch in stretches) > MOST_STEPS:
            limit = f"pretraining takes at most {MOST_STEPS // 1500} minutes of faces"
            raise BadFileError(stretches[0].listing.dataset, limit)
        stretches = with_features(stretches, [kind], work)
        taught = [list(scores_for_stretches(session, name, stretches)) for name in teachers]
        likenesses = _likenesses(project, session, embedder) if embedder else {}
    pieces, hearings, method = by_piece(stretches), [], LipsAndSound()
    stage = work.begin("Listening", len(pieces))
    for of_piece in work.map(hearings_of, zip(pieces, repeat(method))):
        hearings += of_piece
        stage.count_one()
    samples = samples_of(stretches, [kind], repeat(0))
    for stretch, sample, hearing, *rows in zip(stretches, samples, hearings, *taught, strict=True):
        inner = stretch.inner_steps
        scores = [row[stretch.step_frames[inner] - stretch.start] for row in rows] or [
            np.full(inner.sum(), np.nan)
        ]
        pictures, likeness = sample.features[kind.name]["pictures"][inner], likenesses.get(stretch.track)
        yield _Lesson(stretch, pictures, sample.truth[inner], np.array(scores), hearing, likeness)


def _likenesses(project: Project, session: Session, embedder: Path) -> dict[int, Likeness | None]:
    likenesses: dict[int, Likeness | None] = {}
    for video in video_files(session, READY):
        file = portrayal_file(project.video_cache(video), embedder_tag(embedder))
        portrayals = load_portrayals(file, presence(session, tracks_in(video.id)))
        likenesses |= {track: likeness_of([seen]) for track, seen in portrayals.items()}
    return likenesses
