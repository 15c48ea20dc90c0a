"""Features on disk, keyed by everything they depend on, so that a change of label extracts nothing again."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vvad.atomic import replacing
from vvad.features.clips import cut_clips
from vvad.features.feature_set import Features, FeatureSet
from vvad.features.stretches import Stretch
from vvad.npz_files import is_intact
from vvad.video.fingerprint import KnownFile
from vvad.video.indexed import IndexedVideo

_SECONDS = "extraction_seconds"
_WARMING_STEPS = 4


def mark_used(folder: Path | str) -> None:
    """Note that a cache folder was used just now. A full cache gives up the folders that were used longest ago."""
    with suppress(OSError):
        os.utime(folder)


@cache
def _warm_up(features: FeatureSet) -> None:
    """So that compiling or loading the kernels is not counted as the method's time."""
    features.measure(features.noise(_WARMING_STEPS))


@dataclass(frozen=True)
class FeatureCache:
    """A folder that keeps one video's features, so that each is measured only once.

    Parameters
    ----------
    folder : Path
        Where the features are stored. It must stand for the video's content, so give each video a folder of its own.
    file : KnownFile, optional
        The video's file. With this, nothing is stored once that file has changed.
    sound_track : int, optional
        The number, from 1, of the track that features of the sound are measured on.
    """

    folder: Path
    file: KnownFile | None = None
    sound_track: int | None = None

    def check_file(self) -> None:
        """Raise `BadFileError` if the video's file is gone or has changed."""
        if self.file:
            self.file.check()

    def path(self, stretch: Stretch, features: FeatureSet) -> Path:
        """Return the file for these features of the stretch. Its name is a hash of all that they depend on."""
        heard = f" sound {self.sound_track}" if features.uses_sound else ""
        content = (
            f"{features.cache_key} {stretch.seen.start}{heard}".encode()
            + stretch.seen.boxes.tobytes()
            + stretch.times.tobytes()
        )
        return Path(
            self.folder, f"{features.name}-{hashlib.blake2b(content, digest_size=12).hexdigest()}.npz"
        )

    def missing(
        self, stretches: Sequence[Stretch], sets: Sequence[FeatureSet]
    ) -> list[tuple[Stretch, FeatureSet]]:
        """List the features that are not on disk, or are damaged there."""
        mark_used(self.folder)
        return [
            (stretch, kind)
            for stretch in stretches
            for kind in sets
            if not is_intact(self.path(stretch, kind))
        ]

    def fill(self, video: IndexedVideo, wanted: Sequence[tuple[Stretch, FeatureSet]]) -> None:
        """Measure and store each of the wanted features, from one pass over the video's frames."""
        for (stretch, features), clip in zip(wanted, cut_clips(video, wanted), strict=True):
            _warm_up(features)
            began = time.process_time()
            measured = features.measure(clip)
            self.check_file()
            with replacing(self.path(stretch, features)) as draft:
                np.savez(
                    draft, allow_pickle=False, **measured, **{_SECONDS: np.array(time.process_time() - began)}
                )

    def seconds(self, stretch: Stretch, sets: Sequence[FeatureSet]) -> float:
        """Return the processor time that these features took to extract."""
        total = 0.0
        for kind in sets:
            with np.load(self.path(stretch, kind)) as arrays:
                total += float(arrays[_SECONDS])
        return total

    def stored(self, stretch: Stretch, sets: Sequence[FeatureSet]) -> StoredFeatures:
        """Return the stretch's features by the name of their set. They must be on disk by the time they are read."""
        return StoredFeatures({kind.name: self.path(stretch, kind) for kind in sets})


@dataclass(frozen=True)
class StoredFeatures(Mapping[str, Features]):
    """Features by the name of their set, read afresh at each use so that hours of them need not fit in memory."""

    paths: dict[str, Path]

    def __getitem__(self, name: str) -> Features:
        mark_used(self.paths[name].parent)
        with np.load(self.paths[name]) as arrays:
            return {key: arrays[key] for key in arrays if key != _SECONDS}

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)
