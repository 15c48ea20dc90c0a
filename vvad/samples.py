"""The one way from tracks to samples: cut them into stretches, measure the features, and hand those to a method."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from vvad.features.cache import FeatureCache
from vvad.features.clips import cut_clips
from vvad.features.feature_set import STEP_RATE, Features, FeatureSet
from vvad.features.stretches import Stretch, pieces
from vvad.groups import group_numbers
from vvad.methods.method import Company, Method, Sample, checked_scores
from vvad.tasks import Executor, Report
from vvad.timeline import UNSCORED, Label, Segment, truth_of
from vvad.tracks import Span
from vvad.video.indexed import IndexedVideo

_MOST_UNLABELLED_VIDEOS = 2000
_MOST_UNLABELLED_STEPS = 100_000


@dataclass(frozen=True)
class Listing:
    """Where a video stands among the others that it is evaluated with."""

    name: str = ""
    id: int = 0
    dataset: str = ""
    split: str | None = None
    assisted_by: tuple[str, ...] = ()
    """The methods whose suggestions were in view while it was labelled."""


@dataclass(frozen=True, eq=False)
class LabelledStretch(Stretch):
    """A stretch with its truth, which may be unlabelled throughout, and with the video that it comes from."""

    video: IndexedVideo
    listing: Listing
    cache: FeatureCache | None
    piece: int
    face: int
    """The track's number within its video."""
    speaker: str | None
    truth: NDArray[np.int8]
    """A value for each frame from `start` to `stop - 1`."""
    inaudible: Sequence[Segment]
    """The track's segments with that label."""
    company: Sequence[Stretch]
    """The stretches of all the faces in its piece, itself among them."""

    def truth_for(self, *, hears: bool) -> NDArray[np.int8]:
        """Return what a method should answer. For one that hears, lips that speak unheard are not speaking."""
        if not (hears and self.inaudible):
            return self.truth
        return np.where(truth_of(self.inaudible, self.start, self.stop) == 1, np.int8(0), self.truth)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Return the numbers of frames that are labelled silent and speaking."""
        return int(np.sum(self.truth == 0)), int(np.sum(self.truth == 1))

    @property
    def edges(self) -> NDArray[np.float64]:
        """Return each frame's start and the last one's end, in seconds."""
        return self.video.clock.edges[self.start : self.stop + 1]


@dataclass(frozen=True)
class VideoTracks:
    """A video's tracks, with whatever is known of them. Each mapping is by track."""

    video: IndexedVideo
    tracks: Mapping[int, list[Span]]
    labels: Mapping[int, Sequence[Segment]] = field(default_factory=dict)
    speakers: Mapping[int, str | None] = field(default_factory=dict)
    faces: Mapping[int, int] = field(default_factory=dict)
    """The tracks' numbers, if the tracks are listed by some other key."""
    listing: Listing = field(default_factory=Listing)
    cache: FeatureCache | None = None

    def stretches(self) -> list[LabelledStretch]:
        """Cut the tracks into stretches, in order of the piece of the video that holds them."""
        truths = {
            track: (spans[0].start, truth_of(self.labels.get(track, ()), spans[0].start, spans[-1].stop))
            for track, spans in self.tracks.items()
            if spans
        }
        inaudible = {t: [s for s in self.labels.get(t, ()) if s.label == Label.INAUDIBLE] for t in truths}
        return [
            LabelledStretch(
                **vars(s),
                video=self.video,
                listing=self.listing,
                cache=self.cache,
                piece=piece,
                face=self.faces.get(s.track, s.track),
                speaker=self.speakers.get(s.track),
                truth=truth[s.start - first : s.stop - first].copy(),
                inaudible=inaudible[s.track],
                company=stretches,
            )
            for piece, stretches in enumerate(pieces(self.video, self.tracks))
            for s in stretches
            for first, truth in [truths[s.track]]
        ]


@dataclass(frozen=True)
class UnlabelledPool:
    """The videos in which to look for unlabelled stretches. They are loaded only if a method learns from those."""

    ids: Sequence[int]
    load: Callable[[list[int]], Iterable[VideoTracks]]

    @classmethod
    def of(cls, videos: Sequence[VideoTracks]) -> UnlabelledPool:
        """Make a pool of videos that are loaded already."""
        return cls(range(len(videos)), lambda drawn: [videos[index] for index in sorted(drawn)])

    def draw(self, *, named_only: bool = False) -> list[LabelledStretch]:
        """Return a seeded draw of stretches without any label: about an hour at most, since features cost time."""
        random = np.random.default_rng(0)
        videos = self.load(random.permutation(self.ids)[:_MOST_UNLABELLED_VIDEOS].tolist())
        stretches = [s for s in stretches_of(videos) if not any(s.counts) and (s.speaker or not named_only)]
        order = random.permutation(len(stretches))
        within = np.cumsum([len(stretches[n].step_times) for n in order]) <= _MOST_UNLABELLED_STEPS
        return [stretches[n] for n in np.sort(order[within])]


def stretches_of(videos: Iterable[VideoTracks]) -> list[LabelledStretch]:
    """Return every stretch of the videos, labelled or not."""
    return [stretch for video in videos for stretch in video.stretches()]


def labelled_stretches(videos: Iterable[VideoTracks]) -> list[LabelledStretch]:
    """Return the stretches that have any frame labelled speaking or silent."""
    return [stretch for stretch in stretches_of(videos) if any(stretch.counts)]


def datasets_of(stretches: Iterable[LabelledStretch]) -> list[str]:
    """Return the names of the datasets that the stretches come from, in order."""
    return sorted({stretch.listing.dataset for stretch in stretches})


