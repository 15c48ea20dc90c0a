"""A video with its faces: the way from a file to samples and scores that needs no project."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Self

import numpy as np

from vvad.errors import printable
from vvad.faces.choice import face_model
from vvad.faces.linking import Linker
from vvad.features.cache import FeatureCache
from vvad.features.stretches import pieces
from vvad.methods.frame_rates import has_low_rate, low_rate_notice
from vvad.methods.method import Method, Sample, score_piece
from vvad.scanning import index_video, scan_chunk
from vvad.tasks import Runner
from vvad.timeline import Segment, truth_of
from vvad.tracks import Curve, Span, join
from vvad.video.indexed import IndexedVideo
from vvad.video.source import probe


@dataclass(frozen=True)
class TrackedVideo:
    video: IndexedVideo
    tracks: dict[int, list[Span]]

    @classmethod
    def open(cls, path: Path | str, *, sound_track: int | None = None) -> Self:
        """Faces are numbered from 1, in order of appearance and then from left to right.

        `sound_track` counts from 1. By default it is the track that a player would use.
        """
        return cls.track(Path(path), face_model(), sound_track=sound_track)

    @classmethod
    def track(
        cls,
        path: Path,
        model: Path | None,
        run: Runner = starmap,
        report: Callable[[float], None] = lambda share: None,
        *,
        sound_track: int | None = None,
    ) -> Self:
        (source,) = run(probe, [(path,)])
        source = source.with_sound_track(sound_track)
        scans = []
        for scan in run(scan_chunk, ((source, chunk, model) for chunk in range(len(source.entries)))):
            scans.append(scan)
            report(len(scans) / len(source.entries))
        video = index_video(source, [scan.stamps for scan in scans])
        linker, found = Linker(), defaultdict(list)
        for scan, first_frame in zip(scans, video.chunk_starts, strict=True):
            for person, span in linker.link(scan.faces, first_frame, video.clock):
                found[person + 1].append(span)
        return cls(video, {face: join(spans) for face, spans in found.items()})

    def samples(
        self, method: Method, labels: Mapping[int, Sequence[Segment]], cache: FeatureCache, *, group: int = 0
    ) -> list[Sample]:
        """What `Method.fit` takes, from segments by face. Videos of one speaker should share a `group`."""
        samples, sets = [], method.feature_sets
        for stretches in pieces(self.video, {face: self.tracks[face] for face in labels}):
            cache.complete(self.video, stretches, sets)
            for s in stretches:
                truth = truth_of(labels[s.track], s.start, s.stop)
                samples.append(Sample.of(self.video, s, cache.stored(s, sets), truth, group))
        return samples

    def score(
        self,
        method: Method,
        cache: FeatureCache | None = None,
        run: Runner = starmap,
        report: Callable[[float], None] = lambda share: None,
    ) -> dict[int, Curve]:
        """By face. Without a cache, features are held only while they are scored."""
        if self.tracks and has_low_rate(self.video.clock):
            logging.getLogger("vvad").warning(low_rate_notice(printable(self.video.source.path.name)))
        curves = {
            face: Curve(spans[0].start, np.full(spans[-1].stop - spans[0].start, np.nan, np.float32))
            for face, spans in self.tracks.items()
        }
        groups = pieces(self.video, self.tracks)
        results = run(score_piece, ((method, self.video, stretches, cache) for stretches in groups))
        for done, (stretches, scored) in enumerate(zip(groups, results, strict=True), 1):
            for stretch, values in zip(stretches, scored, strict=True):
                curves[stretch.track].between(stretch.start, stretch.stop)[:] = values
            report(done / len(groups))
        return curves
