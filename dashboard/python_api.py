"""A project as a script or a notebook uses it."""

import logging
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from dashboard.output_files import MODEL, check_output
from dashboard.terminal import showing_progress
from dashboard.workflows import project as foundation
from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.export import Exported, export
from dashboard.workflows.importing import Imported, run_import
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.label.accepting import Accepted, accept, videos_named
from dashboard.workflows.label.unaccepting import undo_accepting
from dashboard.workflows.project.cache_limit import trim_cache
from dashboard.workflows.selection import Selection, records
from dashboard.workflows.train import train
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from db.queries import catalogue
from db.queries.search import VideoSearch
from vvad.errors import BadArgumentError, WorkbenchError, check_choice, check_range
from vvad.evaluation.cross_validation import MOST_SEED
from vvad.evaluation.names import LEVELS
from vvad.formats import segments_csv
from vvad.formats.records import WriteOptions
from vvad.formats.registry import FORMATS, WRITABLE
from vvad.methods import registry
from vvad.methods.method import Method
from vvad.methods.model_file import check_savable, save_model
from vvad.results import Level
from vvad.wording import many

PathName = str | PathLike[str]
Names = str | Sequence[str]

_VIDEO_COLUMNS = ["video", "dataset", "duration", "frames", "faces", "labelled", "problem"]


