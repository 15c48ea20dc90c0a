"""A project: a folder with a database, uploads, backups and a cache that may be deleted."""

import getpass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from sqlalchemy import select

from dashboard.workflows.finding import DATABASE
from db.models import Identity, Video
from db.store import Store
from vvad.errors import BadFileError
from vvad.features.cache import FeatureCache
from vvad.timeline import FrameClock
from vvad.video.fingerprint import fingerprint
from vvad.video.indexed import IndexedVideo
from vvad.video.source import Source


class Project:
    def __init__(self, root: Path, *, create: bool = True) -> None:
        self.root = root.expanduser().resolve()
        self.media = self.root / "media"
        self.backups = self.root / "backups"
        self.cache = self.root / "cache"
        if not create and not (self.root / DATABASE).exists():
            raise BadFileError(
                root, "no project here yet; start one with “vvad add” or “vvad serve”, or pass --project"
            )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadFileError(root, f"cannot make a project folder here ({error.strerror})") from error
        self.store = Store(self.root / DATABASE, self.backups)

    @cached_property
    def key(self) -> str:
        with self.store.read() as session:
            return session.scalars(select(Identity.key)).one()

    @cached_property
    def author(self) -> str:
        """Edits are signed with the login name."""
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            return "local"

    def stored_path(self, path: Path) -> Path:
        return path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def video_cache(self, video: Video) -> Path:
        return self.cache / "videos" / f"{video.id}-{video.fingerprint}"

    def playback(self, video: Video, frames: int | None = None) -> Path:
        """The copy of the video's first `frames`, by default all that are prepared. Its waveform lies beside it."""
        return self.video_cache(video) / f"playback-{frames or video.frame_count}.mp4"

    def features(self, video: Video) -> FeatureCache:
        return FeatureCache(self.cache / "features" / video.fingerprint)

    def indexed(self, video: Video) -> IndexedVideo:
        """Call it while the row's session is open."""
        layout = dict(video.layout or {})
        starts, origin = layout.pop("chunk_starts"), layout.pop("origin")
        return IndexedVideo(
            Source.from_json(self.root / video.path, layout), clock_of(video), tuple(starts), origin
        )

    def check_source(self, video: Video) -> Path:
        """The video's file, if it is still the one that was added."""
        path = self.root / video.path
        if not path.is_file():
            raise BadFileError(path, "the file is gone; if it has moved, add its new folder to link it again")
        found = path.stat()
        if (found.st_size, found.st_mtime_ns) != (video.size, video.modified_ns) and fingerprint(
            path
        ) != video.fingerprint:
            raise BadFileError(path, "another file has replaced the one that was added")
        return path


def clock_of(video: Video) -> FrameClock:
    if video.ticks is None or video.tick_seconds is None:
        raise BadFileError(video.name, "it is not prepared yet")
    return FrameClock(video.ticks, Fraction(video.tick_seconds))


def store_index(video: Video, indexed: IndexedVideo) -> None:
    video.layout = indexed.source.to_json() | {"chunk_starts": indexed.chunk_starts, "origin": indexed.origin}
    video.ticks, video.tick_seconds = indexed.clock.ticks, str(indexed.clock.base)
    video.frame_count, video.duration = len(indexed.clock), indexed.clock.duration