def groups_of(stretches: Sequence[LabelledStretch]) -> NDArray[np.intp]:
    """Give one number to the stretches that share a speaker, a video or a copy of one."""
    if not stretches:
        return np.zeros(0, np.intp)
    return group_numbers([s.video.fingerprint for s in stretches], [s.speaker for s in stretches])


def by_piece(stretches: Iterable[LabelledStretch]) -> list[list[LabelledStretch]]:
    """Group neighbouring stretches that one pass over a piece of their video can crop together."""
    return [list(piece) for _, piece in groupby(stretches, lambda s: (s.listing, s.piece))]


def feature_sets_of(methods: Iterable[Method]) -> list[FeatureSet]:
    """Return the feature sets that any of the methods needs, each once."""
    return list(dict.fromkeys(kind for method in methods for kind in method.feature_sets))


def with_features(
    stretches: Sequence[LabelledStretch], sets: Sequence[FeatureSet], executor: Executor
) -> list[LabelledStretch]:
    """Measure the features that the stretches' caches lack, and return the stretches that now have them.

    A video that can no longer be read is the executor's to raise or to report. In that case it is left out.
    """

    def fill(of_video: list[LabelledStretch], report: Report) -> list[LabelledStretch]:
        video, cache = of_video[0].video, of_video[0].cache
        if cache and (
            calls := [(video, lacking) for p in by_piece(of_video) if (lacking := _missing(cache, p, sets))]
        ):
            cache.check_file()
            for done, _ in enumerate(executor.map(cache.fill, calls), 1):
                report(done / len(calls))
        return of_video

    videos = [list(of_video) for _, of_video in groupby(stretches, lambda s: s.listing)]
    weighted = [(v, v[0].listing.name, float(sum(len(s.truth) for s in v))) for v in videos]
    return [
        stretch for of_video in executor.each("Measuring faces", fill, weighted) for stretch in of_video or ()
    ]


def samples_of(
    stretches: Sequence[LabelledStretch],
    sets: Sequence[FeatureSet],
    groups: Iterable[int],
    *,
    hears: bool = False,
) -> list[Sample]:
    """Turn stretches into what methods take. Those with a cache must have been through `with_features`."""
    measured = (each for piece in by_piece(stretches) for each in _in_company(piece, sets))
    return [
        Sample(
            features,
            s.step_times / s.video.clock.duration,
            _truth_by_step(s, s.truth_for(hears=hears)),
            int(group),
            s.video.fingerprint,
            company,
            place,
        )
        for s, (features, company, place), group in zip(stretches, measured, groups, strict=False)
    ]


def measured_samples(piece: list[LabelledStretch], methods: Sequence[Method]) -> list[list[Sample]]:
    """Measure what a piece's cache lacks, and return each method's samples of it.

    Each has its own, since two methods may have features of one name and different settings.
    """
    if (cache := piece[0].cache) and (lacking := _missing(cache, piece, feature_sets_of(methods))):
        cache.fill(piece[0].video, lacking)
    return [samples_of(piece, method.feature_sets, [0] * len(piece)) for method in methods]


def score_stretches(
    methods: Sequence[Method], stretches: Sequence[LabelledStretch]
) -> list[NDArray[np.float32]]:
    """Return, for each stretch, a row of scores for each method, with a column for each of its frames."""
    rows = []
    for piece in by_piece(stretches):
        for stretch, *samples in zip(piece, *measured_samples(piece, methods), strict=True):
            scores = (
                checked_scores(m, sample.unlabelled()) for m, sample in zip(methods, samples, strict=True)
            )
            rows.append(np.array([stretch.to_frames(by_step) for by_step in scores]))
    return rows


def _missing(
    cache: FeatureCache, piece: list[LabelledStretch], sets: Sequence[FeatureSet]
) -> list[tuple[Stretch, FeatureSet]]:
    return [
        pair
        for kind in sets
        for pair in cache.missing(piece[0].company if kind.needs_company else piece, [kind])
    ]


def _in_company(
    piece: list[LabelledStretch], sets: Sequence[FeatureSet]
) -> Iterator[tuple[Mapping[str, Features], Company | None, int]]:
    """Yield each stretch's features, with its company and its place there if any of the sets needs that."""
    if not any(kind.needs_company for kind in sets):
        return ((features, None, 0) for features in _features(piece[0], piece, sets))
    everyone = piece[0].company
    starts = [int(stretch.step_times[0] * STEP_RATE) for stretch in everyone]
    company = Company(starts, list(_features(piece[0], everyone, sets)))
    places = {(stretch.track, stretch.start): place for place, stretch in enumerate(everyone)}
    return ((company.features[place], company, place) for s in piece for place in [places[s.track, s.start]])


def _features(
    of_video: LabelledStretch, stretches: Sequence[Stretch], sets: Sequence[FeatureSet]
) -> Iterator[Mapping[str, Features]]:
    if cache := of_video.cache:
        return (cache.stored(stretch, sets) for stretch in stretches)
    clips = cut_clips(of_video.video, [(stretch, kind) for stretch in stretches for kind in sets])
    return ({kind.name: kind.measure(next(clips)) for kind in sets} for _ in stretches)


def _truth_by_step(stretch: LabelledStretch, truth: NDArray[np.int8]) -> NDArray[np.int8]:
    """The context is left unlabelled, since those frames belong to another stretch."""
    by_step = np.full(len(stretch.step_times), UNSCORED, np.int8)
    by_step[stretch.inner_steps] = truth[stretch.step_frames[stretch.inner_steps] - stretch.start]
    return by_step
