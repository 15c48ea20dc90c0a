"""A project: a folder with a database, uploads, backups and a cache that may be deleted."""

import getpass
import json
from copy import copy
from fractions import Fraction
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

from dashboard.workflows.project.database import is_read_only, open_store, scratch_folder
from dashboard.workflows.project.upgrading import upgrade_videos
from dashboard.workflows.video_files import is_project
from db.models import REFERENCE_LAYER, Video, VideoLayout
from db.queries import team
from db.queries.catalogue import VideoFile
from db.queries.rows import get_video, project_key
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.features.cache import FeatureCache
from vvad.timeline import FrameClock
from vvad.video.fingerprint import KnownFile
from vvad.video.indexed import IndexedVideo
from vvad.video.playback import is_playable
from vvad.video.source import Source
from vvad.wording import REFERENCE


class Project:
    """A project's folder and database, opened on the reference layer. The workflows take it first.

    Parameters
    ----------
    root : path
        The project's folder.
    create : bool, default True
        Whether to start a project if the folder holds none. Otherwise that raises `BadFileError`.
    database : str, optional
        The URL of a PostgreSQL database to keep the project in. The folder remembers it, less any password.

    Attributes
    ----------
    root, media, backups, cache : Path
        The folder, and its parts for uploads, for backups, and for what can be made again.
    store : Store
        The database.
    layer, layer_name : int and str
        The layer whose labels are read and written. `on_layer` gives another.
    """

    def __init__(
        self, root: str | PathLike[str], *, create: bool = True, database: str | None = None
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        self.media = self.root / "media"
        self.backups = self.root / "backups"
        if not create and not (database or is_project(self.root)):
            raise BadFileError(
                Path(root),
                "no project here yet; start one with “vvad add” or “vvad serve”, or pass --project",
            )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadFileError(Path(root), f"cannot make a project folder here ({error.strerror})") from error
        self.cache = (scratch_folder() if is_read_only(self.root) else self.root) / "cache"
        self.store = open_store(self.root, self.backups, database)
        self.layer, self.layer_name = REFERENCE_LAYER, REFERENCE
        self._views: dict[int, Self] = {}
        upgrade_videos(self)

    @cached_property
    def key(self) -> str:
        """Return the random key by which a browser tells this project's unsent edits from another's."""
        with self.store.read() as session:
            return project_key(session)

    @cached_property
    def author(self) -> str:
        """Return the name with which edits are signed, which is the login name."""
        try:
            return getpass.getuser()
        except KeyError, OSError:  # A container's user may have no name.
            return "local"

    @property
    def for_annotator(self) -> bool:
        """Say whether this is a view of an annotator's layer, and not of the reference."""
        return self.layer != REFERENCE_LAYER

    def on_layer(self, name: str | None) -> Self:
        """Return the same project, reading and writing the labels of the layer with this name.

        Without a name, the layer stays as it is.
        """
        if not name or name == self.layer_name:
            return self
        with self.store.read() as session:
            layer = team.layer_named(session, name)
        view = copy(self)
        view.layer, view.layer_name = layer.id, layer.name
        return view

    def seen_by(self, layer: int) -> Self:
        """Return the project as the owner, or the annotator, of the layer with this id has it.

        Its key differs for each, so that unsent edits never change hands.
        """
        if layer == REFERENCE_LAYER:
            return self
        if layer not in self._views:
            with self.store.read() as session:
                view = self.on_layer(team.get_layer(session, layer).name)
            view.author, view.key = view.layer_name, f"{self.key}-{layer}"
            self._views[layer] = view
        return self._views[layer]

    def setting(self, name: str) -> Any:
        """Return a value from the project's `settings.json`, or None if it is not set."""
        return self._settings().get(name)

    def set_setting(self, name: str, value: Any) -> None:
        """Store a value in the project's `settings.json`, and keep the others."""
        with replacing(self.root / "settings.json") as draft:
            draft.write_text(json.dumps(self._settings() | {name: value}, indent=1), encoding="utf-8")

    def _settings(self) -> dict[str, object]:
        path = self.root / "settings.json"
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except ValueError, TypeError:
            raise BadFileError(path, "not valid settings; delete it to go back to the defaults") from None

    def stored_path(self, path: Path) -> Path:
        """Return a path as the database holds it: relative if it is within the project, so that this can move."""
        return path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def video_cache(self, video: Video | VideoFile) -> Path:
        """Return the folder for a video's playback copy and suggestions."""
        return self.cache / "videos" / f"{video.id}-{video.fingerprint}"

    def cache_of(self, video_id: int) -> Path:
        """Return the `video_cache` of the video with this id. Work that changes the playback copy holds it."""
        with self.store.read() as session:
            return self.video_cache(get_video(session, video_id))

    def playback(self, video: Video, frames: int | None = None) -> Path:
        """Return the path of the copy of the video's first `frames`, by default all that are prepared.

        Its waveform lies beside it.
        """
        return self.video_cache(video) / f"playback-{frames or video.frame_count}.mp4"

    def playable(self, video: Video) -> bool:
        """Say whether the video's playback copy and waveform are there and whole. The row's session must be open."""
        has_sound = (video.layout or {}).get("has_sound", False)
        return video.frame_count > 0 and is_playable(
            self.playback(video), video.duration, has_sound=has_sound
        )

    def features(self, video: Video) -> FeatureCache:
        """Return the cache of the features that were measured on a video."""
        return FeatureCache(self.cache / "features" / video.fingerprint, self.file_of(video))

    def indexed(self, video: Video) -> IndexedVideo:
        """Return the video with its frame clock, ready to decode. The row's session must be open."""
        return indexed_of(video, self.root / video.path)

    def file_of(self, video: Video | VideoFile) -> KnownFile:
        """Return the video's file as it was when it was added."""
        return KnownFile(self.root / video.path, video.size, video.modified_ns, video.fingerprint)

    def check_source(self, video: Video) -> Path:
        """Return the path of the video's file, or raise `BadFileError` if that is gone or has changed."""
        self.file_of(video).check()
        return self.root / video.path


def clock_of(video: Video) -> FrameClock:
    """Return the frame clock of a video's row, or raise `BadFileError` if it is not prepared yet."""
    if video.ticks is None or video.tick_seconds is None:
        raise BadFileError(video.name, "it is not prepared yet")
    return FrameClock(video.ticks, Fraction(video.tick_seconds))


def indexed_of(video: Video, path: Path) -> IndexedVideo:
    """Return the video of this row, whose session must be open, with its file at `path`."""
    layout = video.layout or {}
    source = Source.from_json(path, {k: v for k, v in layout.items() if k not in {"chunk_starts", "origin"}})
    return IndexedVideo(
        source, clock_of(video), tuple(layout["chunk_starts"]), layout["origin"], video.fingerprint
    )


def store_index(video: Video, indexed: IndexedVideo) -> None:
    """Write a video's layout and frame clock into its row, from which `indexed_of` reads them."""
    layout = indexed.source.to_json() | {"chunk_starts": indexed.chunk_starts, "origin": indexed.origin}
    video.layout = cast(VideoLayout, layout)
    video.ticks, video.tick_seconds = indexed.clock.ticks, str(indexed.clock.base)
    video.frame_count, video.duration = len(indexed.clock), indexed.clock.duration
