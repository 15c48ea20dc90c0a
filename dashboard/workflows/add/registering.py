"""Giving the files that are being added their rows: new, unchanged, moved or replaced."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from dashboard.workflows.add.relinking import Links, Sighting, link
from dashboard.workflows.add.sidecars import Sidecars
from dashboard.workflows.project import Project
from dashboard.workflows.project.file_problems import record_file_problems
from dashboard.workflows.video_files import VideoLocation
from dashboard.workflows.work import Work
from db.models import Dataset, Video, VideoState
from db.queries.catalogue import VideoFile, has_videos, video_files, video_ids
from db.queries.filters import NOT_REPLACED, among_videos, in_datasets, is_video
from db.queries.rows import dataset_at, dataset_rows, free_names, get_video, save
from db.queries.user_work import HOLDS_WORK, WORKED_ON, delete_empty_datasets, delete_videos
from db.store import Session
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.video.fingerprint import KnownFile
from vvad.wording import many

_SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}
_BATCH = 200


def register(
    project: Project, files: list[VideoLocation], work: Work, sidecars: Sidecars, *, synthetic: bool = False
) -> list[int]:
    """Give each file its video, new or known, and return their ids.

    A file whose size and date are as recorded is not read.
    """
    sightings = list(_sight_files(project, files, work))
    with work.holding(project.cache):  # A command and the server may be adding the same files.
        with project.store.read() as session:
            videos, worked_on = video_files(session), set(video_ids(session, WORKED_ON))
            roots = {dataset.id: project.root / dataset.root for dataset in dataset_rows(session)}
        links = link(sightings, videos, lambda video: bool(project.file_of(video).problem()), worked_on)
        names = {video.name for video in videos}
        new = _Registrar(project, work, sidecars, names, roots, synthetic=synthetic).carry_out(links)
    for video, copy in links.stranded:
        work.note(
            f"{video.name} has lost its file, and {copy.name} is a copy of it. Both have been worked on, so both "
            "are kept: remove the one that you do not want, and add the folder again."
        )
    ids = [*(video.id for video in links.unchanged), *(video.id for video, _ in links.moved), *new]
    _report_gone_files(project, work, {file.root for file in files})
    return ids


def _sight_files(project: Project, files: list[VideoLocation], work: Work) -> Iterator[Sighting]:
    stage = work.begin("Looking at files", len(files))
    with project.store.read() as session:
        known = {video.path: video for video in video_files(session, NOT_REPLACED)}
    for location in files:
        work.check()
        stage.count_one()
        stored = project.stored_path(location.path)
        file = project.file_of(known[stored]) if stored in known else None
        try:
            yield Sighting(
                location, file if file and not file.problem() else KnownFile.read(location.path), stored
            )
        except BadFileError as error:
            work.problem(str(error))


def _report_gone_files(project: Project, work: Work, roots: set[Path]) -> None:
    """Record which files have gone from the folders that were added, or have come back to them."""
    with project.store.read() as session:
        datasets = [
            dataset.name
            for dataset in dataset_rows(session)
            if any(
                root.is_relative_to(project.root / dataset.root)
                or (project.root / dataset.root).is_relative_to(root)
                for root in roots
            )
        ]
        videos = video_files(session, in_datasets(datasets))
    if gone := record_file_problems(project, videos):
        work.note(f"The file is gone for {many(len(gone), 'video')} added earlier, such as {gone[0].name}.")


class _Registrar:
    """Writes the links, in transactions that are short enough for labelling to go on meanwhile."""

    def __init__(
        self,
        project: Project,
        work: Work,
        sidecars: Sidecars,
        names: set[str],
        roots: dict[int, Path],
        *,
        synthetic: bool,
    ) -> None:
        self._project = project
        self._work = work
        self._sidecars = sidecars
        self._names = names
        self._earlier_roots = roots
        self._synthetic = synthetic
        self._renamed: list[str] = []

    def carry_out(self, links: Links) -> list[int]:
        """Write the links, and return the ids of the new videos."""
        store, new = self._project.store, []
        for stand_ins in self._batches(links.stand_ins):
            with store.write() as session:
                if has_videos(session, among_videos([video.id for video in stand_ins]), WORKED_ON):
                    raise WorkbenchError(
                        "A video was edited just as it was being linked. Add the folder again."
                    )
                self._delete(session, stand_ins)
                delete_empty_datasets(session)
        displaced, moves = {video.id for video in links.displaced}, {v.id: seen for v, seen in links.moved}
        with store.write() as session:  # All at once, since files may have swapped names.
            self._names.difference_update(video.name for video in links.displaced)
            free_names(session, displaced)
            for video in links.displaced:
                if video.id in moves:
                    self._move(session, video, moves[video.id])
                else:
                    self._retire(session, video)
        for batch in self._batches([move for move in links.moved if move[0].id not in displaced]):
            with store.write() as session:
                for video, seen in batch:
                    self._names.discard(video.name)
                    self._move(session, video, seen)
        for sightings in self._batches(links.new):
            with store.write() as session:
                new += [self._insert(session, seen) for seen in sightings]
        with store.write() as session:
            delete_empty_datasets(session)
        if self._renamed:
            more = ", and so on" if len(self._renamed) > 1 else ""
            self._work.note(
                f"{many(len(self._renamed), 'video')} moved or renamed: {self._renamed[0]}{more}."
            )
        return new

    def _batches[T](self, entries: Sequence[T]) -> Iterator[Sequence[T]]:
        for start in range(0, len(entries), _BATCH):
            self._work.check()
            yield entries[start : start + _BATCH]

    def _insert(self, session: Session, seen: Sighting) -> int:
        video = Video(
            name=seen.location.unique_name(self._names),
            dataset=self._dataset_at(session, seen.location.root)
            or self._new_dataset(session, seen.location.root),
            split=_split(seen.location),
            path=seen.stored_path,
            size=seen.file.size,
            modified_ns=seen.file.modified_ns,
            fingerprint=seen.file.fingerprint,
        )
        save(session, video)
        return video.id

    def _move(self, session: Session, earlier: VideoFile, seen: Sighting) -> None:
        """A video takes its name, dataset and split from where its file now lies, as a new one would."""
        video = get_video(session, earlier.id)
        path, root = self._project.root / earlier.path, self._earlier_roots[video.dataset_id]
        old = VideoLocation(root if path.is_relative_to(root) else path.parent, path)
        video.dataset = self._dataset_after(session, video.dataset, old, seen.location)
        new = VideoLocation(self._project.root / video.dataset.root, seen.location.path)
        back = earlier.state == VideoState.REPLACED
        fits = old.within_root == new.within_root or earlier.name in new.names()
        video.name = (
            earlier.name
            if fits and not back and earlier.name not in self._names
            else new.unique_name(self._names)
        )
        self._names.add(video.name)
        resplit = _split(old) != _split(new)
        if resplit:
            video.split = _split(new)
        if resplit or video.name != earlier.name:
            split = f", in {f'the {video.split}' if video.split else 'no'} split" if resplit else ""
            self._renamed.append(f"{earlier.name} is now {video.name}{split}")
        video.path, video.modified_ns, video.problem = (
            seen.stored_path,
            seen.file.modified_ns,
            None,
        )
        video.state = VideoState.PREPARING if back else video.state
        save(session, video)
        self._sidecars.follow(session, video, old.path)

    def _dataset_after(
        self, session: Session, dataset: Dataset, old: VideoLocation, new: VideoLocation
    ) -> Dataset:
        """A dataset follows its folder, if that has moved as a whole and is not another dataset's now."""
        root = self._project.root / dataset.root
        if new.path.is_relative_to(root):
            return dataset
        if any(root.glob("[!.]*")):
            return self._dataset_at(session, new.root) or self._new_dataset(session, new.root)
        tail = old.within_root.parts
        root = new.path.parents[len(tail) - 1] if new.path.parts[-len(tail) :] == tail else new.root
        if other := self._dataset_at(session, root):
            return other
        dataset.root = self._project.stored_path(root)
        return dataset

    def _retire(self, session: Session, earlier: VideoFile) -> None:
        """Set aside a video whose file was replaced. Labels are never carried over to other pictures, nor dropped."""
        if not has_videos(session, is_video(earlier.id), HOLDS_WORK):
            self._delete(session, [earlier])
            return
        video = get_video(session, earlier.id)
        video.name = f"{earlier.name} (replaced, {video.id})"
        video.state, video.problem = VideoState.REPLACED, "another file has taken its place"
        self._names.add(video.name)
        save(session, video)
        self._work.problem(
            f"{earlier.name}: the file has changed. It is added afresh, and the old labels are kept as “{video.name}”"
        )

    def _delete(self, session: Session, videos: Sequence[VideoFile]) -> None:
        delete_videos(session, [video.id for video in videos])
        for video in videos:
            self._names.discard(video.name)
            shutil.rmtree(self._project.video_cache(video), ignore_errors=True)

    def _dataset_at(self, session: Session, root: Path) -> Dataset | None:
        return dataset_at(session, self._project.stored_path(root))

    def _new_dataset(self, session: Session, root: Path) -> Dataset:
        taken, stem = {dataset.name for dataset in dataset_rows(session)}, printable(root.name) or "videos"
        name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem} ({n})") not in taken)
        return Dataset(name=name, root=self._project.stored_path(root), synthetic=self._synthetic)


def _split(location: VideoLocation) -> str | None:
    folders = reversed((location.root.name, *location.within_root.parts[:-1]))
    return next((_SPLITS[name.lower()] for name in folders if name.lower() in _SPLITS), None)