class Project(foundation.Project):
    """A folder of labelled videos, the same one that the dashboard and the `vvad` command work on.

    Parameters
    ----------
    folder : path
        The project's folder. It is made if it does not exist.
    database : str, optional
        The URL of a PostgreSQL database to keep the project in.
    workers : int, optional
        How many processes do the heavy work. By default there is one for each core. They start when they are first
        needed, and end with `close`, with a `with` block, or with the program.
    """

    def __init__(self, folder: PathName, *, database: str | None = None, workers: int | None = None) -> None:
        if workers is not None:
            check_range("number of workers", workers, 1, 256, whole=True)
        super().__init__(folder, database=database)
        self._workers = Workers(workers)
        weakref.finalize(self._workers, self._workers.backend.close)

    def add(self, paths: PathName | Iterable[PathName], *, sound_track: int | None = None) -> pd.DataFrame:
        """Add videos and track their faces. Labels that lie beside them come too, and adding twice does no harm.

        Parameters
        ----------
        paths : path, or list of paths
            Video files, or folders to search. A file that cannot be used is reported, and the others are added.
        sound_track : int, optional
            The sound track to use, counted from 1. By default it is the one that a player would use.

        Returns
        -------
        DataFrame
            The rows of `videos` for those that are ready.
        """
        with self._working() as work:
            ready = add(self, work, _paths(paths), sound_track=sound_track)
        if work.problems and not ready:
            raise WorkbenchError(work.problems[0])
        return self._videos(set(ready))

    def videos(self) -> pd.DataFrame:
        """List the project's videos.

        Returns
        -------
        DataFrame
            A row for each: `video`, `dataset`, `duration` in seconds, `frames`, `faces`, the share that is
            `labelled`, and any `problem`.
        """
        return self._videos(None)

    def import_labels(self, paths: PathName | Iterable[PathName], **choices: Any) -> Imported:
        """Read labels, boxes or scores from files in any known format. If anything is unclear, nothing is stored.

        Parameters
        ----------
        paths : path, or list of paths
            Files, or folders or zips of them.
        **choices
            What `vvad import` takes as options, such as `video="talk.mp4"`, `face=2`, `tiers={"P1": "person1"}`,
            `words={"talk": "speaking"}`, `gaps_silent=True` or `existing="replace"`. Voices that the lips match to
            people are only shown, in the error, until you pass `accept_matches=True`.

        Returns
        -------
        Imported
            Its `table` counts what happened in each video.
        """
        (chosen,) = _share_out(choices, Choices)
        with self._working() as work:
            return run_import(self, work, _paths(paths), chosen)

    def accept(
        self,
        confidence: float = registry.DEFAULT_CONFIDENCE,
        *,
        method: str = registry.DEFAULT_METHOD,
        datasets: Names = (),
        videos: Names = (),
    ) -> Accepted:
        """Make labels of the suggestions that reach a confidence. No label is overwritten.

        Parameters
        ----------
        confidence : float, default 0.85
            From 0 to 1. That of a segment is its mean score if it is speaking, and 1 less that if it is silent.
        method : str, default "lips"
            The name of the method whose suggestions are taken.
        datasets : str or list of str, optional
            By default all, less the demo once real video has labels.
        videos : str or list of str, optional
            The names of videos, to take only those.

        Returns
        -------
        Accepted
            It counts the `segments` that were accepted, and the `segments_left` for the Review page.
        """
        chosen = videos_named(self, _names(videos), _names(datasets))
        with self._working() as work:
            return accept(
                self,
                work,
                key=uuid4().hex,
                videos=chosen,
                datasets=_names(datasets),
                source=method,
                confidence=confidence,
            )

    def undo_accept(self) -> str:
        """Take back what was accepted last, in all of its videos. Labels that were since changed or reviewed stay.

        Returns
        -------
        str
            A sentence that says what was done.
        """
        with self._working() as work:
            return undo_accepting(self, work)

    def segments(self, **selection: Names) -> pd.DataFrame:
        """Return the labelled segments.

        Parameters
        ----------
        **selection
            Any of `datasets`, `speakers`, `annotators`, `origins` and `labels`, to take only those.

        Returns
        -------
        DataFrame
            A row for each segment, with the columns of the `csv` export. Times are in seconds.
        """
        (chosen,) = _share_out(selection, Selection)
        with self.store.read() as session:
            rows = list(segments_csv.rows(records(self, session, chosen, FORMATS["csv"])))
        return pd.DataFrame(rows, columns=list(segments_csv.COLUMNS))

    def evaluate(
        self,
        methods: registry.MethodChoice,
        *,
        datasets: Names = (),
        protocol: str = "folds",
        test_datasets: Names = (),
        level: Level = "frame",
        collar: float = 0,
        preset: str = registry.DEFAULT_PRESET,
        seed: int = 0,
    ) -> Comparison:
        """Compare methods on the project's labels, and store the run for the Compare page.

        Parameters
        ----------
        methods : list of str or Method, or dict
            Methods' names, names of imported score tables, and methods of your own. A dictionary gives each the name
            that it is listed under.
        datasets : str or list of str, optional
            By default all, less the demo once real video has labels.
        protocol, test_datasets, level, collar, preset, seed
            As for `vvad.evaluation.cross_validate`.

        Returns
        -------
        Comparison
            Its `table` is a DataFrame with a row for each method, the best first.
        """
        check_choice("level", level, LEVELS)
        with self._working() as work:
            runs = evaluate(
                self,
                work,
                methods,
                _names(datasets),
                protocol=protocol,
                test_datasets=_names(test_datasets),
                preset=preset,
                collar=collar,
                seed=seed,
            )
        return Comparison(self, runs, level)

    def train(
        self,
        method: str | Method,
        out: PathName | None = None,
        *,
        datasets: Names = (),
        preset: str = registry.DEFAULT_PRESET,
        seed: int = 0,
    ) -> Method:
        """Fit a method on the project's labels.

        Parameters
        ----------
        method : str or Method
            A method's name, such as "lips-kelm", or a method of your own. The one that you pass is left as it is.
        out : path, optional
            A model file to write. Only a registered method can be saved.
        datasets, preset, seed
            As for `evaluate`.

        Returns
        -------
        Method
            The fitted method, which `vvad.detect` takes.
        """
        check_range("seed", seed, 0, MOST_SEED, whole=True)
        untrained = registry.resolve(method, preset)
        if out is not None:
            name = method if isinstance(method, str) else registry.name_of(method)
            check_savable(name, untrained, Path(out))
            check_output(Path(out).expanduser(), MODEL)
        with self._working() as work:
            trained = train(self, work, untrained, _names(datasets), seed=seed)
        if out is not None:
            save_model(name, trained, Path(out))
        return trained

    def export(self, format: str, folder: PathName, *, overwrite: bool = False, **options: Any) -> Exported:
        """Write the labels in an exchange format.

        Parameters
        ----------
        format : str
            Any that `vvad export` takes, such as "csv", "eaf", "rttm", "ava" or "clips".
        folder : path
            The folder to write into.
        overwrite : bool, default False
            Whether to replace an earlier export.
        **options
            The filters of `segments`, and the format's options, such as `region="lips"` for clips.

        Returns
        -------
        Exported
            Its `files` are the paths that were written, and its `notes` say what was left out.
        """
        check_choice("format", format, WRITABLE)
        offered = [field.name for field in fields(Selection)] + [
            option.name for option in FORMATS[format].options
        ]
        for name in options:
            check_choice(f"{format} option", name, [*offered, "seed"])
        selection, settings = _share_out(options, Selection, WriteOptions)
        with self._working() as work:
            return export(
                self, work, format, Path(folder).expanduser(), selection, settings, overwrite=overwrite
            )

    def close(self) -> None:
        """End the worker processes, and leave all work in the database's own file."""
        self._workers.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        with self.store.read() as session:
            datasets = catalogue.datasets(session, layer=self.layer)
        videos, labelled = sum(d.videos for d in datasets), sum(d.labelled_videos for d in datasets)
        return f"<Project {self.root}: {many(videos, 'video')}, {labelled:,} with labels>"

    @contextmanager
    def _working(self) -> Iterator[Work]:
        tell = logging.getLogger("vvad").warning
        work = Work(self._workers, on_problem=tell, on_note=tell)
        with showing_progress(work):
            yield work
        if self._workers.used:
            trim_cache(self)

    def _videos(self, only: set[int] | None) -> pd.DataFrame:
        with self.store.read() as session:
            rows = [
                (v.name, v.dataset, v.duration, v.frame_count, sum(map(len, v.people)), v.labelled, v.problem)
                for v in catalogue.summaries(session, VideoSearch(), layer=self.layer)
                if only is None or v.id in only
            ]
        return pd.DataFrame(rows, columns=_VIDEO_COLUMNS)


def _paths(paths: PathName | Iterable[PathName]) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _share_out(arguments: dict[str, Any], *kinds: type[Any]) -> list[Any]:
    """Make each dataclass from the keyword arguments that are its fields."""
    owners = {field.name: kind for kind in kinds for field in fields(kind)}
    for name in arguments:
        check_choice("option", name, owners)
    return [
        _validated(
            kind,
            {n: _names(v) if kind is Selection else v for n, v in arguments.items() if owners[n] is kind},
        )
        for kind in kinds
    ]


def _validated[T](kind: type[T], arguments: dict[str, Any]) -> T:
    try:
        return TypeAdapter(list[kind], config={"coerce_numbers_to_str": True}).validate_python([arguments])[0]  # type: ignore[valid-type]
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadArgumentError(f"{fault['loc'][1]}={fault['input']!r}: {fault['msg']}.") from None
