"""A video with its faces: the way from a file to samples and scores that needs no project."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import repeat, starmap
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from vvad.errors import BadArgumentError, check_choice, printable
from vvad.faces.detector_loading import face_model
from vvad.faces.linking import Linker
from vvad.faces.portrayal import Portrayal
from vvad.faces.scanning import index_video, scan_chunk
from vvad.features.cache import FeatureCache
from vvad.features.clips import check_sound
from vvad.label_tables import LabelTable, segments_by_face
from vvad.methods.frame_rates import has_low_rate, low_rate_notice
from vvad.methods.method import Method, Sample
from vvad.samples import Listing, VideoTracks, by_piece, samples_of, score_stretches, with_features
from vvad.tasks import Executor, Report, Runner
from vvad.timeline import Segment
from vvad.tracks import Curve
from vvad.video.source import probe
from vvad.wording import many


@dataclass(frozen=True, repr=False)
class TrackedVideo(VideoTracks):
    """A video whose faces have been found. `tracks` has each face's boxes, and `video.clock` each frame's time."""

    portrayals: Mapping[int, Portrayal] = field(default_factory=dict)
    """How each face looks, for grouping the faces into people."""

    @classmethod
    def open(cls, path: str | PathLike[str], *, sound_track: int | None = None) -> Self:
        """Find and track the faces in a video file.

        Parameters
        ----------
        path : path
            The video file.
        sound_track : int, optional
            The sound track to use, counted from 1. By default it is the one that a player would use.

        Returns
        -------
        TrackedVideo
            Its faces are numbered from 1, in order of appearance and then from left to right.
        """
        return cls.track(Path(path).expanduser(), face_model(), sound_track=sound_track)

    @classmethod
    def track(
        cls,
        path: Path,
        model: Path | None,
        run: Runner = starmap,
        report: Report = lambda share: None,
        *,
        sound_track: int | None = None,
        person_model: Path | None = None,
    ) -> Self:
        """Do what `open` does, with these models and on the processes of `run`."""
        (source,) = run(probe, [(path,)])
        source = source.with_sound_track(sound_track)
        scans = []
        calls = ((source, chunk, model, None, person_model) for chunk in range(len(source.entries)))
        for scan in run(scan_chunk, calls):
            scans.append(scan)
            report(len(scans) / len(source.entries))
        video = index_video(source, [scan.stamps for scan in scans])
        chunks = zip((scan.faces for scan in scans), video.chunk_starts, strict=True)
        faces = Linker().link_chunks(chunks, video.clock).renumbered(lambda track: track + 1)
        return cls(video, faces.spans, listing=Listing(path.name), portrayals=faces.portrayals)

    def with_labels(
        self,
        labels: LabelTable,
        *,
        speaker: str | Mapping[int, str] | None = None,
        dataset: str = "",
        split: str | None = None,
    ) -> Self:
        """Return this video with your labels, for `vvad.train` and `vvad.evaluation.cross_validate`.

        Parameters
        ----------
        labels : DataFrame, or list of tuples
            Rows of `start`, `end` and `label`, with times in seconds. If the video has several faces, a `face`
            column or a fourth value says whose each row is. Time that no row covers is unlabelled, and not silent.
        speaker : str, or dict from face to str, optional
            Who is seen. Videos of one speaker are never parted by a fold.
        dataset : str, optional
            The dataset that the video belongs to, for the "cross-dataset" protocol.
        split : "train", "validation" or "test", optional
            Its side in the "split" protocol.

        Returns
        -------
        TrackedVideo
            A copy. This one is left as it is.
        """
        if split is not None:
            check_choice("split", split, ("train", "validation", "test"))
        segments = segments_by_face(labels, self.video.clock, list(self.tracks), self.listing.name)
        speakers = (
            speaker if isinstance(speaker, Mapping) else dict.fromkeys(segments or self.tracks, speaker)
        )
        listing = replace(self.listing, dataset=dataset, split=split)
        return replace(self, labels=segments, speakers=speakers, listing=listing)

    def samples(
        self, method: Method, labels: Mapping[int, Sequence[Segment]], cache: FeatureCache, *, group: int = 0
    ) -> list[Sample]:
        """Return what `Method.fit` takes.

        Parameters
        ----------
        method : Method
            The method whose features are measured.
        labels : dict from face to list of Segment
            The segments, in frames. Faces that are not listed give no samples.
        cache : FeatureCache
            A folder that holds this video's features, and no other's.
        group : int, default 0
            Videos of one speaker should share a group.

        Returns
        -------
        list of Sample
            One for each stretch of about a minute at most.
        """
        for face in labels:
            check_choice("face", str(face), map(str, self.tracks))
        chosen = replace(
            self, tracks={face: self.tracks[face] for face in labels}, labels=labels, cache=cache
        )
        stretches = with_features(chosen.stretches(), method.feature_sets, Executor())
        return samples_of(stretches, method.feature_sets, repeat(group), hears=method.hears)

    def score(
        self, method: Method, run: Runner = starmap, report: Report = lambda share: None
    ) -> dict[int, Curve]:
        """Score every face in every frame.

        Parameters
        ----------
        method : Method
            A method that needs no labels, or has been fitted.
        run, report : callable, optional
            A way to do the work on other processes, and a function that takes the share that is done.

        Returns
        -------
        dict from face to Curve
            `curve.values` has a score from 0 to 1 for each frame from `curve.start` on, and NaN in the track's gaps.
        """
        check_sound(self.video, method.feature_sets)
        if self.tracks and has_low_rate(self.video.clock):
            logging.getLogger("vvad").warning(low_rate_notice(printable(self.video.source.path.name)))
        curves = {
            face: Curve(spans[0].start, np.full(spans[-1].stop - spans[0].start, np.nan, np.float32))
            for face, spans in self.tracks.items()
        }
        pieces = by_piece(self.stretches())
        results = run(score_stretches, (([method], piece) for piece in pieces))
        for done, (piece, scored) in enumerate(zip(pieces, results, strict=True), 1):
            for stretch, (values,) in zip(piece, scored, strict=True):
                curves[stretch.track].between(stretch.start, stretch.stop)[:] = values
            report(done / len(pieces))
        return curves

    def __repr__(self) -> str:
        faces, segments = many(len(self.tracks), "face"), many(sum(map(len, self.labels.values())), "segment")
        return f"<TrackedVideo {self.listing.name}: {self.video.clock.duration:.1f} s, {faces}, {segments}>"


@contextmanager
def temporary_caches(videos: Iterable[VideoTracks]) -> Iterator[list[VideoTracks]]:
    """Give the videos ids of their own, and a temporary cache to those without one, so that features need no memory."""
    with TemporaryDirectory(prefix="vvad-") as scratch:
        numbered = []
        for number, video in enumerate(videos):
            if not isinstance(video, VideoTracks):
                raise BadArgumentError("Each video must come from TrackedVideo.open(path).with_labels(...).")
            cache = video.cache or FeatureCache(Path(scratch, str(number)))
            numbered.append(replace(video, listing=replace(video.listing, id=number), cache=cache))
        yield numbered
