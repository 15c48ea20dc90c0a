"""Portraying faces from their boxes, where tracking left no portrayal of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from vvad.faces.detector import FaceDetector, Sighting
from vvad.faces.detector_loading import load_detector
from vvad.faces.embedder_loading import load_embedder
from vvad.faces.landmarks import load_finder
from vvad.faces.portrayal import Portrait, Portrayal, add_portrayal
from vvad.tasks import Report, Runner
from vvad.tracks import Boxes, Span
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display, Picture
from vvad.video.playback import PLAYBACK_PIXELS

_TRIES = 6
"""The frames of a face in one chunk that are looked at. It may be turned away in some."""

Sittings = dict[int, list[tuple[int, Boxes]]]
"""By frame, the tracks to portray there, with their boxes."""


def portray_tracks(
    video: IndexedVideo,
    tracks: Mapping[int, Sequence[Span]],
    face_model: Path | None,
    person_model: Path | None,
    run: Runner,
    report: Report,
) -> dict[int, Portrayal]:
    """Return the portrayal of each track that shows its mouth. Only the chunks with these tracks are decoded."""
    chunks = list(_sittings_by_chunk(video, tracks))
    portrayals: dict[int, Portrayal] = {}
    calls = ((video, sittings, face_model, person_model) for sittings in chunks)
    for done, taken in enumerate(run(_portray_chunk, calls), 1):
        for track, portrayal in taken.items():
            add_portrayal(portrayals, track, portrayal)
        report(done / len(chunks))
    return portrayals


def _sittings_by_chunk(video: IndexedVideo, tracks: Mapping[int, Sequence[Span]]) -> Iterator[Sittings]:
    for start, stop in pairwise([*video.chunk_starts, len(video.clock)]):
        sittings: Sittings = defaultdict(list)
        for track, spans in tracks.items():
            seen = [(f, span) for span in spans for f in range(max(span.start, start), min(span.stop, stop))]
            for position in {(2 * n + 1) * len(seen) // (2 * _TRIES) for n in range(_TRIES) if seen}:
                frame, span = seen[position]
                sittings[frame].append((track, span.boxes[frame - span.start]))
        if sittings:
            yield sittings


def _portray_chunk(
    video: IndexedVideo, sittings: Sittings, face_model: Path | None, person_model: Path | None
) -> dict[int, Portrayal]:
    display = Display(video.source, PLAYBACK_PIXELS)
    detector, embedder = load_detector(face_model), load_embedder(person_model)
    portraits = defaultdict(list)
    for number, frame in video.frames(min(sittings), max(sittings) + 1):
        if number in sittings:
            picture = display(frame)
            for track, box in sittings[number]:
                sighting = _facing(picture, np.asarray(box * display.scale, np.float32), detector)
                if sighting and (portrait := Portrait.of(picture, sighting, align=embedder is not None)):
                    portraits[track].append(portrait)
    return {track: Portrayal.of(taken, embedder) for track, taken in portraits.items()}


def _facing(picture: Picture, box: Boxes, detector: FaceDetector) -> Sighting | None:
    """Return the face in the box, if its mouth is in view. The detector frames it as it does those that it tracks."""
    sighting = detector.confirm(picture, box) or Sighting(box, plain=False)
    return sighting if sighting.plain or load_finder().find(picture, sighting.box) is not None else None
